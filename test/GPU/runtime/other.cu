// A file that includes nothing of ptxopt's.

static __global__ void twin(int *out) { *out = 2; }

const void *otherTwin() { return reinterpret_cast<const void *>(twin); }
