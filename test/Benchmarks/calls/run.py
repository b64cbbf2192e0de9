#!/usr/bin/env python3
"""Build each benchmark in several ways, time the builds side by side, and print a table.

Each program prints its name, its median kernel time and a checksum. The table is in
milliseconds, and its last rows are geometric means of the speed-up over stock nvcc.
The exit status is 1 if a build or a run fails, or if checksums disagree.
"""

import argparse
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORE = ["interp", "ode", "particles", "shapes", "stencil"]
STOCK = {
    "stock": ["nvcc"],
    "-rdc": ["nvcc", "-rdc=true"],
    "-dlto": ["nvcc", "-dlto"],
    "by hand": ["nvcc", "-DBY_HAND"],
}


def parse_arguments():
    others = sorted({path.stem for path in HERE.glob("*.cu")} - set(CORE))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=CORE + others, help="benchmarks (default: all)")
    parser.add_argument("--arch", help="as in sm_90 (default: that of the first GPU)")
    parser.add_argument(
        "--pass",
        dest="pipelines",
        action="append",
        metavar="PIPELINE",
        help="a column for this pipeline; may be repeated (default: optimize)",
    )
    parser.add_argument(
        "--build",
        action="append",
        default=[],
        metavar="TITLE=COMMAND",
        help="a column for any other compiler command; may be repeated",
    )
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        choices=["rdc", "dlto", "optimize"],
        help="leave out a column",
    )
    parser.add_argument(
        "--rounds", type=int, default=3, help="take the median of this many runs (default: 3)"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the programs here")
    parser.add_argument("--build-only", action="store_true", help="needs no GPU, given --arch")
    return parser.parse_args()


def choose_builds(arguments):
    builds = dict(STOCK)
    for pipeline in arguments.pipelines or ["optimize"]:
        builds[pipeline] = ["ptxopt-nvcc", "-Xptxas", f"-pass={pipeline}"]
    for title, _, command in (build.partition("=") for build in arguments.build):
        builds[title] = shlex.split(command)
    return {t: command for t, command in builds.items() if t.lstrip("-") not in arguments.skip}


def query_gpu(field):
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader", "--id=0"]
    try:
        return subprocess.check_output(command, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        sys.exit("no GPU found; --arch=sm_90 --build-only needs none")


def execute(command, timeout):
    """Return what the command printed, or else report why it failed and return None."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
        if done.returncode == 0:
            return done.stdout
        reason = f"status {done.returncode}\n{done.stdout}{done.stderr}"
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    print(f"{shlex.join(map(str, command))}: {reason}", file=sys.stderr)
    return None


def build_all(names, builds, arch, folder):
    """Return the program for each benchmark and column, or None where the build failed."""

    def build(name, number, command):
        program = folder / f"{name}.{number}"
        flags = ["-O3", "-std=c++17", f"-arch={arch}", HERE / f"{name}.cu", "-o", program]
        return None if execute(command + flags, timeout=600) is None else program

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = {
            name: [pool.submit(build, name, *column) for column in enumerate(builds.values())]
            for name in names
        }
    return {name: [job.result() for job in row] for name, row in jobs.items()}


def time_row(programs):
    """Return each program's milliseconds, or a word for what went wrong. The first is stock."""
    cells, expected = [], None
    for program in programs:
        output = program and execute([program], timeout=10)
        if not output:
            cells.append("failed")
            continue
        milliseconds, checksum = map(float, output.split()[1:])
        expected = checksum if expected is None else expected
        cells.append(milliseconds if math.isclose(checksum, expected, rel_tol=1e-4) else "WRONG")
    return cells


def time_rounds(programs, rounds):
    """The builds take turns, so that a drift of the GPU's clock affects them alike."""

    def summary(cells):
        failures = [cell for cell in cells if isinstance(cell, str)]
        return failures[0] if failures else statistics.median(cells)

    rows = [time_row(programs) for _ in range(rounds)]
    return [summary(cells) for cells in zip(*rows, strict=True)]


def print_row(title, cells, digits=3):
    texts = [cell if isinstance(cell, str) else f"{cell:.{digits}f}" for cell in cells]
    print(f"| {title} | {' | '.join(texts)} |", flush=True)


def print_means(title, rows):
    def mean(column):
        if any(isinstance(row[i], str) for row in rows for i in (0, column)):
            return "-"
        return statistics.geometric_mean(row[0] / row[column] for row in rows)

    print_row(title, map(mean, range(len(rows[0]))), digits=2)


def main():
    arguments = parse_arguments()
    builds = choose_builds(arguments)
    arch = arguments.arch or "sm_" + query_gpu("compute_cap").replace(".", "")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        programs = build_all(arguments.names, builds, arch, folder)
        if arguments.build_only:
            return not all(all(row) for row in programs.values())

        print(f"Median kernel time in ms on {query_gpu('name')}:\n")
        print_row("", builds)
        print("|---|" + "---:|" * len(builds))
        rows = {}
        for name, row in programs.items():
            rows[name] = time_rounds(row, arguments.rounds)
            print_row(name, rows[name])
    if set(CORE) < set(rows):
        print_means("speed-up, first five", [rows[name] for name in CORE])
    print_means("speed-up, all", list(rows.values()))
    return any(isinstance(cell, str) for row in rows.values() for cell in row)


if __name__ == "__main__":
    sys.exit(main())
