// Prints what calls of the runtime and the driver return, at the edges of their documentation too.

#include "../check.h"

#include <cuda.h>

#include <cstring>
#include <thread>

#define SHOW(...) std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

__device__ int numbers[4] = {1, 2, 3, 4};
__constant__ int factor = 3;
__managed__ int managed = 5;

__global__ void add(int *to, int amount) { *to += amount; }
__global__ void useVariables(int *to) { *to = numbers[1] * factor + managed++; }
__global__ void __launch_bounds__(256) staged(int *to) {
  __shared__ int cells[1000];
  cells[threadIdx.x] = *to;
  __syncthreads();
  *to = cells[*to];
}
__global__ void await(volatile int *flag) {
  while (!*flag) {
  }
}
__global__ void print(const char *none) {
  int count =
      printf("%d|%5u|%-4x|%lld|%hd|%c|%8.3f|%g|%s|%.2s|%s|%p|%%|%*d|%zu\n", -1, 2, 255, 1LL << 40,
             70000, 'c', 3.14159, 1e-7f, "text", "text", none, (void *)16, 4, 7, sizeof(int));
  printf("%d\n", count);
}
__global__ void exhaustHeap(int *to) {
  void *small = malloc(100), *large = malloc(9 << 20);
  *to = (small != nullptr) + 2 * (large != nullptr) + 4 * (size_t(small) % 16);
  free(small);
}

static int fetch(const int *pointer) {
  int value;
  CK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault));
  return value;
}

static int typeOf(const void *pointer) {
  cudaPointerAttributes attributes;
  CK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type * 1000 + (attributes.device + 2) * 100 + !!attributes.devicePointer * 10 +
         !!attributes.hostPointer;
}

static void device() {
  cudaDeviceProp properties;
  int value;
  size_t limit;
  SHOW(cudaSetDevice(99));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetDeviceProperties(&properties, 0));
  SHOW(properties.major * 10 + properties.minor);
  SHOW(properties.maxThreadsDim[2] + properties.maxGridSize[1] + properties.totalConstMem);
  SHOW(properties.maxThreadsPerMultiProcessor + properties.regsPerMultiprocessor);
  SHOW(properties.sharedMemPerMultiprocessor + properties.sharedMemPerBlockOptin);
  SHOW(properties.maxBlocksPerMultiProcessor + properties.reservedSharedMemPerBlock);
  SHOW(properties.unifiedAddressing + properties.cooperativeLaunch +
       properties.memoryPoolsSupported);
  SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  for (cudaLimit which : {cudaLimitStackSize, cudaLimitMallocHeapSize})
    SHOW((cudaDeviceGetLimit(&limit, which), limit));
  SHOW(cudaDeviceGetLimit(&limit, cudaLimit(77)));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  SHOW((cudaDeviceSetLimit(cudaLimitStackSize, 2001),
        cudaDeviceGetLimit(&limit, cudaLimitStackSize), limit));
}

