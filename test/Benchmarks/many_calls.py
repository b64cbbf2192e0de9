#!/usr/bin/env python3
"""Prints a program whose kernel makes N virtual calls of a few classes, to measure a build."""

import argparse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("count", type=int, metavar="N")
parser.add_argument("--classes", type=int, default=12)
parser.add_argument("--size", type=int, default=24, help="how many steps each target takes")
parser.add_argument("--in-functions", action="store_true", help="four calls in each function")
parser.add_argument("--recursive", action="store_true", help="the last class wraps the first")
parser.add_argument("--uniform", action="store_true", help="a block's threads call one object")
options = parser.parse_args()

print(f"""#include <cstdio>
struct Base {{
  __device__ virtual unsigned mix(unsigned) const = 0;
}};
template <unsigned factor> struct Mixer : Base {{
  __device__ unsigned mix(unsigned x) const override {{
#pragma unroll
    for (int i = 0; i < {options.size}; ++i) x = (x ^ x >> 13) * factor;
    return x;
  }}
}};
struct Wrapper : Base {{
  const Base *inner;
  __device__ explicit Wrapper(const Base *inner) : inner(inner) {{}}
  __device__ unsigned mix(unsigned x) const override {{ return inner->mix(x + 1) ^ x; }}
}};
__global__ void build(Base **all) {{""")
for i in range(options.classes):
    is_wrapper = options.recursive and i == options.classes - 1
    print(f"  all[{i}] = new {'Wrapper(all[0])' if is_wrapper else f'Mixer<{2 * i + 3}>'};")
print("}")
inlining = "__noinline__" if options.in_functions else "__forceinline__"
groups = range(0, options.count, 4)
for first in groups:
    print(f"__device__ {inlining} unsigned from{first}(Base **all, unsigned x) {{")
    for i in range(first, first + 4):
        choice = f"(blockIdx.x + {i})" if options.uniform else "x"
        print(f"  x += all[{choice} % {options.classes}]->mix(x + {i});")
    print("  return x;\n}")
print("__global__ void use(Base **all, unsigned x) {")
for first in groups:
    print(f"  x = from{first}(all, x);")
print(f"""  printf("%u\\n", x);
}}
int main() {{
  Base **all;
  cudaMalloc(&all, {options.classes} * sizeof *all);
  build<<<1, 1>>>(all);
  use<<<1, 1>>>(all, 1);
  return cudaDeviceSynchronize();
}}""")
