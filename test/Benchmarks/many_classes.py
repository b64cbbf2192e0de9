#!/usr/bin/env python3
"""Prints a program with N classes whose virtual functions call each other, to measure a build."""

import argparse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("count", type=int, metavar="N")
parser.add_argument("--kernels", type=int, default=4, help="how many kernels use the classes")
options = parser.parse_args()

print("""#include <new>
#define BOTH __host__ __device__
struct Base {
  float k = 1;
  BOTH virtual float f(float) const = 0;
  BOTH virtual float g(float) const = 0;
};""")
for i in range(options.count):
    print(f"""struct Class{i} : Base {{
  BOTH float f(float x) const override {{ return sinf(x * {i + 1}) + k; }}
  BOTH float g(float x) const override {{ return x > {i} ? f(x) : expf(x - k * {i}); }}
}};""")
print("BOTH Base *make(void *place, int kind) {\n  switch (kind) {")
for i in range(options.count):
    print(f"  case {i}: return new (place) Class{i};")
print("""  }
  return nullptr;
}
__global__ void build(Base **all, char *pool) {
  all[threadIdx.x] = make(pool + 16 * threadIdx.x, threadIdx.x);
}""")
for kernel in range(options.kernels):
    print(f"""__global__ void use{kernel}(Base **all, float *out, int n) {{
  float x = {kernel};
  for (int i = 0; i < n; ++i) x = all[i]->g(all[n - i]->f(x));
  *out = x;
}}""")
print("""int main(int kind, char **) {
  alignas(8) char place[16];
  return make(place, kind)->f(1) > 2;
}""")
