// Scenarios: the ways to launch a kernel that calls a plugin.

#pragma once

#include "program.h"

#include <cooperative_groups.h>
#include <cstring>
#include <thread>
#include <vector>

static cudaStream_t newStream() {
  cudaStream_t stream;
  CK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

/// Ready for a stream that does not wait for the default one.
static int *newResults(int count = threadCount) {
  int *out = deviceArray<int>(count);
  SYNC();
  return out;
}

static void threads() {
  constexpr int workerCount = 4, rounds = 5;
  LoadedPlugin first("first");
  Model *one = first.makeMaterial();
  auto work = [&](int worker) {
    cudaStream_t stream = newStream();
    int *out = newResults();
    for (int round = 0; round < rounds; ++round) {
      if (worker % 2)
        core::launchValues(out, threadCount, one, stream);
      else
        evaluate<<<1, threadCount, 0, stream>>>(out, slotWith(one));
      expect("first", out, threadCount, firstValue);
      // The second plugin arrives while the other threads launch.
      if (worker == 0 && round == 1) {
        evaluate<<<1, threadCount, 0, stream>>>(out,
                                                slotWith(LoadedPlugin("second").makeMaterial()));
        expect("second", out, threadCount, secondValue);
      }
    }
  };
  std::vector<std::thread> workers;
  for (int worker = 0; worker < workerCount; ++worker)
    workers.emplace_back(work, worker);
  for (std::thread &worker : workers)
    worker.join();
  EXPECT(first.responses(), workerCount * rounds * threadCount);
  EXPECT(core::launches(), workerCount / 2 * rounds);
}

/// The graph itself is destroyed.
template <class F> static cudaGraphExec_t capture(cudaStream_t stream, F launch) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch();
  CK(cudaStreamEndCapture(stream, &graph));
  CK(cudaGraphInstantiate(&executable, graph, 0));
  CK(cudaGraphDestroy(graph));
  return executable;
}

static void expectFromGraph(cudaGraphExec_t executable, cudaStream_t stream, const int *out,
                            int (*wanted)(int)) {
  CK(cudaGraphLaunch(executable, stream));
  expect("graph", out, threadCount, wanted);
}

static void firstLaunchInCapture() {
  LoadedPlugin first("first");
  Model *material = first.makeMaterial();
  const Model **slot = slotWith(material);
  cudaStream_t stream = newStream();
  int *own = newResults(), *cores = newResults();
  cudaGraphExec_t executable = capture(stream, [&] {
    evaluate<<<1, threadCount, 0, stream>>>(own, slot);
    core::launchValues(cores, threadCount, material, stream);
  });
  EXPECT(first.responses(), 0);
  expectFromGraph(executable, stream, own, firstValue);
  expect("core", cores, threadCount, firstValue);
  EXPECT(first.responses(), 2 * threadCount);
}

static void capturedGraph() {
  const Model **slot = slotWith(inManagedMemory<Steel>());
  cudaStream_t stream = newStream();
  int *out = newResults();
  cudaGraphExec_t executable = capture(stream, [&] {
    CK(cudaMemsetAsync(out, 0, threadCount * sizeof *out, stream));
    evaluate<<<1, threadCount, 0, stream>>>(out, slot);
  });
  expectFromGraph(executable, stream, out, steelValue);
  *slot = LoadedPlugin("first").makeMaterial();
  expectFromGraph(executable, stream, out, firstValue);
  *slot = LoadedPlugin("second").makeMaterial();
  expectFromGraph(executable, stream, out, secondValue);
}

/// The program launches the graph, and the kernel in it is the core's.
static void capturedLibraryGraph() {
  Model *steel = inManagedMemory<Steel>();
  cudaStream_t stream = newStream();
  int *out = newResults();
  cudaGraphExec_t executable =
      capture(stream, [&] { core::launchValues(out, threadCount, steel, stream); });
  expectFromGraph(executable, stream, out, steelValue);
  // Neither class has data, so the one fits in the other's place.
  std::memcpy(static_cast<void *>(steel), LoadedPlugin("first").makeMaterial(), sizeof(Model));
  expectFromGraph(executable, stream, out, firstValue);
}

/// A graph of one node, which launches `evaluate`.
struct BuiltGraph {
  BuiltGraph(int *out, const Model **slot) : out(out), slot(slot) {
    CK(cudaGraphCreate(&graph, 0));
    CK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  }
  cudaGraphExec_t instantiate() const {
    cudaGraphExec_t executable;
    CK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
  }

  int *out;
  const Model **slot;
  void *arguments[2] = {&out, &slot};
  cudaKernelNodeParams parameters = {(void *)evaluate, 1, threadCount, 0, arguments, nullptr};
  cudaGraph_t graph;
  cudaGraphNode_t node;
};

static void builtGraph() {
  BuiltGraph built(newResults(), slotWith(inManagedMemory<Steel>()));
  cudaGraphExec_t early = built.instantiate();
  expectFromGraph(early, nullptr, built.out, steelValue);
  *built.slot = LoadedPlugin("first").makeMaterial();
  expectFromGraph(early, nullptr, built.out, firstValue);
  *built.slot = LoadedPlugin("second").makeMaterial();
  expectFromGraph(built.instantiate(), nullptr, built.out, secondValue);
}

