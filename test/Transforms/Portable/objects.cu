// A host vtable gets a twin, with the thunk that nvcc drops, and a long dispatch gets a shortcut.
// REQUIRES: nvcc
// DEFINE: %{passes} = -Xptxas -pass=portable-calls,-verify-each,-print-after=portable-calls
// RUN: ptxopt-nvcc %{passes} %s -o %t 2>&1 | FileCheck %s

struct First {
  virtual void hostOnly() {}
};
struct Second {
  __device__ virtual int value() = 0;
};
namespace {
template <int N> struct Both : First, Second {
  __device__ int value() override { return N; }
};
} // namespace

// CHECK-DAG: __ptxopt_vtables[57] = {0, 0, 0, {{[0-9]+}}, {{[0-9]+}}, -8, 0, {{[0-9]+}}, 0, 0,
// CHECK-DAG: brx.idx
// CHECK-DAG: call {{.*}} __ptxopt_thunk,
// CHECK-DAG: add.s64 {{.*}}, -8;
// CHECK-DAG: mov.u64 {{.*}}, __ptxopt_host_memory;
// CHECK-DAG: call __ptxopt_bad_call,
__global__ void call(Second *object, int *out) { *out = object->value(); }

Second *objects[] = {new Both<1>, new Both<2>, new Both<3>, new Both<4>,
                     new Both<5>, new Both<6>, new Both<7>, new Both<8>};

int main() { call<<<1, 1>>>(objects[0], nullptr); }
