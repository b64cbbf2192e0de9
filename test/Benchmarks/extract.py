#!/usr/bin/env python3
"""Times the extraction of a library's PTX beside cuobjdump, and compares the text.

usage: extract.py [LIBRARY]
"""

import hashlib
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

RUNS = 5


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def extract(command):
    """Returns the wall time, the CPU time and the digests of the files."""
    with tempfile.TemporaryDirectory() as directory:
        cpu, start = cpu_seconds(), time.perf_counter()
        subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        wall, cpu = time.perf_counter() - start, cpu_seconds() - cpu
        files = Path(directory).iterdir()
        return wall, cpu, Counter(hashlib.sha256(f.read_bytes()).digest() for f in files)


def main():
    library = Path(sys.argv[1] if sys.argv[1:] else "/usr/local/cuda/lib64/libcusparse.so")
    commands = {
        "cuobjdump": ["cuobjdump", "-xptx", "all", library.resolve()],
        "ptxopt-objdump": ["ptxopt-objdump", "--extract-ptx=.", library.resolve()],
    }
    rounds = [[extract(command) for command in commands.values()] for _ in range(RUNS)]
    results = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        walls, cpus, files = zip(*runs, strict=True)
        wall, cpu = statistics.median(walls), statistics.median(cpus)
        print(f"{name:15} {wall:6.2f} s, {cpu:6.2f} s of CPU, {files[0].total()} files")
        results.append((wall, files[0]))
    (their_time, theirs), (our_time, ours) = results
    missing = (theirs - ours).total()
    print(f"{their_time / our_time:.1f} times as fast; {missing} of cuobjdump's files differ")
    return missing != 0


if __name__ == "__main__":
    sys.exit(main())
