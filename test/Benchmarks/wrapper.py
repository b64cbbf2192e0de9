#!/usr/bin/env python3
"""Time ptxopt-nvcc beside nvcc.

usage: wrapper.py PTXOPT-NVCC [UNIT.cu]

The default units sort and reduce with Thrust. One has no pointer, one calls through a table on the
device, and one calls an object that the host builds. The last rows for each are the time of the
passes alone on its PTX, which the noise of a whole compile can hide.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

THRUST = """
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
%s
float total(thrust::device_vector<float> &x) {
  apply<<<1, 32>>>(x.data().get());
  thrust::sort(x.begin(), x.end());
  return thrust::reduce(x.begin(), x.end());
}
"""
UNITS = {
    "no pointer": """
static __device__ float halve(float x) { return x / 2; }
__global__ void apply(float *x) { x[threadIdx.x] = halve(x[threadIdx.x]); }
""",
    "a table": """
__device__ float halve(float x) { return x / 2; }
__device__ float twice(float x) { return x * 2; }
__device__ float (*table[])(float) = {halve, twice};
__global__ void apply(float *x) { x[threadIdx.x] = table[threadIdx.x & 1](x[threadIdx.x]); }
""",
    "a host object": """
struct Law { __host__ __device__ virtual float at(float x) const { return x / 2; } };
__managed__ Law *law;
void build(void *place) { law = new (place) Law; }
__global__ void apply(float *x) { x[threadIdx.x] = law->at(x[threadIdx.x]); }
""",
}
PIPELINES = ["expose-fnaddr", "optimize", "lint", "guard-calls", "portable-calls"]
RUNS = 3


def cpu_seconds(command):
    """Return the CPU time of a command and all its children."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(wrapper, source, directory):
    commands = {"nvcc": ["nvcc"]}
    commands |= {passes: [wrapper, "-Xptxas", f"-pass={passes}"] for passes in PIPELINES}
    times = {name: [] for name in commands}
    flags = ["-arch=sm_90", "-O3", source]
    for _ in range(RUNS):
        for name, command in commands.items():
            times[name].append(cpu_seconds([*command, *flags, "-c", "-o", directory / "unit.o"]))
    stock = min(times["nvcc"])
    for name, seconds in times.items():
        print(f"{name:20} {min(seconds):7.3f} s {min(seconds) / stock - 1:+7.1%}")

    ptx = directory / "unit.ptx"
    subprocess.run(["nvcc", *flags, "-ptx", "-o", ptx], check=True)
    ptxopt = [wrapper.removesuffix("-nvcc"), "--closed-world", ptx, "-o", "/dev/null"]
    for passes in PIPELINES[:2]:
        alone = min(cpu_seconds([*ptxopt, f"-pass={passes}"]) for _ in range(RUNS))
        print(f"{passes + ' alone':20} {alone:7.3f} s {alone / stock:+7.1%}", flush=True)


def main():
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if sys.argv[2:]:
            return compare(sys.argv[1], sys.argv[2], directory)
        for title, text in UNITS.items():
            print(f"== {title}")
            (directory / "unit.cu").write_text(THRUST % text)
            compare(sys.argv[1], directory / "unit.cu", directory)


if __name__ == "__main__":
    main()
