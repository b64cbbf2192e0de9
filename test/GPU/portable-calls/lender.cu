// It has no kernel, and takes no address.
#include "units.h"

__host__ __device__ int lent(int x) { return x + 4; }
