// Kernel nodes through both interfaces, work beside a capture, and another module's variables.
//
// RUN: nvcc -arch=sm_90 -cudart shared -DOTHER -shared -Xcompiler -fPIC %s -o %t.so
// RUN: nvcc -arch=sm_90 -cudart shared %s -L%{build}/lib/ptxopt/emulator -lcuda -ldl \
// RUN:   -lptxopt-cudart13 -lptxopt-emulator -Xlinker --allow-shlib-undefined -o %t
// RUN: ptxopt-run %t %t.so 2>&1 | FileCheck %s
// CHECK:      ptxopt: error: a graph holds a kernel whose library was unloaded
// CHECK-NEXT: PASS

#include "../GPU/check.h"

#include <cstring>
#include <cuda.h>
#include <dlfcn.h>

struct Other {
  cudaFunction_t scale;
  const int *constant, *global, *managed, *const *pointerToConstant;
};

#ifdef OTHER
__constant__ int constants[2] = {1, 2};
__device__ int global = 3;
__managed__ int managed = 4;
__device__ const int *pointerToConstant = &constants[1];
__global__ void scale(int *cell, int factor) { *cell *= factor; }

extern "C" void describe(Other *other) {
  CK(cudaGetFuncBySymbol(&other->scale, (const void *)scale));
  CK(cudaGetSymbolAddress((void **)&other->constant, constants));
  CK(cudaGetSymbolAddress((void **)&other->global, global));
  CK(cudaGetSymbolAddress((void **)&other->managed, managed));
  CK(cudaGetSymbolAddress((void **)&other->pointerToConstant, pointerToConstant));
}
#else
// The header gives this name to a later version.
#undef cuGraphGetEdges
extern "C" CUresult cuGraphGetEdges(CUgraph, CUgraphNode *, CUgraphNode *, size_t *);

extern "C" __global__ void append(int *cell, int digit) { *cell = *cell * 10 + digit; }
__global__ void read(int *cell, Other other) {
  const int *places[] = {other.constant, *other.pointerToConstant, other.global, other.managed};
  *cell = 0;
  for (const int *place : places) {
    int value;
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(place));
    *cell = *cell * 100 + value * 10 + __ldg(place);
  }
}

static int *cell;
static cudaStream_t stream;
static void *library;
static Other other;

static int resultOf(cudaGraphExec_t executable) {
  *cell = 0;
  CK(cudaGraphLaunch(executable, stream));
  SYNC();
  return *cell;
}

static void loadBesideCapture(const char *path) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  CK(cudaThreadExchangeStreamCaptureMode(&mode));
  CHECK(mode == cudaStreamCaptureModeGlobal);
  CHECK(library = dlopen(path, RTLD_NOW));
  reinterpret_cast<void (*)(Other *)>(dlsym(library, "describe"))(&other);
  cudaStream_t side;
  int value = 0;
  CK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CK(cudaMemcpyAsync(&value, other.global, sizeof value, cudaMemcpyDeviceToHost, side));
  CK(cudaStreamSynchronize(side));
  CK(cudaStreamDestroy(side));
  CHECK(value == 3);
  CK(cudaThreadExchangeStreamCaptureMode(&mode));
}

