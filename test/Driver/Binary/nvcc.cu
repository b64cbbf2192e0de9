// What stock nvcc builds: a whole program, -rdc objects, and a program linked from those.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: cc -c -fPIC -DWITH_RUNTIME -x c %{inputs}/follow.cu
// DEFINE: %{link} = nvcc -arch=sm_90 -Xlinker --wrap=__cudaRegisterFatBinary follow.o
// DEFINE: %{exposed} = ./app > run && %{relocs} run | FileCheck %s

// CHECK-DAG: R_CUDA_64 _Z5childv

// RUN: nvcc -arch=sm_90 -c %s -o whole.o && %{link} whole.o -o app
// RUN: ptxopt -pass=expose-fnaddr app -o app 2>&1 | count 0
// RUN: %{exposed} && %{relocs} run | not grep FUNC_DESC
// RUN: grep -q __ptxopt_fnaddr_table run

// RUN: nvcc -arch=sm_90 -dc %s -o unit.o
// RUN: ptxopt -pass=expose-fnaddr unit.o -o new.o && %{link} new.o -o app
// RUN: %{exposed} && %{relocs} run | not grep FUNC_DESC
// RUN: grep -q __ptxopt_fnaddr_table_ run

// The device link is done again.
// RUN: %{link} unit.o -o app && ptxopt -pass=expose-fnaddr app -o app 2>&1 | count 0
// RUN: strip app && %{exposed} && %{relocs} run | not grep FUNC_DESC
// RUN: grep -q __ptxopt_fnaddr_index run
// RUN: ptxopt -pass=expose-fnaddr app | cmp - app

// So it is with the device runtime, whose launches need their descriptors.
// RUN: nvcc -arch=sm_90 -dc -DLAUNCH %s -o launch.o && %{link} launch.o -o app
// RUN: ptxopt-objdump --extract-cubin=old app
// RUN: ptxopt -pass=expose-fnaddr app -o app
// RUN: %{exposed} --check-prefixes=CHECK,LAUNCH
// LAUNCH-DAG: R_CUDA_FUNC_DESC32_LO_32 _Z5childv
// RUN: %{status} 1 ptxopt -pass=expose-fnaddr old/app.1.1.sm_90.cubin -o out 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BARE
// BARE: error: module 1: cannot retype the cubin for sm_90: it launches kernels from the device

// An object that holds a device link has no PTX.
// RUN: nvcc -arch=sm_90 -dlink unit.o -o link.o && ar rc lib.a unit.o link.o
// RUN: %{status} 1 ptxopt -pass=expose-fnaddr lib.a -o out 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: lib.a: error: module 2 (link.o): cannot rebuild the cubin for sm_90

// RUN: nvcc -arch=sm_90 -dc -Dchild=one -Dparent=two -Dmain=three %s -o other.o
// RUN: nvcc -arch=sm_90 -dlink other.o -o other-link.o
// RUN: %{link} --no-device-link unit.o link.o other.o other-link.o -o app
// RUN: %{status} 1 ptxopt -pass=expose-fnaddr app -o out 2>&1 | FileCheck %s --check-prefix=SEVERAL
// SEVERAL-COUNT-2: cannot rebuild the cubin for sm_90: it is one of several device links

__global__ void child() {}

__global__ void parent(void **out) {
  *out = (void *)child;
#ifdef LAUNCH
  child<<<1, 1>>>();
#endif
}

int main() { return 0; }
