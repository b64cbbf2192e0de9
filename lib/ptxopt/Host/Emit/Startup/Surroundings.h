// Stands for what ptxopt and nvcc put around Unit.cpp, so that the build can check it on its own.

#pragma once

#define __PTXOPT_ID "unit"
#define __PTXOPT_REGISTER __ptxopt_register_unit
#define __PTXOPT_IS_RELOCATABLE 0
#define __PTXOPT_NEEDS_LINK 1

void __cudaRegisterBinary(void (*)(void **));
static void __nv_cudaEntityRegisterCallback(void **) {}
