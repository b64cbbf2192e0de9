// Calls that cannot work. With -DLIBRARY this is a shared library that makes pointers of its own.
#include "expect.h"

#include <cstring>

using Op = int (*)(int);
struct Model {
  __host__ __device__ virtual int value() const { return 1; }
};
Op libraryPointer();
Model *libraryObject(bool onHost);

#ifdef LIBRARY
static __device__ int foreign(int x) { return x; }
struct Foreign : Model {
  __host__ __device__ int value() const override { return 2; }
};
static __global__ void take(Op *out) { *out = foreign; }
static __global__ void build(Model **out) { *out = new Foreign; }
Op libraryPointer() { return run(take); }
Model *libraryObject(bool onHost) { return onHost ? upload(Foreign()) : run(build); }
#else
__device__ int good(int x) { return x; }
int hostOnly(int x) { return x; }
__global__ void call(Op op, int *out) { *out = op(1); }
__global__ void evaluate(const Model *model, int *out) { *out = model->value(); }

int main(int, char **argv) {
  auto is = [&](const char *name) { return !std::strcmp(argv[1], name); };
  int *out = upload(0);
  call<<<4, 128>>>(good, out);
  evaluate<<<4, 128>>>(upload(Model()), out);
  EXPECT(cudaDeviceSynchronize(), cudaSuccess);
  if (is("host-object") || is("device-object"))
    evaluate<<<4, 128>>>(libraryObject(is("host-object")), out);
  else
    call<<<4, 128>>>(is("null")        ? nullptr
                     : is("host-only") ? hostOnly
                     : is("garbage")   ? (Op)8
                                       : libraryPointer(),
                     out);
  EXPECT(cudaDeviceSynchronize() != cudaSuccess, 1);
}
#endif
