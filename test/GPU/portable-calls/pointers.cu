// Pointers to every kind of function, taken on the host and called on the device.
#include "expect.h"

#include <dlfcn.h>
#include <type_traits>
#include <utility>

using Op = int (*)(int);

__host__ __device__ int external(int x) { return x + 1; }
__device__ int deviceOnly(int x) { return x + 2; }
inline __host__ __device__ int inlined(int x) { return x + 3; }
template <int N> __host__ __device__ int instance(int x) { return x + N; }
static __device__ int fileLocal(int x) { return x + 6; }
static __device__ float fileLocal(float x) { return x / 2; }
template <int N> static __device__ int localInstance(int x) { return x + N; }
namespace {
__host__ __device__ int unnamed(int x) { return x + 8; }
} // namespace
extern "C" __device__ int plainC(int x) { return x + 9; }
extern "C" {
static __device__ int localC(int x) { return x + 17; }
}
template <class T>
__device__ typename std::enable_if<std::is_integral<T>::value, T>::type constrained(T x) {
  return x + 18;
}
template <class T> __device__ auto deduced(T x) -> decltype(std::declval<T>() + 1) {
  return x + 19;
}
struct Holder {
  static __device__ int member(int x) { return x + 10; }
};
__host__ __device__ int takenOnDevice(int x) { return x + 11; }

// Compilers number lambdas differently once their signatures differ.
__host__ __device__ Op chooseLambda(bool first) {
  auto other = [](float x) { return x > 0; };
  if (first && other(1))
    return [](int x) { return x + 12; };
  return [](int x) { return x + 13; };
}

static __host__ __device__ Op genericLambda() {
  return [](auto x) { return x + 16; };
}

struct Callback {
  char tag;
  Op op;
};
struct __attribute__((packed)) Packed {
  char tag;
  Op op;
};
__device__ Packed packed[] = {{'a', external}, {'b', takenOnDevice}};
__constant__ Op filledByHost[2];
__constant__ Op constantTable[] = {external, takenOnDevice};
__device__ Callback initialized = {'a', inlined};
static const Op hostTable[] = {external,  deviceOnly,       inlined, instance<4>, instance<5>,
                               fileLocal, localInstance<7>, unnamed, plainC,      Holder::member};

__global__ void call(int *out, Op op) { *out = op ? op(100) : -1; }
__global__ void callFloat(float *out, float (*op)(float)) { *out = op(100); }
__global__ void callMember(int *out, const Callback *callback) { *out = callback->op(100); }
__global__ void callFilled(int *out, int index) { *out = filledByHost[index](100); }
__global__ void callConstant(int *out, int index) { *out = constantTable[index](100); }
__global__ void callInitialized(int *out) { *out = initialized.op(100); }
__global__ void callPacked(int *out, int index) { *out = packed[index].op(100); }
__global__ void isExternal(int *out, Op op) { *out = op == external; }
__global__ void take(Op *out, int which) { *out = which ? takenOnDevice : external; }
__global__ void takeLambda(Op *out) { *out = chooseLambda(false); }
__global__ void callEach(int *out, const Op *ops, int count) {
  atomicAdd(out, ops[threadIdx.x % count](0));
}

struct Left {
  int a = 1000;
  __host__ __device__ int add(int x) const { return a + x; }
};
struct Right {
  int b = 3;
  __device__ int scale(int x) const { return b * x; }
};
struct Both : Left, Right {
  __host__ __device__ virtual int mix(int x) const { return a + b + x; }
};
using Method = int (Both::*)(int) const;
__global__ void callMethod(int *out, const Both *object, Method method) {
  *out = method ? (object->*method)(5) : -1;
}

