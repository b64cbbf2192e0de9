#!/usr/bin/env python3
"""Rewrites a library, and says how the CPU time splits between ptxopt and NVIDIA's tools.

usage: rewrite.py [LIBRARY]
"""

import os
import subprocess
import sys
import time
from pathlib import Path


def main():
    library = sys.argv[1] if sys.argv[1:] else "/usr/local/cuda/lib64/libcurand.so"
    command = ["ptxopt", "-pass=expose-fnaddr", "--stale=keep", library, "-o", os.devnull]
    start = time.perf_counter()
    with subprocess.Popen(command) as process:
        # Until it is reaped, a process shows its own time apart from its children's.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    wall = time.perf_counter() - start
    user, system, *children = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    own, tools = user + system, sum(children)
    print(f"{wall:.1f} s; CPU: ptxopt {own:.1f} s, ptxas and nvlink {tools:.1f} s", end="")
    print(f" ({tools / (own + tools):.0%})")
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
