// Parts of CUDA C++ in which threads depend on each other, or that need unusual instructions.

#include "../check.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

namespace cg = cooperative_groups;

__global__ void groups(int *out) {
  cg::thread_block block = cg::this_thread_block();
  int rank = block.thread_rank();
  int value = cg::reduce(cg::tiled_partition<8>(block), rank, cg::plus<int>());
  value += cg::reduce(cg::tiled_partition<64>(block), 1000, cg::plus<int>());
  if (rank % 3 == 0)
    value += cg::inclusive_scan(cg::coalesced_threads(), 100000);
  out[rank] = value + cg::labeled_partition(cg::tiled_partition<32>(block), rank % 2).size();
}

__global__ void wholeGrid(int *out) {
  cg::grid_group grid = cg::this_grid();
  int rank = grid.thread_rank();
  out[rank] = rank;
  for (int round = 0; round < 3; ++round) {
    grid.sync();
    int next = out[(rank + 64) % grid.size()];
    grid.sync();
    out[rank] = next;
  }
}

// The first block waits for the last.
__global__ void backwards(cuda::atomic<int, cuda::thread_scope_device> *turn, int *out) {
  while (turn->load() != gridDim.x - 1 - blockIdx.x) {
  }
  out[blockIdx.x] = (*turn)++;
}

__global__ void locked(int *lock, volatile int *total) {
  while (atomicCAS(lock, 0, 1)) {
  }
  __threadfence();
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__device__ __noinline__ int fromPartner(int value) { return __shfl_xor_sync(~0U, value, 1); }
__global__ void meetApart(int *out) {
  int lane = threadIdx.x;
  out[lane] = lane % 2 ? fromPartner(10 * lane) + 1 : __shfl_xor_sync(~0U, lane, 1);
}

__global__ void leaveEarly(int *out) {
  __shared__ int cells[40];
  if (threadIdx.x >= 40)
    return;
  cells[threadIdx.x] = threadIdx.x;
  int count = __syncthreads_count(threadIdx.x % 2);
  out[threadIdx.x] = cells[39 - threadIdx.x] + 100 * count;
}

__global__ void rejoin(int *out, int step) {
  int sum = 0;
  for (int i = 0; i < threadIdx.x; i += step) {
    if ((i ^ threadIdx.x) % 3 == 0)
      continue;
    sum += out[32 + i];
  }
  out[threadIdx.x] = __popc(__activemask()) + (sum > 0);
}

__global__ void handOver(int *out) {
  __shared__ int cells[32];
  if (threadIdx.x >= 32) {
    cells[threadIdx.x - 32] = threadIdx.x;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x] = cells[threadIdx.x];
  }
}

__global__ void copyAhead(const int *in, int *out) {
  __shared__ alignas(16) int first[128], second[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0)
    init(&barrier, blockDim.x);
  cg::memcpy_async(block, first, in, sizeof first);
  cg::wait(block);
  cuda::memcpy_async(block, second, in, cuda::aligned_size_t<16>(sizeof second), barrier);
  barrier.arrive_and_wait();
  out[threadIdx.x] = first[127 - threadIdx.x] + 2 * second[threadIdx.x];
}

struct Odd {
  char tag;
  short parts[3];
  double weight;
};
__device__ __noinline__ Odd scaled(Odd odd, int index) {
  odd.parts[index] *= odd.weight;
  return odd;
}
__global__ void byValue(const __grid_constant__ Odd odd, int *out) {
  int size = threadIdx.x % 5 + 1;
  auto *cells = static_cast<volatile int *>(alloca(size * sizeof(int)));
  cells[size - 1] = scaled(odd, threadIdx.x % 3).parts[1];
  out[threadIdx.x] = cells[size - 1] + odd.parts[threadIdx.x % 3] + odd.tag;
}

__global__ void narrow(int *out, __half *total) {
  __half2 pair =
      __hfma2(__floats2half2_rn(threadIdx.x, 0.5f), __float2half2_rn(2), __float2half2_rn(1));
  __nv_bfloat16 root = hsqrt(__int2bfloat16_rn(threadIdx.x * threadIdx.x));
  atomicAdd(total, pair.y);
  out[threadIdx.x] = int(pair.x) + int(root);
}

__host__ __device__ double mathematics(double x) {
  return sin(1e6 * x) + exp(x) + log(x) + pow(x, 2.5) + atan2(x, 2.0) + erf(x) + cbrt(x) +
         tgamma(x) + fmod(100.0, x) + 1 / sqrt(x) + cosf(x) + expf(x) + powf(x, 1.5f) + tanhf(x) +
         log1pf(x);
}
__global__ void tabulate(double *out) { out[threadIdx.x] = mathematics((threadIdx.x + 1) / 16.0); }

int main() {
  constexpr int size = 2560;
  int *out = deviceArray<int>(size), *other = deviceArray<int>(size);
  auto clear = [&] {
    CK(cudaMemset(out, 0, size * sizeof(int)));
    CK(cudaMemset(other, 0, size * sizeof(int)));
  };

  groups<<<1, 128>>>(out);
  expect("groups", out, 128, [](int i) {
    return i / 8 * 64 + 28 + 64000 + 16 + (i % 3 ? 0 : 100000 * (i % 32 / 3 + 1));
  });
  void *arguments[] = {&out};
  CK(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(wholeGrid), size / 64, 64, arguments));
  expect("grid", out, size, [](int i) { return (i + 192) % size; });
  copyAhead<<<1, 128>>>(out, other);
  expect("copy", other, 128, [](int i) { return 127 + 3 * 192 + i; });
  clear();
  backwards<<<20, 1>>>(reinterpret_cast<cuda::atomic<int, cuda::thread_scope_device> *>(other),
                       out);
  expect("backwards", out, 20, [](int i) { return 19 - i; });
  clear();
  locked<<<8, 96>>>(other, out);
  expect("lock", out, 1, [](int) { return 8 * 96; });
  meetApart<<<1, 32>>>(out);
  expect("apart", out, 32, [](int i) { return i % 2 ? i : 10 * (i + 1); });
  leaveEarly<<<1, 96>>>(out);
  expect("early", out, 40, [](int i) { return 2039 - i; });
  clear();
  rejoin<<<1, 32>>>(out, 1);
  expect("rejoin", out, 32, [](int) { return 32; });
  handOver<<<1, 64>>>(out);
  expect("hand over", out, 32, [](int i) { return i + 32; });
  byValue<<<1, 32>>>({1, {10, 20, 30}, 3}, out);
  expect("by value", out, 32, [](int i) { return (i % 3 == 1 ? 60 : 20) + 10 * (i % 3 + 1) + 1; });
  narrow<<<1, 16>>>(out, reinterpret_cast<__half *>(other));
  expect("narrow", out, 16, [](int i) { return 3 * i + 1; });
  expect("half sum", other, 1, [](int) { return 0x5000; });

  double table[64];
  tabulate<<<1, 64>>>(reinterpret_cast<double *>(out));
  CK(cudaMemcpy(table, out, sizeof table, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 64; ++i)
    CHECK(std::abs(table[i] / mathematics((i + 1) / 16.0) - 1) < 1e-6);
  return pass();
}