/// Gives a graph that launches the other module's kernel.
static cudaGraphExec_t testCaptured(const char *path) {
  cudaGraph_t graph;
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CK(cudaMemsetAsync(cell, 0, sizeof *cell, stream));
  append<<<1, 1, 0, stream>>>(cell, 1);
  loadBesideCapture(path);
  append<<<1, 1, 8, stream>>>(cell, 2);
  CK(cudaStreamEndCapture(stream, &graph));

  CUgraphNode nodes[4], from[2], to[2];
  CUgraphNodeType type;
  size_t count = 4;
  CHECK(!cuGraphGetNodes(graph, nodes, &count) && count == 3 && !nodes[3]);
  CHECK(!cuGraphNodeGetType(nodes[0], &type) && type == CU_GRAPH_NODE_TYPE_MEMSET);
  CHECK(!cuGraphNodeGetType(nodes[2], &type) && type == CU_GRAPH_NODE_TYPE_KERNEL);
  CHECK(!cuGraphGetEdges(graph, nullptr, nullptr, &count) && count == 2);
  CHECK(!cuGraphGetEdges(graph, from, to, &count) && from[1] == nodes[1] && to[1] == nodes[2]);

  CUDA_KERNEL_NODE_PARAMS parameters;
  cudaFunction_t function;
  const char *name;
  CK(cudaGetFuncBySymbol(&function, (const void *)append));
  CHECK(cuGraphKernelNodeGetParams(nodes[0], &parameters) == CUDA_ERROR_INVALID_VALUE);
  CHECK(!cuGraphKernelNodeGetParams(nodes[2], &parameters) && parameters.func == function);
  CHECK(parameters.sharedMemBytes == 8 && *static_cast<int *>(parameters.kernelParams[1]) == 2);
  CHECK(!cuFuncGetName(&name, function) && !std::strcmp(name, "append"));

  // The copy keeps the arguments once the graph that they came from is gone.
  CUgraph copy;
  CUgraphNode kept;
  CHECK(!cuGraphCreate(&copy, 0) && !cuGraphAddKernelNode(&kept, copy, nullptr, 0, &parameters));
  CHECK(cuGraphAddKernelNode(&kept, copy, nodes, 1, &parameters) == CUDA_ERROR_INVALID_VALUE);

  cudaGraphExec_t executable;
  CK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(resultOf(executable) == 12);
  parameters.func = other.scale;
  CHECK(cuGraphExecKernelNodeSetParams(executable, kept, &parameters) == CUDA_ERROR_INVALID_VALUE);
  CHECK(!cuGraphExecKernelNodeSetParams(executable, nodes[2], &parameters));
  CHECK(!cuGraphDestroy(graph) && resultOf(executable) == 2);
  CHECK(!cuGraphKernelNodeGetParams(kept, &parameters) && parameters.func == function);
  CHECK(*static_cast<int *>(parameters.kernelParams[1]) == 2);
  return executable;
}

static void testBuilt() {
  cudaGraph_t graph, clone;
  cudaGraphNode_t first, second, third;
  cudaGraphExec_t executable;
  int digit = 1;
  void *arguments[] = {&cell, &digit};
  cudaKernelNodeParams parameters = {(void *)append, 1, 1, 0, arguments, nullptr}, shown;
  CK(cudaGraphCreate(&graph, 0));
  CK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &parameters));
  digit = 2;
  CK(cudaGraphAddKernelNode(&second, graph, &first, 1, &parameters));
  CK(cudaGraphKernelNodeGetParams(first, &shown));
  CHECK(shown.func == (void *)append && *static_cast<int *>(shown.kernelParams[1]) == 1);
  CK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(resultOf(executable) == 12);

  digit = 3;
  CK(cudaGraphExecKernelNodeSetParams(executable, second, &parameters));
  CK(cudaGraphKernelNodeSetParams(first, &parameters));
  CHECK(resultOf(executable) == 13);

  cudaGraphExecUpdateResultInfo result;
  CK(cudaGraphClone(&clone, graph));
  CK(cudaGraphExecUpdate(executable, clone, &result));
  CHECK(result.result == cudaGraphExecUpdateSuccess && resultOf(executable) == 32);
  CK(cudaGraphAddKernelNode(&third, graph, &second, 1, &parameters));
  CHECK(cudaGraphExecUpdate(executable, graph, &result) == cudaErrorGraphExecUpdateFailure);
  CHECK(result.result == cudaGraphExecUpdateErrorTopologyChanged && cudaGetLastError());
  CK(cudaGraphExecDestroy(executable));
}

int main(int, char **argv) {
  CK(cudaMallocManaged(&cell, sizeof *cell));
  CK(cudaStreamCreate(&stream));
  cudaGraphExec_t borrower = testCaptured(argv[1]);
  testBuilt();

  read<<<1, 1>>>(cell, other);
  expect("variables", cell, 1, [](int) { return 11223344; });

  CHECK(!dlclose(library));
  CHECK(cudaGraphLaunch(borrower, stream) == cudaErrorInvalidValue);

  unsigned long long before, after;
  CHECK(!cuCtxGetId(nullptr, &before));
  CK(cudaDeviceReset());
  CHECK(cuCtxGetId(nullptr, &after) == CUDA_ERROR_CONTEXT_IS_DESTROYED);
  CK(cudaFree(nullptr));
  CHECK(!cuCtxGetId(nullptr, &after) && after != before);
  return pass();
}
#endif
