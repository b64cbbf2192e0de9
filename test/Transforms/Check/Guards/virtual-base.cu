// The vtable pointer is checked before the offset of a virtual base is read through it.
// REQUIRES: nvcc
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: ptxopt-nvcc -arch=sm_80 -c -Xptxas -pass=guard-calls --keep %s
// RUN: FileCheck %s < virtual-base.ptx
// RUN: %python %S/Inputs/strings.py virtual-base.ptx | grep "host's vtable of class 'Part'"

// CHECK-LABEL: .entry call(
// CHECK:       ld.const.u64 {{.*}}, [__ptxopt_guard_host_vtable];
// CHECK:       ld.{{.*}}+-{{[0-9]+}}];

struct Model {
  int field;
  __device__ virtual int value() const { return 1; }
};
struct Part : virtual Model {};
Part *made = new Part;

extern "C" __global__ void call(const Part *part, int *x) { *x = part->value(); }
