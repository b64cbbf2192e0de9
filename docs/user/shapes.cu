#include <cstdio>
#include <new>

struct Shape {
  __host__ __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side = 3;
  __host__ __device__ int area() const override { return side * side; }
};
struct Triangle : Shape {
  int base = 4, height = 5;
  __host__ __device__ int area() const override { return base * height / 2; }
};

__global__ void addAreas(Shape **shapes, int *total) {
  atomicAdd(total, shapes[threadIdx.x]->area());
}

template <class T> T *managed(int count = 1) {
  T *memory;
  cudaMallocManaged(&memory, count * sizeof(T));
  return memory;
}

int main() {
  Shape **shapes = managed<Shape *>(64);
  for (int i = 0; i < 64; i += 2) {
    shapes[i] = new (managed<Square>()) Square;
    shapes[i + 1] = new (managed<Triangle>()) Triangle;
  }
  int *total = new (managed<int>()) int(0);

  addAreas<<<1, 64>>>(shapes, total);
  if (cudaError_t error = cudaDeviceSynchronize()) {
    printf("failed: %s\n", cudaGetErrorString(error));
    return 1;
  }
  printf("total area: %d\n", *total);
}
