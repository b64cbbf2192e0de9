// A unit that knows no host class still checks a vtable pointer against the host program. So does
// one whose object is passed by value, which makes the load of the slot a global one.
// REQUIRES: nvcc
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{guard} = ptxopt-nvcc -arch=sm_80 -c -Xptxas -pass=guard-calls --keep %s
// RUN: %{guard} && FileCheck %s < unknown-class.ptx
// RUN: %{guard} -DBY_VALUE && FileCheck %s --check-prefix=GLOBAL < unknown-class.ptx

// CHECK: ld.const.u64 {{.*}}, [__ptxopt_guard_host_program];
// GLOBAL: ld.const.u64 {{.*}}, [__ptxopt_guard_host_vtable];
// GLOBAL: ld.global.u64

struct Model {
  __device__ virtual int value() const { return 1; }
};

#ifdef BY_VALUE
__global__ void call(Model model, int *x) {
  __shared__ long copy;
  memcpy(&copy, &model, sizeof copy);
  *x = ((Model *)&copy)->value();
}
void launch() { call<<<1, 1>>>(Model(), nullptr); }
#else
__global__ void call(const Model *model, int *x) { *x = model->value(); }
#endif
