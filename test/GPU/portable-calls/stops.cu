// Calls that stop, unless $RESULT says what they give. With -DLIBRARY this is a shared library that
// makes pointers of its own.
#include "expect.h"

#include <dlfcn.h>
#include <string>

using Op = int (*)(int);
struct Model {
  int base = 1;
  __host__ __device__ virtual int value() const { return base; }
};
struct Part : virtual Model {};

/// What the library makes.
struct Foreign {
  Op pointer;
  Model *fromHost, *fromDevice;
  Part *part;
};
extern "C" void makeForeign(Foreign *foreign);

#ifdef LIBRARY
static __device__ int function(int x) { return x; }
namespace {
struct Own : Model {
  __host__ __device__ int value() const override { return 2; }
};
struct OwnPart : Part {
  __host__ __device__ int value() const override { return 3; }
};
} // namespace
static __global__ void take(Op *out) { *out = function; }
static __global__ void build(Model **out) { *out = new Own; }
void makeForeign(Foreign *foreign) {
  *foreign = {run(take), upload(Own()), run(build), upload(OwnPart())};
}
#else
__device__ int good(int x) { return x; }
int hostOnly(int x) { return std::puts("host") + x; }
#pragma nv_diag_suppress 20011, 20014
__host__ __device__ int needsHost(int x) { return hostOnly(x); }

__global__ void call(Op op, int *out) { *out = op(1); }
__global__ void evaluate(const Model *model, int *out) { *out = model->value(); }
__global__ void evaluateBase(const Part *part, int *out) { *out = part->value(); }
__global__ void readBase(const Part *part, int *out) { *out = part->base; }

int main(int, char **argv) {
  std::string name = argv[1];
  int *out = upload(0);
  call<<<4, 128>>>(good, out);
  evaluate<<<4, 128>>>(upload(Model()), out);
  evaluateBase<<<4, 128>>>(upload(Part()), out);
  EXPECT(cudaDeviceSynchronize(), cudaSuccess);

  Foreign foreign;
  if (argv[2])
    ((decltype(&makeForeign))dlsym(dlopen(argv[2], RTLD_NOW), "makeForeign"))(&foreign);
  else
    makeForeign(&foreign);

  if (name == "host-object" || name == "device-object")
    evaluate<<<4, 128>>>(name == "host-object" ? foreign.fromHost : foreign.fromDevice, out);
  else if (name == "null-vtable" || name == "garbage-vtable")
    evaluate<<<4, 128>>>((Model *)upload(name == "null-vtable" ? 0 : 0x123456789abcdef0), out);
  else if (name == "virtual-base")
    evaluateBase<<<4, 128>>>(foreign.part, out);
  else if (name == "virtual-base-member")
    readBase<<<4, 128>>>(foreign.part, out);
  else
    call<<<4, 128>>>(name == "null"         ? nullptr
                     : name == "host-only"  ? hostOnly
                     : name == "needs-host" ? needsHost
                     : name == "garbage"    ? (Op)8
                                            : foreign.pointer,
                     out);
  const char *wanted = std::getenv("RESULT");
  int result = 0;
  EXPECT(cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost) == cudaSuccess,
         wanted != nullptr);
  EXPECT(result, wanted ? std::stoi(wanted) : 0);
}
#endif
