// A virtual call reaches only the classes of the hierarchies that its function's source calls.
// REQUIRES: nvcc
// DEFINE: %{nvcc} = ptxopt-nvcc -arch=sm_90 -Xptxas -remarks=promote-calls %s -o %t
// DEFINE: %{check} = FileCheck %s --implicit-check-not='promoted to'
// RUN: %{nvcc} -pass=optimize -c 2>&1 | %{check}
// RUN: %{nvcc} -pass=optimize -ptx 2>&1 | %{check}
// RUN: %{nvcc} -pass=lint,optimize -c 2>&1 | %{check}
// RUN: %{nvcc} -pass=optimize -rdc=true 2>&1 | grep -v 'stays indirect' | %{check}
// RUN: %{nvcc} -pass=portable-calls 2>&1 | %{check}
// CHECK-DAG: promoted to '{{(Texture|Grid)::value[^']*', '(Texture|Grid)::value[^']*', d}}
// CHECK-DAG: promoted to '{{(Material|Lamp)::emitted[^']*', '(Material|Lamp)::emitted[^']*', d}}
struct Texture {
  __device__ virtual float value(float u) const { return u; }
};
struct Grid : Texture {
  __device__ float value(float u) const override { return u - int(u); }
};
struct Material {
  __device__ virtual float emitted(float) const { return 0; }
};
struct Lamp : Material {
  const Texture *texture;
  __device__ float emitted(float u) const override { return 2 * texture->value(u); }
};
__global__ void build(void **made) {
  made[0] = new Texture, made[1] = new Grid, made[2] = new Material, made[3] = new Lamp;
}
__global__ void shade(const Material *material, float *u) { *u = material->emitted(*u); }
int main() {}
