// nvcc: -use_fast_math -gencode arch=compute_80,code=sm_80
#include "../../check.h"
#define AREA 20
#include "unit.h"
void runFast() { run(21); }
