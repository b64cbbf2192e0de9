#!/usr/bin/env python3
"""Time ptxopt-nvcc beside nvcc.

usage: wrapper.py PTXOPT-NVCC [UNIT.cu]

The default unit sorts and reduces with Thrust, and makes an indirect call. The last rows are the
time of the passes alone on its PTX, which the noise of a whole compile can hide.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

UNIT = """
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
__device__ float halve(float x) { return x / 2; }
__device__ float twice(float x) { return x * 2; }
__device__ float (*table[])(float) = {halve, twice};
__global__ void apply(float *x) { x[threadIdx.x] = table[threadIdx.x & 1](x[threadIdx.x]); }
float total(thrust::device_vector<float> &x) {
  apply<<<1, 32>>>(x.data().get());
  thrust::sort(x.begin(), x.end());
  return thrust::reduce(x.begin(), x.end());
}
"""
PIPELINES = ["expose-fnaddr", "optimize", "lint", "portable-calls"]
RUNS = 3


def cpu_seconds(command):
    """Return the CPU time of a command and all its children."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    wrapper = sys.argv[1]
    commands = {"nvcc": ["nvcc"], "no pass": [wrapper]}
    commands |= {passes: [wrapper, "-Xptxas", f"-pass={passes}"] for passes in PIPELINES}
    times = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as directory:
        unit = Path(directory, "unit.cu")
        unit.write_text(UNIT)
        flags = ["-arch=sm_90", "-O3", *(sys.argv[2:] or [unit])]
        job = [*flags, "-c", "-o", unit.with_suffix(".o")]
        for _ in range(RUNS):
            for name, command in commands.items():
                times[name].append(cpu_seconds(command + job))
        stock = min(times["nvcc"])
        for name, seconds in times.items():
            print(f"{name:20} {min(seconds):7.3f} s {min(seconds) / stock - 1:+7.1%}")

        ptx = unit.with_suffix(".ptx")
        subprocess.run(["nvcc", *flags, "-ptx", "-o", ptx], check=True)
        ptxopt = [wrapper.removesuffix("-nvcc"), "--closed-world", ptx, "-o", "/dev/null"]
        for passes in PIPELINES[:2]:
            alone = min(cpu_seconds([*ptxopt, f"-pass={passes}"]) for _ in range(RUNS))
            print(f"{passes + ' alone':20} {alone:7.3f} s {alone / stock:+7.1%}")


if __name__ == "__main__":
    main()
