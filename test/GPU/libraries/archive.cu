// One static library, which is linked into both a shared library and a program. This file is each
// of the three, by ARCHIVE and LIBRARY.

#include "support.h"

struct Shape {
  HD virtual int area(int scale) const = 0;
};
struct Square : Shape {
  int side;
  HD explicit Square(int side) : side(side) {}
  HD int area(int scale) const override;
};

// The dynamic linker gives both sides the program's copy of these.
Shape *makeSquare(int side);
int measure(const Shape *shape);

// Each side keeps its own copy of these.
#pragma GCC visibility push(hidden)
Shape *buildSquareHere(int side);
int measureHere(const Shape *shape);
int squaresMeasuredHere();
#pragma GCC visibility pop

namespace library {
Shape *make(int side);
Shape *build(int side);
int measureWithArchive(const Shape *shape);
int measureWithOwnKernel(const Shape *shape);
int squaresMeasured();
} // namespace library

#if defined(ARCHIVE)

__device__ int squaresMeasured;

HD int Square::area(int scale) const {
#ifdef __CUDA_ARCH__
  atomicAdd(&squaresMeasured, 1);
#endif
  return scale * side * side;
}

__global__ void buildSquare(Shape **out, int side) { *out = new Square(side); }
__global__ void getArea(int *out, const Shape *shape) { *out = shape->area(1); }

Shape *makeSquare(int side) { return inManagedMemory<Square>(side); }
int measure(const Shape *shape) { return run(getArea, shape); }
Shape *buildSquareHere(int side) { return run(buildSquare, side); }
int measureHere(const Shape *shape) { return run(getArea, shape); }
int squaresMeasuredHere() { return readSymbol(squaresMeasured); }

#elif defined(LIBRARY)

static __global__ void getDoubleArea(int *out, const Shape *shape) { *out = shape->area(2); }

namespace library {
Shape *make(int side) { return inManagedMemory<Square>(side); }
Shape *build(int side) { return buildSquareHere(side); }
int measureWithArchive(const Shape *shape) { return measureHere(shape); }
int measureWithOwnKernel(const Shape *shape) { return run(getDoubleArea, shape); }
int squaresMeasured() { return squaresMeasuredHere(); }
} // namespace library

#else

struct Strip : Shape {
  HD int area(int scale) const override { return scale * 9; }
};

static __global__ void getTripleArea(int *out, const Shape *shape) { *out = shape->area(3); }

int main() {
  EXPECT(measure(makeSquare(3)), 9);
  EXPECT(squaresMeasuredHere(), 1);
  const Shape *shapes[] = {makeSquare(3), buildSquareHere(3), library::make(3), library::build(3),
                           inManagedMemory<Strip>()};
  for (const Shape *shape : shapes) {
    EXPECT(measure(shape), 9);
    EXPECT(library::measureWithArchive(shape), 9);
    EXPECT(library::measureWithOwnKernel(shape), 18);
    EXPECT(run(getTripleArea, shape), 27);
  }
  // Either copy of the variable may count a call, but none is lost.
  EXPECT(squaresMeasuredHere() + library::squaresMeasured(), 1 + 4 * 4);
  return pass();
}

#endif
