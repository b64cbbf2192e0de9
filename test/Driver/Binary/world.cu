// The stored ptxas options say whether a module is a closed world.
//
// REQUIRES: nvcc
// RUN: rm -rf %t && mkdir %t
// RUN: nvcc -arch=sm_90 -c %s -o %t/whole.o
// RUN: nvcc -arch=sm_90 -dc %s -o %t/unit.o
// RUN: %ptxopt -pass=optimize --remarks %t/whole.o -o %t/whole.new.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CLOSED
// RUN: %ptxopt -pass=optimize --remarks %t/unit.o -o %t/unit.new.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OPEN
//
// CLOSED: call promoted to 'twice(int)' [promote-calls]
// CLOSED: function addresses replaced with numbers: 1
// OPEN:   call promoted to 'twice(int)'; it stays indirect
// OPEN:   functions keep their addresses: the world is open

__device__ int twice(int x) { return 2 * x; }
__device__ int (*operation)(int) = twice;
__global__ void apply(int *x) { *x = operation(*x); }
