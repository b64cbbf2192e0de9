#!/usr/bin/env python3
"""Time ptxopt's parse, verify and print beside ptxas's parsing alone.

usage: front_end.py PTXOPT [MODULE.ptx...]

ptxas stops after parsing because its copy of each module ends in a syntax error.
Generated modules then show how the cost grows with one function or one initializer.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"


def measure(command, status=0, runs=5):
    """Return the least CPU seconds and the peak megabytes of several runs."""
    seconds, megabytes = [], []
    for _ in range(runs):
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, ended, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(ended) != status:
            sys.exit(f"{command[0]} ended with status {os.waitstatus_to_exitcode(ended)}")
        seconds.append(usage.ru_utime + usage.ru_stime)
        megabytes.append(usage.ru_maxrss * 1024 / 1e6)
    return min(seconds), max(megabytes)


def write_function(file, count):
    file.write(f"{HEADER}.entry k()\n{{\n\t.reg .pred %p;\n\t.reg .b32 %r<{count + 1}>;\n")
    for i in range(count):
        file.write(f"\tmad.lo.s32 \t%r{i + 1}, %r{i}, %r{i // 2}, {i};\n")
        if i % 16 == 0:
            file.write(f"\t@%p bra \t$L__BB0_{i};\n$L__BB0_{i}:\n")
    file.write("\tret;\n}\n")


def write_initializer(file, count):
    file.write(f"{HEADER}.global .b8 table[] = {{0")
    for i in range(8 * count):
        file.write(f", {i * i % 251}")
    file.write("};\n")


def report(name, ptxopt, module, scratch):
    size = module.stat().st_size / 1e6
    seconds, peak = measure([ptxopt, module, "-o", scratch / "out.ptx"])
    print(f"{name}: {size:.1f} MB in {seconds:.3f} s ({size / seconds:.0f} MB/s), ", end="")
    print(f"peak {peak:.0f} MB ({peak / size:.1f} times the input)")
    return seconds


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    ptxopt = sys.argv[1]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        module = scratch / "in.ptx"

        module.write_text(HEADER)
        start = time.perf_counter()
        measure([ptxopt, module, "-o", os.devnull], runs=100)
        print(f"start-up: {(time.perf_counter() - start) * 10:.1f} ms")

        for write in (write_function, write_initializer):
            for count in (250_000, 2_500_000):
                with module.open("w") as file:
                    write(file, count)
                report(write.__name__.replace("write_", "one "), ptxopt, module, scratch)

        for path in map(Path, sys.argv[2:]):
            seconds = report(path.name, ptxopt, path, scratch)
            with path.open("rb") as file:
                target = re.search(rb"\.target\s+(sm_\w+)", file.read(1 << 16))[1].decode()
            with module.open("wb") as file:
                subprocess.run(["cat", path, "-"], input=b"\n!\n", stdout=file, check=True)
            theirs, peak = measure(["ptxas", f"-arch={target}", module], status=255, runs=3)
            print(f"  ptxas: {theirs:.3f} s, peak {peak:.0f} MB; ratio {seconds / theirs:.2f}")


if __name__ == "__main__":
    main()
