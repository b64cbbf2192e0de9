#!/usr/bin/env python3
"""Builds random programs under each combination of passes, and compares them with the host's run.

Programs with consecutive seeds share an executable, whose number decides its passes and flags.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import generate

HERE = Path(__file__).resolve().parent
PASSES = ["portable-calls", "optimize", "expose-fnaddr", "guard-calls"]
BUNDLE_SIZE = 16


class Failure(Exception):
    pass


class Bundle:
    def __init__(self, number, seeds, options):
        self.number, self.seeds, self.options = number, seeds, options
        self.folder = options.folder.resolve() / str(number)
        self.random = random = Random(number)
        # The first is portable-calls alone, and the sixteenth stock nvcc.
        self.passes = [name for bit, name in enumerate(PASSES) if (number + 1) >> bit & 1]
        self.passes += ["lint"] * (random.random() < 0.15)
        random.shuffle(self.passes)
        if options.passes is not None:
            self.passes = options.passes.split(",") if options.passes else []
        self.is_relocatable = random.random() < 0.25
        self.reach = "device" if self.is_relocatable else "unit"
        if "portable-calls" in self.passes:
            self.reach = "host"

    def unit_flags(self):
        choice = self.random.choice
        flags = [choice(["-std=c++17", "-std=c++20"]), choice(["-O0", "-O1", "-O2"])]
        flags += choice([[], [], ["-lineinfo"], ["--use_fast_math"], ["-fmad=false"]])
        flags += choice([[], [], ["-Xcompiler", "-fno-rtti"], ["-Xcompiler", "-fPIC"]])
        # A device link has one constant bank, and wants one limit on registers.
        words = 64 if self.is_relocatable else choice([64, 64, self.options.constants // 4])
        flags.append(f"-DBALLAST={words}")
        # Without a pass, nvlink may leave null in a __constant__ pointer to an inline function.
        if self.is_relocatable and set(self.passes) <= {"lint"}:
            flags.append("-DTABLE_SPACE=__device__")
        if not self.is_relocatable:
            flags += choice([[], [], [], ["-maxrregcount=48"], ["-Xptxas", "-O1"]])
        passes = [name for name in self.passes if name != "optimize" or choice([1, 1, 1, 0])]
        return flags + (["-Xptxas", "-pass=" + ",".join(passes)] if passes else [])

    def command(self, *words):
        with open(self.folder / "build.sh", "a") as script:
            print(shlex.join(words), file=script)
        result = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        if result.returncode:
            raise Failure(f"{shlex.join(words)}\n{result.stderr[-2000:]}")

    def build(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        generate.write(self.seeds, self.reach, self.folder)
        units = [f"unit{number}" for number in range(generate.UNITS)]
        oracle = ["c++", "-std=c++17", "-w", f"-I{HERE}", "-DORACLE", "-DBALLAST=64", "-xc++"]
        self.command(*oracle, *(f"{unit}.cu" for unit in units), "-o", "oracle")
        nvcc = ["ptxopt-nvcc", f"-arch={self.options.arch}", "-w", f"-I{HERE}"]
        nvcc += ["-rdc=true"] * self.is_relocatable + shlex.split(self.options.flags)
        for unit in units:
            self.command(*nvcc, *self.unit_flags(), "-c", f"{unit}.cu")
        nvcc += ["-cudart", "shared"] * bool(self.options.runner)
        self.command(*nvcc, *(f"{unit}.o" for unit in units), "-o", "prog")

    def results(self, *command):
        """What each program gives. After an error, a new process goes on with the next."""
        results = {}
        while rest := [seed for seed in self.seeds if seed not in results]:
            words = ["timeout", str(self.options.timeout), *command, *map(str, rest)]
            run = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
            found = re.findall(r"^program (\d+): (\w+)$", run.stdout, re.MULTILINE)
            results |= {int(seed): result for seed, result in found}
            if len(found) < len(rest) and not (found and found[-1][1].startswith("cudaError")):
                results[rest[len(found)]] = f"exit status {run.returncode}"
            if run.returncode:
                said = re.sub(r"^program .*\n", "", run.stdout, flags=re.MULTILINE) + run.stderr
                results[max(results)] += " " + said.strip()[:600]
        return results

    def check(self):
        """Returns how many programs agree with the host."""
        try:
            self.build()
            wanted = self.results("./oracle")
            got = self.results(*shlex.split(self.options.runner), "./prog")
            wrong = [
                f"program {seed} gives {got[seed]}, and the host {wanted[seed]}"
                for seed in self.seeds
                if got[seed] != wanted[seed] or not re.fullmatch("[0-9a-f]{8}", wanted[seed])
            ]
            count = len(self.seeds) - len(wrong)
        except Failure as failure:
            wrong, count = [str(failure)], 0
        kind = ",".join(self.passes or ["no pass"]) + " -rdc" * self.is_relocatable
        print(
            f"{self.folder}: {kind}: {count} of {len(self.seeds)}", *wrong, sep="\n  ", flush=True
        )
        if not wrong and not self.options.keep:
            shutil.rmtree(self.folder)
        return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="how many programs")
    parser.add_argument("--passes", help="use these for all, as in portable-calls,optimize")
    parser.add_argument("--flags", default="", help="more options for nvcc, as in --flags=-G")
    parser.add_argument("--constants", type=int, default=32768, help="bytes in some units")
    parser.add_argument("--runner", default="", help="runs the programs, as ptxopt-run does")
    parser.add_argument("--arch", default=os.environ.get("ARCH", "sm_90"))
    parser.add_argument("--folder", type=Path, default=Path("bundles"))
    parser.add_argument("--keep", action="store_true", help="also keep the builds that agree")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--timeout", type=int, default=120, help="seconds for each executable")
    options = parser.parse_args()

    seeds = {}
    for seed in range(options.first, options.first + options.count):
        seeds.setdefault(seed // BUNDLE_SIZE, []).append(seed)
    bundles = [Bundle(number, own, options) for number, own in seeds.items()]
    with ThreadPoolExecutor(options.jobs) as pool:
        count = sum(pool.map(Bundle.check, bundles))
    print(f"{count} of {options.count} programs agree with the host")
    return count != options.count


if __name__ == "__main__":
    sys.exit(main())
