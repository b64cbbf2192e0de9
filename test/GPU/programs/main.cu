// usage: prog SEED...
//
// Runs these programs, and prints each one's seed and checksum. It ends at the first CUDA error.

#include "prelude.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Memory onHost;

#ifdef ORACLE
#include <ucontext.h>

Index threadIdx, blockIdx, blockDim;

/// Each thread of a block is a coroutine, which runs until it meets a barrier.
static struct Thread {
  ucontext_t context;
  bool isDone;
  char stack[1 << 15];
} threads[1024];
static ucontext_t scheduler;
static void (*kernel)(void *);
static void *arguments;

void __syncthreads() { swapcontext(&threads[threadIdx.x].context, &scheduler); }

static void runThread() {
  kernel(arguments);
  threads[threadIdx.x].isDone = true;
}

void runGrid(unsigned grid, unsigned block, void (*thread)(void *), void *context) {
  kernel = thread;
  arguments = context;
  blockDim.x = block;
  for (blockIdx.x = 0; blockIdx.x < grid; ++blockIdx.x) {
    for (Thread *each = threads; each != threads + block; ++each) {
      getcontext(&each->context);
      each->context.uc_stack = {each->stack, 0, sizeof each->stack};
      each->context.uc_link = &scheduler;
      each->isDone = false;
      makecontext(&each->context, runThread, 0);
    }
    while (!threads[0].isDone)
      for (threadIdx.x = 0; threadIdx.x < block; ++threadIdx.x)
        swapcontext(&scheduler, &threads[threadIdx.x].context);
  }
}

void copyToDevice(void *place, const void *bytes, size_t size) { memcpy(place, bytes, size); }

static const char *run(const Program &program) {
  memset(&onHost, 0, sizeof onHost);
  program.run(&onHost);
  return nullptr;
}
#else
void copyToDevice(void *place, const void *bytes, size_t size) {
  cudaMemcpy(place, bytes, size, cudaMemcpyHostToDevice);
}

/// Returns the name of the error, if there is one.
static const char *run(const Program &program) {
  static Memory *memory;
  if (!memory) {
    cudaDeviceSetLimit(cudaLimitStackSize, 4096);
    cudaMalloc(&memory, sizeof *memory);
  }
  cudaMemset(memory, 0, sizeof *memory);
  program.run(memory);
  cudaMemcpy(&onHost, memory, sizeof onHost, cudaMemcpyDeviceToHost);
  cudaError_t error = cudaGetLastError();
  return error ? cudaGetErrorName(error) : nullptr;
}
#endif

int main(int count, char **seeds) {
  for (int index = 1; index < count; ++index)
    for (const Program *program = programs; program->run; ++program) {
      if (program->seed != strtoul(seeds[index], nullptr, 10))
        continue;
      if (const char *error = run(*program)) {
        printf("program %u: %s\n", program->seed, error);
        return 1;
      }
      unsigned checksum = 0;
      for (const auto &unit : onHost.results)
        for (unsigned word : unit)
          checksum = stir(checksum, word);
      printf("program %u: %08x\n", program->seed, checksum);
      fflush(stdout);
    }
}
