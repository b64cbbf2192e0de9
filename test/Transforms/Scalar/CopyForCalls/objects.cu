// A loop keeps an object in registers, though a later call borrows it, unless the callee may keep
// it.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=simplify,copy-for-calls,simplify %t.ptx | FileCheck %s

struct Pair {
  float a, b;
};
__device__ Pair *kept;
__device__ __noinline__ void swap(Pair &pair) { pair = {pair.b, pair.a}; }
__device__ __noinline__ void keep(Pair &pair) { kept = &pair; }

template <void use(Pair &)> __device__ void run(float **out, int count) {
  Pair pair{1, 2};
  use(pair);
#pragma unroll 1
  for (int i = 0; i < count; ++i)
    *out[i] = pair.a = pair.a * pair.b + *out[i], __syncthreads();
  use(pair);
  **out = pair.b;
}

// CHECK-LABEL: .entry borrowed(
// CHECK:       nounroll
// CHECK-NOT:   .local
// CHECK:       bar.sync
// CHECK:       st.local
// CHECK:       call
// CHECK:       ld.local
extern "C" __global__ void borrowed(float **out, int count) { run<swap>(out, count); }

// CHECK-LABEL: .entry captured(
// CHECK:       nounroll
// CHECK:       st.local
// CHECK:       bar.sync
extern "C" __global__ void captured(float **out, int count) { run<keep>(out, count); }