static void memory() {
  int *onDevice = deviceArray<int>(256), *pinned, *unified, *empty = onDevice, plain[512] = {};
  size_t pitch;
  SHOW(cudaMalloc(&empty, 0) + !empty);
  SHOW(cudaMalloc(&empty, size_t(1) << 50));
  SHOW(cudaMallocManaged(&unified, 0));
  SHOW(cudaMallocManaged(&unified, 64));
  SHOW(cudaMallocHost(&pinned, 64));
  SHOW((cudaMallocPitch(&empty, &pitch, 100, 3), pitch));
  for (const int *pointer : {onDevice + 1, pinned, unified, &plain[0]})
    SHOW(typeOf(pointer));
  SHOW(cudaMemcpy(onDevice, plain, 1025, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(plain, onDevice, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(onDevice, plain, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(onDevice, plain, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(plain, onDevice, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(onDevice, onDevice + 1, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(plain, plain + 1, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(plain, onDevice, 4, cudaMemcpyKind(9)));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, onDevice, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2D(onDevice, 8, plain, 16, 12, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(plain, 0, 4));
  SHOW(cudaMemset(onDevice, 0, 1025));
  SHOW(cudaMemset2D(onDevice, 16, 1, 4, 3) + fetch(onDevice + 8) % 1000);
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostRegister(plain, sizeof plain, 0));
  SHOW(cudaHostRegister(plain, sizeof plain, 0));
  SHOW(typeOf(plain));
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(plain));
  SHOW(cudaFree(pinned));
  SHOW(cudaFree(onDevice + 1));
  SHOW(cudaFreeHost(onDevice));
  SHOW(cudaFree(onDevice));
  SHOW(cudaFree(onDevice));
  SHOW(cudaFree(unified) + cudaFreeHost(pinned));
  SHOW(cudaMallocAsync(&empty, 64, 0) + cudaFreeAsync(empty, 0));
}

static void symbols(int *cell) {
  int value = 7;
  size_t size;
  SHOW((cudaGetSymbolSize(&size, numbers), size));
  SHOW(cudaMemcpyToSymbol(numbers, &value, 4, 4));
  SHOW(cudaMemcpyToSymbol(numbers, &value, 4, 16));
  SHOW(cudaMemcpyToSymbol(numbers, &value, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(value, &value, 4));
  SHOW(cudaMemcpyToSymbol(factor, &value, 4));
  SHOW((useVariables<<<1, 1>>>(cell), fetch(cell)));
  SHOW(managed);
  SHOW((cudaMemcpyFromSymbol(&value, managed, 4), value));
}

static void kernels(int *cell) {
  cudaFuncAttributes attributes;
  int blocks, threads;
  void *arguments[] = {&cell, &blocks};
  SHOW(cudaFuncGetAttributes(&attributes, staged));
  SHOW(attributes.sharedSizeBytes);
  SHOW(attributes.maxThreadsPerBlock);
  SHOW(attributes.maxDynamicSharedSizeBytes);
  SHOW(attributes.ptxVersion);
  SHOW(cudaFuncGetAttributes(&attributes, fetch));
  SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  for (int size : {32, 96, 512})
    for (int shared : {0, 20000, 100000})
      SHOW((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, size, shared), blocks));
  SHOW((cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add), threads));
  SHOW(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(add), 100000, 1024, arguments));
  SHOW((exhaustHeap<<<1, 1>>>(cell), fetch(cell)));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 24));
  SHOW((print<<<1, 1>>>(nullptr), cudaDeviceSynchronize()));
}

static void streams(int *cell) {
  cudaStream_t stream, other;
  cudaEvent_t start, end, untimed;
  float time;
  int *flag;
  CK(cudaMallocHost(&flag, sizeof *flag));
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamCreate(&stream) + cudaStreamCreate(&other));
  SHOW(cudaEventCreate(&start) + cudaEventCreate(&end));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventElapsedTime(&time, start, end));
  *flag = 0;
  cudaEventRecord(start, stream);
  await<<<1, 1, 0, stream>>>(flag);
  cudaEventRecord(end, stream);
  cudaEventRecord(untimed, stream);
  cudaGetLastError();
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventQuery(end));
  SHOW(cudaEventElapsedTime(&time, start, end));
  SHOW(cudaGetLastError());
  SHOW(cudaStreamQuery(other));
  *flag = 1;
  SHOW(cudaLaunchHostFunc(stream, [](void *data) { *static_cast<int *>(data) = 9; }, flag));
  SHOW(cudaStreamSynchronize(stream) + *flag);
  SHOW(cudaEventElapsedTime(&time, start, end) + (time > 0));
  SHOW(cudaEventElapsedTime(&time, start, untimed));

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCaptureStatus status;
  size_t nodes;
  CK(cudaMemset(cell, 0, 4));
  SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  for (bool joins : {false, true}) {
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, stream>>>(cell, 1);
    cudaEventRecord(untimed, stream);
    cudaStreamWaitEvent(other, untimed);
    add<<<1, 1, 0, other>>>(cell, 10);
    SHOW((cudaStreamIsCapturing(other, &status), status));
    cudaEventRecord(untimed, other);
    if (joins)
      cudaStreamWaitEvent(stream, untimed);
    SHOW(cudaStreamEndCapture(stream, &graph));
  }
  SHOW((cudaGraphGetNodes(graph, nullptr, &nodes), nodes));
  SHOW(cudaGraphInstantiate(&executable, graph, 0) + cudaGraphDestroy(graph) + fetch(cell));
  SHOW(cudaGraphLaunch(executable, stream) + cudaGraphLaunch(executable, stream));
  SHOW(fetch(cell));
  void (*const misuses[])(cudaStream_t) = {
      [](cudaStream_t own) { SHOW(cudaStreamSynchronize(own)); },
      [](cudaStream_t) { SHOW(cudaDeviceSynchronize()); },
      [](cudaStream_t) { SHOW(cudaMemcpyToSymbol(factor, "abc", 4)); },
      [](cudaStream_t own) { SHOW(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal)); },
      [](cudaStream_t) {
        void *pointer;
        SHOW(cudaMalloc(&pointer, 4));
      }};
  for (auto misuse : misuses) {
    CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    misuse(stream);
    SHOW(cudaStreamEndCapture(stream, &graph));
  }
}

