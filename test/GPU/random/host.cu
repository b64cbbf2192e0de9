// Runs a generated program on the CPU, with a thread for each CUDA thread, and prints a checksum
// for each kernel. Under the sanitizers, this checks the generator:
//
//   g++ -std=c++20 -fsanitize=address,undefined -rdynamic -DPROGRAM='"1.cu"' -x c++ host.cu

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include <dlfcn.h>
#include <link.h>

#define __device__
#define __global__
#define __constant__
#define __noinline__ __attribute__((noinline))
#define __shared__ static

static thread_local struct {
  unsigned x;
} threadIdx, blockIdx;

static void __syncthreads();
static unsigned __syncthreads_count(unsigned predicate);
static unsigned __ballot_sync(unsigned mask, unsigned predicate);
static unsigned __shfl_sync(unsigned mask, unsigned value, unsigned lane);
static unsigned atomicAdd(unsigned *at, unsigned x) { return std::atomic_ref(*at).fetch_add(x); }
static unsigned atomicXor(unsigned *at, unsigned x) { return std::atomic_ref(*at).fetch_xor(x); }
static unsigned atomicExch(unsigned *at, unsigned x) { return std::atomic_ref(*at).exchange(x); }

#include PROGRAM

static std::barrier barrier(blockSize);

static void __syncthreads() { barrier.arrive_and_wait(); }

/// The programs use warp-wide operations only where the whole block runs them.
static std::vector<unsigned> gather(unsigned value) {
  static std::vector<unsigned> offered(blockSize);
  offered[threadIdx.x] = value;
  __syncthreads();
  std::vector<unsigned> all = offered;
  __syncthreads();
  return all;
}

static unsigned __syncthreads_count(unsigned predicate) {
  return blockSize - std::ranges::count(gather(predicate), 0u);
}

static unsigned __ballot_sync(unsigned, unsigned predicate) {
  std::vector<unsigned> all = gather(predicate);
  unsigned bits = 0;
  for (unsigned lane = 0; lane != 32; ++lane)
    bits |= unsigned(all[threadIdx.x / 32 * 32 + lane] != 0) << lane;
  return bits;
}

static unsigned __shfl_sync(unsigned, unsigned value, unsigned lane) {
  return gather(value)[threadIdx.x / 32 * 32 + lane];
}

static char *find(const char *stem, unsigned number) {
  return static_cast<char *>(dlsym(RTLD_DEFAULT, (stem + std::to_string(number)).c_str()));
}

int main() {
  alignas(16) static unsigned words[wordCount];
  setup(words);
  F0 passed;
  memcpy(&passed, words, sizeof passed);
  for (unsigned number = 0; number != maxRewritten; ++number) {
    Dl_info file;
    ElfW(Sym) *symbol = nullptr;
    if (char *table = find("rewritten", number);
        table && dladdr1(table, &file, reinterpret_cast<void **>(&symbol), RTLD_DL_SYMENT))
      std::rotate(table, table + symbol->st_size / 2, table + symbol->st_size);
  }

  for (unsigned number = 0; char *kernel = find("test", number); ++number) {
    std::ranges::fill(words, 0);
    for (unsigned block = 0; block != blockCount; ++block) {
      std::vector<std::jthread> threads;
      for (unsigned thread = 0; thread != blockSize; ++thread)
        threads.emplace_back([=] {
          threadIdx.x = thread;
          blockIdx.x = block;
          reinterpret_cast<void (*)(unsigned *, F0)>(kernel)(words, passed);
        });
    }
    std::printf("test%u %08x\n", number, checksum(words));
  }
}
