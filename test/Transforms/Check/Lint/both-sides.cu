// Correct uses of functions and classes on the host draw no warning.

// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_80 -c -Xptxas -pass=lint:error=all %s -o %t.o

struct Base {
  __host__ __device__ virtual int get() const { return 1; }
};
struct Derived : Base {
  __host__ __device__ int get() const override { return 2; }
};
struct HostOnly {
  virtual int get() const { return 3; }
};

__host__ __device__ double unrelated(double x, double y) { return x + y; }

__global__ void build(Base **slot) { *slot = new Derived; }
__global__ void use(Base **slot, int *out) { *out = (*slot)->get(); }

void *onHost[] = {new Derived, new HostOnly, (void *)unrelated, (void *)use};
