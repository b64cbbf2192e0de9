// Once its function is inlined, the load of an object's callback is not taken for a vtable's slot.
//
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_90 -pass=portable-calls,optimize %s -o %t
// RUN: %{joint-ptx} %t | sed -n '/entry evaluate(/,/^}/p' > %t.kernel
// RUN: FileCheck %s --implicit-check-not=__ptxopt_host_memory < %t.kernel
// CHECK: st.global.f32

struct Node {
  __device__ virtual float value(float x) const { return x; }
};
struct Applied : Node {
  float (*function)(float);
  const Node *operand;
  __device__ Applied(float (*function)(float), const Node *operand)
      : function(function), operand(operand) {}
  __device__ float value(float x) const override { return function(operand->value(x)); }
};
__device__ float twice(float x) { return 2 * x; }
__device__ float square(float x) { return x * x; }

__global__ void build(const Node **root) {
  *root = new Applied(twice, new Applied(square, new Node));
}
extern "C" __global__ void evaluate(const Node *const *root, float *out) {
  *out = (*root)->value(*out);
}

int main() {}
