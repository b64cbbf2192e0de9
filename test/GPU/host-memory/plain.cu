// A unit with no call through a pointer.

static __global__ void copy(const int *from, int *to) { to[threadIdx.x] = from[threadIdx.x]; }

void copyInOtherUnit(const int *from, int *to) { copy<<<1, 32>>>(from, to); }
