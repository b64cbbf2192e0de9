// What optimize makes of nvcc's own output.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -lineinfo -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world --remarks %t.ptx -o %t.closed 2> %t.remarks
// RUN: FileCheck %s --check-prefix=WHY < %t.remarks
// RUN: FileCheck %s --implicit-check-not=.func --implicit-check-not=.local \
// RUN:   --implicit-check-not=call < %t.closed
//
// In an open world the indirect call stays as the last resort.
// RUN: %ptxopt -pass=optimize --emit=cubin %t.ptx -o %t.cubin
// RUN: %ptxopt -pass=optimize %t.ptx | grep callprototype
//
// Exposed functions keep their bodies and addresses, whichever pass comes first.
// RUN: %ptxopt -pass=optimize,expose-fnaddr --closed-world %t.ptx | grep '_ZTV6Circle.* = .*_ZNK'
// RUN: %ptxopt -pass=expose-fnaddr,optimize --closed-world %t.ptx | grep '_ZTV6Circle.* = .*_ZNK'
//
// A module with no indirect call is left as it is.
// RUN: %ptxopt -pass=optimize --closed-world %t.closed -o %t.again
// RUN: %ptxopt %t.closed | diff - %t.again
//
// RUN: nvcc -arch=sm_90 -G -ptx %s -o %t.debug
// RUN: %ptxopt -pass=optimize %t.debug -o %t.kept 2>&1 | FileCheck %s --check-prefix=DEBUG
// DEBUG: warning: optimize leaves code that was compiled with -G as it is

#include <new>

struct Total {
  float area, edge;
};
struct Shape {
  float size;
  __device__ virtual float area() const = 0;
  __device__ virtual void addEdge(Total &total) const = 0;
};
struct Circle : Shape {
  __device__ float area() const override { return 3 * size * size; }
  __device__ void addEdge(Total &total) const override { total.edge += 6 * size; }
};
struct Square : Shape {
  __device__ float area() const override { return size * size; }
  __device__ void addEdge(Total &total) const override { total.edge += 4 * size; }
};

// CHECK: _ZTV6Circle[4] = {0, 0, {{[0-9]+}}, {{[0-9]+}}};
__global__ void build(void *circle, void *square) {
  new (circle) Circle;
  new (square) Square;
}

// CHECK: .entry _Z7measure
// CHECK: ld.const.u32 {{.*}}, [__ptxopt_address_points];
__global__ void measure(const Shape *const *shapes, Total *out) {
  const Shape *shape = shapes[threadIdx.x];
  Total total{};
  // WHY: programs.cu:[[@LINE+1]]:{{.*}} promoted to {{.*}}Circle::area{{.*}} on the vtable pointer
  total.area += shape->area();
  // WHY: 'Circle::addEdge(Total&) const' inlined into 'measure(
  // WHY: this dispatch also decides 1 later on the same pointer
  // WHY: kernel 'measure({{.*}}': registers {{[0-9]+ -> [0-9]+}}, stack bytes {{.*}} -> 0, code
  shape->addEdge(total);
  out[threadIdx.x] = total;
}
