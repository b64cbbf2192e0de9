// An object that is called through pointers to members goes into registers. Only a rare function,
// which all the calls share, gets a copy in memory. test/GPU/recursion/members.cu checks results.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world --remarks %t.ptx -o %t.out 2> %t.why
// RUN: FileCheck %s --check-prefix=WHY < %t.why
// RUN: FileCheck %s < %t.out
// RUN: grep '^\.func.*__ptxopt_rare' %t.out | sort -u | count 1
//
// WHY-COUNT-2: is called out of line
// WHY:         a stack object of 32 bytes stays in memory: it is reached by a variable index
// WHY-NOT:     stays in memory

struct Counter {
  int up, down;
  __device__ int raise(int by) { return up += by; }
  __device__ int lower(int by) { return down -= by * up; }
};
using Step = int (Counter::*)(int);

__global__ void list(Step *steps) {
  steps[0] = &Counter::raise;
  steps[1] = &Counter::lower;
}

// CHECK-LABEL: .entry plain(
// CHECK-NOT:   {{ld|st}}.local
// CHECK:       st.global
extern "C" __global__ void plain(const Step *steps, int *out) {
  Counter counter{out[0], out[1]};
  (counter.*steps[threadIdx.x])(out[2]);
  (counter.*steps[threadIdx.y])(out[3]);
  *out = counter.up + counter.down;
}

__global__ void indexed(int (*const *functions)(int *), int *out) {
  int values[8] = {};
  values[threadIdx.x] = out[1];
  *out = functions[0](values) + values[threadIdx.y];
}
__device__ int first(int *values) { return *values; }
__device__ int (*function)(int *) = first;
