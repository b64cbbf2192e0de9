// It has no kernel, and takes no address.
#include "units.h"

__host__ __device__ int lent(int x) { return x + 4; }
__host__ __device__ int replaced(int x) { return x + 5; }