static void checkFunctions() {
  for (int index = 0; index < 10; ++index) {
    EXPECT(run(call, hostTable[index]), 101 + index);
    EXPECT(run(callMember, upload(Callback{'b', hostTable[index]})), 101 + index);
  }
  EXPECT(run(callFloat, fileLocal), 50);
  EXPECT(run(call, localC), 117);
  EXPECT(run(call, constrained<int>), 118);
  EXPECT(run(call, deduced<int>), 119);
  EXPECT(run(call, nullptr), -1);
  EXPECT(hostTable[0](1), 2);

  EXPECT(cudaMemcpyToSymbol(filledByHost, hostTable + 5, sizeof filledByHost), cudaSuccess);
  EXPECT(run(callFilled, 1), 107);
  EXPECT(run(callConstant, 0), 101);
  EXPECT(run(callConstant, 1), 111);
  EXPECT(run(callInitialized), 103);
  EXPECT(run(callPacked, 0), 101);
  EXPECT(run(callPacked, 1), 111);
}

static void checkIdentity() {
  EXPECT(run(isExternal, external), 1);
  EXPECT(run(isExternal, inlined), 0);
  EXPECT(run(take, 0) == external, 1);
  EXPECT(run(call, run(take, 1)), 111);
  EXPECT(run(take, 1)(1), 12);
  Callback callback;
  EXPECT(cudaMemcpyFromSymbol(&callback, initialized, sizeof callback), cudaSuccess);
  EXPECT(callback.op(1), 4);
}

static void checkLambdas() {
  EXPECT(run(call, chooseLambda(true)), 112);
  EXPECT(run(call, chooseLambda(false)), 113);
  EXPECT(run(call, genericLambda()), 116);
  EXPECT(run(takeLambda) == chooseLambda(false), 1);

  auto other = [](float x) { return x > 0; };
  [[maybe_unused]] auto notOnHost = [] __device__(int x) { return x; };
  Op onlyOnHost = [](int x) { return x; };
  Op extended[] = {[] __host__ __device__(int x) { return x + 14; },
                   [] __host__ __device__(int x) { return x + 15; }};
  EXPECT(run(call, extended[0]), 114);
  EXPECT(run(call, extended[other(onlyOnHost(1))]), 115);
}

template <class F> __device__ int invoke(const void *closure, int x) {
  return (*(const F *)closure)(x);
}
__global__ void callClosure(int *out, int (*call)(const void *, int), const void *closure) {
  *out = call(closure, 100);
}

static void checkTemplatesOverLambdas(int step) {
  auto adds = [=] __device__(int x) { return x + step; };
  auto multiplies = [=] __host__ __device__(int x) { return x * step; };
  EXPECT(run(callClosure, invoke<decltype(adds)>, upload(adds)), 100 + step);
  EXPECT(run(callClosure, invoke<decltype(multiplies)>, upload(multiplies)), 100 * step);
}

static void checkMethods() {
  Both *object = upload(Both());
  EXPECT(run(callMethod, object, &Left::add), 1005);
  EXPECT(run(callMethod, object, &Right::scale), 15);
  EXPECT(run(callMethod, object, &Both::mix), 1008);
  EXPECT(run(callMethod, object, nullptr), -1);
}

static void checkGraph() {
  int sum = 0, *out = upload(sum);
  const Op *ops = *upload(hostTable);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  callEach<<<1, 40, 0, stream>>>(out, ops, 10);
  EXPECT(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT(cudaGraphInstantiate(&ready, graph, 0), cudaSuccess);
  EXPECT(cudaGraphLaunch(ready, stream), cudaSuccess);
  EXPECT(cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT(sum, 4 * 55);
}

int main() {
  // Nothing has loaded the driver yet.
  EXPECT(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) == nullptr, 1);
  int devices = 0;
  EXPECT(cudaGetDeviceCount(&devices), cudaSuccess);
  for (int round = 0; round < 2 * devices; ++round) {
    cudaSetDevice(round / 2);
    checkGraph();
    checkFunctions();
    checkIdentity();
    checkLambdas();
    checkTemplatesOverLambdas(3);
    checkMethods();
    cudaDeviceReset();
  }
}
