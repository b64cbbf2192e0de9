// The host has wrapper types for extended lambdas, so these instances have other names there.
// REQUIRES: nvcc
// DEFINE: %{passes} = -Xptxas -pass=portable-calls,-print-after=portable-calls
// RUN: ptxopt-nvcc -w --extended-lambda %{passes} %s -o %t 2>%t.ptx
// RUN: FileCheck %s < %t.ptx && not grep " 111;" %t.ptx

template <class F> __device__ int invoke(void *closure, int x) { return (*(F *)closure)(x); }
struct Base {
  __device__ virtual int run(int) = 0;
};
template <class F> struct Holder : Base {
  F f;
  Holder(F f) : f(f) {}
  __device__ int run(int x) override { return f(x); }
};

__global__ void call(int (*f)(void *, int), Base *b, int *x) { *x = f(x, *x) + b->run(*x); }

template <class T> Base *hold(T y) {
  // CHECK-DAG: {{ 444[,;]}}
  auto held = [y] __device__(int x) -> int { return x * 444 + y; };
  return new Holder<decltype(held)>(held);
}

int main(int y, char **) {
  auto notNamed = [=] __device__(int x) { return x ^ 111; };
  // CHECK-DAG: {{ 222[,;]}}
  auto first = [=] __device__(int x) { return x * 222 + y; };
  // CHECK-DAG: {{ 333[,;]}}
  auto second = [=] __host__ __device__(int x) { return x * 333 + y; };
  (void)invoke<decltype(notNamed)>;
  call<<<1, 1>>>(y ? invoke<decltype(first)> : invoke<decltype(second)>, hold(y), nullptr);
}