static void graphSetParameters() {
  BuiltGraph built(newResults(), slotWith(inManagedMemory<Steel>()));
  cudaGraphExec_t executable = built.instantiate();
  auto redirect = [&](const Model *model) {
    built.out = newResults();
    built.slot = slotWith(model);
    CK(cudaGraphExecKernelNodeSetParams(executable, built.node, &built.parameters));
  };
  // New arguments must outlast a plugin's arrival, and be possible after it.
  redirect(nullptr);
  Model *material = LoadedPlugin("first").makeMaterial();
  *built.slot = material;
  expectFromGraph(executable, nullptr, built.out, firstValue);
  redirect(material);
  expectFromGraph(executable, nullptr, built.out, firstValue);
}

static void graphUpdate() {
  cudaGraphExec_t executable = BuiltGraph(newResults(), slotWith(nullptr)).instantiate();
  cudaGraphExecUpdateResultInfo result;
  BuiltGraph before(newResults(), slotWith(nullptr));
  CK(cudaGraphExecUpdate(executable, before.graph, &result));
  CK(cudaGraphDestroy(before.graph));
  *before.slot = LoadedPlugin("first").makeMaterial();
  expectFromGraph(executable, nullptr, before.out, firstValue);

  BuiltGraph after(newResults(), slotWith(LoadedPlugin("second").makeMaterial()));
  CK(cudaGraphExecUpdate(executable, after.graph, &result));
  expectFromGraph(executable, nullptr, after.out, secondValue);
}

/// Passes the values through the end of its dynamic shared memory.
static __global__ void stage(int *out, const Model *model, int bytes) {
  extern __shared__ int words[];
  int *last = words + bytes / sizeof(int) - blockDim.x;
  last[threadIdx.x] = model->value(blockDim.x - 1 - threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = last[blockDim.x - 1 - threadIdx.x];
}

/// Every GPU since sm_70 has this much.
constexpr int largeShared = 60 << 10;

static void allowShared(int bytes) {
  CK(cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

static void expectStaged(const Model *model, int bytes, int (*wanted)(int)) {
  int *out = newResults();
  stage<<<1, threadCount, bytes>>>(out, model, bytes);
  expect("staged", out, threadCount, wanted);
}

static void sharedSetBefore() {
  allowShared(largeShared);
  expectStaged(inManagedMemory<Steel>(), largeShared, steelValue);
  expectStaged(LoadedPlugin("first").makeMaterial(), largeShared, firstValue);
}

static void sharedSetAfter() {
  Model *material = LoadedPlugin("first").makeMaterial();
  expectStaged(material, 1024, firstValue);
  stage<<<1, threadCount, largeShared>>>(newResults(), material, largeShared);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  allowShared(largeShared);
  expectStaged(material, largeShared, firstValue);
  cudaFuncAttributes attributes;
  CK(cudaFuncGetAttributes(&attributes, stage));
  EXPECT(attributes.maxDynamicSharedSizeBytes, largeShared);
}

static __global__ void mixAll(int *out, Mixer mix, int rounds) {
  out[threadIdx.x] = mix(threadIdx.x, rounds);
}

static void expectMixed(Mixer mix, int count) {
  int *out = newResults(count);
  mixAll<<<1, count>>>(out, mix, 3);
  expect("mixed", out, count, [&](int i) { return int(mix(i, 3)); });
}

static void fullBlock() { expectMixed(LoadedPlugin("first").mix, 1024); }

static __global__ void mixTogether(int *out, Mixer mix, int rounds) {
  int value = mix(threadIdx.x, rounds);
  if (blockIdx.x == gridDim.x - 1)
    out[blockDim.x + threadIdx.x] = value;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0)
    out[threadIdx.x] = out[blockDim.x + threadIdx.x];
}

static void expectMixedTogether(Mixer mix, int blocks, int count) {
  int *out = newResults(2 * count), rounds = 1;
  void *arguments[] = {&out, &mix, &rounds};
  CK(cudaLaunchCooperativeKernel((const void *)mixTogether, blocks, count, arguments));
  expect("together", out, count, [&](int i) { return int(mix(i, rounds)); });
}

static void cooperative() { expectMixedTogether(LoadedPlugin("first").mix, 3, threadCount); }

/// What the queries promise must hold for the code that is launched.
static void occupancy() {
  Mixer mix = LoadedPlugin("first").mix;
  int blocks, count, multiprocessors;
  CK(cudaOccupancyMaxPotentialBlockSize(&blocks, &count, mixAll));
  expectMixed(mix, count);
  cudaFuncAttributes attributes;
  CK(cudaFuncGetAttributes(&attributes, mixAll));
  expectMixed(mix, attributes.maxThreadsPerBlock);

  count = 256;
  CK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, mixTogether, count, 0));
  CK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  expectMixedTogether(mix, blocks * multiprocessors, count);
}

static void launchKernel() {
  const Model **slot = slotWith(LoadedPlugin("first").makeMaterial());
  int *out = newResults();
  void *arguments[] = {&out, &slot};
  CK(cudaLaunchKernel((const void *)evaluate, 1, threadCount, arguments, 0, nullptr));
  expect("launched", out, threadCount, firstValue);
}

static void launchKernelEx() {
  const Model **slot = slotWith(LoadedPlugin("first").makeMaterial());
  int *out = newResults();
  cudaLaunchConfig_t configuration = {};
  configuration.gridDim = 1;
  configuration.blockDim = threadCount;
  configuration.stream = newStream();
  CK(cudaLaunchKernelEx(&configuration, evaluate, out, slot));
  expect("launched", out, threadCount, firstValue);
}
