#pragma once

#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif

struct Shape {
  BOTH virtual ~Shape() {}
  BOTH virtual int area() const = 0;
};

struct Square : Shape {
  int side = 3;
  BOTH int area() const override { return side * side; }
};

using Op = int (*)(int);
BOTH int twice(int x);

/// From plain.cc.
Op opOfPlainFile();
/// From shapes.cu: builds an object on the device.
void buildLine(Shape **place);
