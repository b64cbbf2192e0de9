// While a Box is built, the table of its Widget has a positive offset and then a null slot, just
// as a primary table begins.

#include "../../check.h"

#define BOTH __host__ __device__

struct Widget {
  BOTH virtual int draw() const = 0;
  BOTH virtual int size(int) const { return 1; }
  BOTH virtual int margin() const { return 2; }
  BOTH virtual int border() const { return 3; }
};

BOTH __noinline__ int measure(const Widget *widget) {
  volatile int tooLargeToInline[600];
  int size = widget->size(0);
  tooLargeToInline[size] = size;
  return tooLargeToInline[size];
}

struct Text : virtual Widget {
  int length = 5;
};

struct Box : virtual Widget {
  int area;
  BOTH Box() { area = measure(this); }
  BOTH int size(int) const override { return 100 + margin(); }
  BOTH int margin() const override { return 20; }
  BOTH int border() const override { return 30; }
};

struct Label : Text, Box {
  BOTH int size(int) const override { return 9; }
  BOTH int draw() const override { return area; }
};

__device__ Widget *widget;
__global__ void build() { widget = new Label; }
__global__ void use(int *out) { *out = widget->draw(); }

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);
  int *out = deviceArray<int>(1);
  build<<<1, 1>>>();
  use<<<1, 1>>>(out);
  expect("draw", out, 1, [](int) { return 120; });
  return pass();
}
