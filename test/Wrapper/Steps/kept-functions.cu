// A function that cannot be kept does not fail a build that nvcc accepts.
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -Xptxas -pass=expose-fnaddr -cubin %s -o %t.cubin 2>&1 | FileCheck %s
// RUN: ptxopt-objdump --functions %t.cubin | FileCheck %s --check-prefix=KEPT

__device__ int elsewhere(int);
// CHECK: warning: 'callsElsewhere(int)' is not kept, since it needs a function of another unit
inline __device__ int callsElsewhere(int x) { return elsewhere(x); }

const char *text = "__attribute__((device))", *raw = R"x(" __attribute__((device))
# 1 "system.h" 3
)x";
static_assert(sizeof("__attribute__((device))") == 24, "strings are not edited");

// KEPT-DAG: unnamed
namespace {
__device__ int unnamed(int x) { return x; }
} // namespace
// KEPT-DAG: instance
template <class T> static __host__ __device__ T instance(T x) { return x; }
int (*pointers[])(int) = {unnamed, instance<int>};