static const char *const declaring = R"(.version 8.0
.target sm_90
.address_size 64
.extern .func (.param .b32 r) get();
.visible .entry put(.param .u64 to) {
  .reg .b32 %r; .reg .b64 %rd; .param .b32 r;
  call (r), get;
  ld.param.b32 %r, [r]; ld.param.u64 %rd, [to]; st.u32 [%rd], %r;
})";
static const char *const defining = R"(.version 8.0
.target sm_90
.address_size 64
.visible .global .u32 answer = 42;
.visible .func (.param .b32 r) get() {
  .reg .b32 %r;
  ld.global.u32 %r, [answer]; st.param.b32 [r], %r; ret;
})";

static void driver(int *cell) {
  CUlinkState link;
  CUmodule module;
  CUfunction function;
  CUdeviceptr address;
  void *image;
  size_t size, argumentSize = sizeof cell;
  std::thread([&] { SHOW(cuMemAlloc(&address, 4)); }).join();
  SHOW(cuMemAlloc(&address, 0));
  SHOW(cuModuleLoad(&module, "missing.ptx"));
  SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.address_size 64\nnonsense"));
  SHOW(cuLinkCreate(0, nullptr, nullptr, &link));
  for (const char *text : {declaring, defining})
    SHOW(cuLinkAddData(link, CU_JIT_INPUT_PTX, const_cast<char *>(text), std::strlen(text) + 1, "",
                       0, 0, 0));
  SHOW(cuLinkComplete(link, &image, &size));
  SHOW(cuModuleLoadData(&module, image));
  SHOW(cuModuleGetFunction(&function, module, "missing"));
  SHOW(cuModuleGetGlobal(&address, &size, module, "missing"));
  SHOW((cuModuleGetGlobal(&address, &size, module, "answer"), size));
  SHOW(cuModuleGetFunction(&function, module, "put"));
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &cell, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &argumentSize, nullptr};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 2000, 1, 1, 0, 0, nullptr, extra));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
  SHOW(fetch(cell));
  SHOW(cuModuleUnload(module) + cuLinkDestroy(link));
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  int count;
  device();
  int *cell = deviceArray<int>(1);
  memory();
  symbols(cell);
  kernels(cell);
  streams(cell);
  driver(cell);
  SHOW(cudaDeviceReset());
  SHOW(cudaGetLastError());
  SHOW((cudaMemcpyFromSymbol(&count, factor, 4), count));
}
