// nvcc: -G
#include "../../check.h"
#define AREA 30
#include "unit.h"
void runDebug() { run(30); }
