// What nvcc and clang write, with and without debug information, assembles to the same cubin.

// REQUIRES: nvcc, ptxas-13
// RUN: nvcc -ptx -arch=sm_90 -G %s -o %t.debug.ptx
// RUN: %{roundtrip} %t.debug.ptx -arch=sm_90 -g
// RUN: nvcc -ptx -arch=sm_100a -lineinfo -src-in-ptx %s -o %t.lines.ptx
// RUN: %{roundtrip} %t.lines.ptx -arch=sm_100a -lineinfo
// RUN: %if clang++ %{ clang++ -x cuda --cuda-device-only -nocudainc -nocudalib -w -S -g \
// RUN:   --cuda-gpu-arch=sm_75 -Xclang -target-feature -Xclang +ptx75 %s -o %t.clang.ptx %}
// RUN: %if clang++ %{ %{roundtrip} %t.clang.ptx -arch=sm_75 -c %}

#ifndef __NVCC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#endif

struct Block {
  int values[9];
};

struct Base {
  __device__ virtual int pick(Block) const { return 1; }
};

struct Derived : Base {
  __device__ int pick(Block block) const override { return block.values[3]; }
};

__device__ const char *names[] = {"one", "two"};

__device__ inline int square(int x) { return x * x; }

__global__ void kernel(Base **objects, int *out, Block block) {
  Derived derived;
  objects[0] = &derived;
  out[0] = square(objects[1]->pick(block)) + names[out[1]][0];
}
