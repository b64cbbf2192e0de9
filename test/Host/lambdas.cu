// The host's compiler and nvcc give these lambdas different numbers.
// REQUIRES: nvcc
// DEFINE: %{passes} = -Xptxas -pass=portable-calls,-print-after=portable-calls
// RUN: ptxopt-nvcc --extended-lambda %{passes} %s -o %t 2>&1 | FileCheck %s

// CHECK-NOT: {{ 111| 333}};
// CHECK:     mul.lo.s32 {{.*}}, 222;
// CHECK-NOT: {{ 111| 333}};

__global__ void call(int (*f)(int), int *x) { *x = f(*x); }

__host__ __device__ inline auto second() {
  auto other = [](float x) { return x > 0; };
  auto first = [](int x) { return x * 111; };
  auto second = [](int x) { return x * 222; };
  auto third = [](int x) { return x * 333; };
  return other(first(1) + third(1)) ? +second : nullptr;
}

int numbers[]{1, 2};
struct Indexed {
  int operator[](int x) { return x; }
};

int main() {
  delete[] (new int[1]);
  call<<<1, 1>>>(second(), nullptr);
}
