// nvcc: -rdc=true
// This unit has a copy of `next` only if a pass keeps all functions.

#include "op.h"

__global__ void direct(int *out) { *out = next(*out); }
