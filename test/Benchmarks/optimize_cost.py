#!/usr/bin/env python3
"""Time -pass=optimize beside ptxas, and show how its cost grows.

usage: optimize_cost.py PTXOPT [MODULE.ptx...]

Each module is optimized in an open and in a closed world, and both results must assemble with
`ptxas -c`. The passes' time is ptxopt's less that of a run with no pass. With no module,
generated ones of two sizes show the growth: a ratio near 1 is linear, and one near 8 is quadratic.
"""

import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from front_end import HEADER, measure

WORLDS = {"open": [], "closed": ["--closed-world"]}
SIGNATURE = "(.param .b32 y) {}(.param .b64 x)"
REGISTERS = ".reg .b64 o; .reg .b32 r, s; .reg .pred p;"


def call(callee):
    prototype = ", type" if callee == "f" else ""
    return (
        "{ .param .b64 a; .param .b32 b; type: .callprototype (.param .b32 _) _ (.param .b64 _);"
        f" st.param.b64 [a], o; call (b), {callee}, (a){prototype};"
        " ld.param.b32 r, [b]; add.u32 s, s, r; }\n"
    )


def virtual_call():
    return "{ .reg .b64 v, f; ld.u64 v, [o]; ld.u64 f, [v];\n" + call("f") + "}"


def function(name, body):
    head = f".func {SIGNATURE.format(name)} {{ {REGISTERS} ld.param.u64 o, [x]; ld.u32 s, [o+8];"
    return f"{head}\n{body}st.param.b32 [y], s; ret; }}\n"


def kernel(name, body):
    head = f".entry {name}(.param .b64 x) {{ {REGISTERS} ld.param.u64 o, [x]; mov.u32 s, %tid.x;"
    return f"{head}\n{body}st.u32 [o+8], s; ret; }}\n"


def classes(count):
    return "".join(
        function(f"m{i}", f"mul.lo.u32 s, s, {i + 3};\n")
        + f".global .u64 _ZTV1C{i}[3] = {{0, 0, m{i}}};\n"
        for i in range(count)
    )


def many_kernels(count):
    return classes(3) + "".join(kernel(f"k{i}", virtual_call() * 2) for i in range(count))


def many_calls_on_one_object(count):
    return classes(3) + kernel("k", virtual_call() * count)


def many_calls_on_a_list(count):
    return classes(3) + kernel("k", ("ld.u64 o, [o+16];\n" + virtual_call()) * count)


def many_loops(count):
    loops = (f"L{i}: {virtual_call()} setp.lt.u32 p, s, {i}; @p bra L{i};\n" for i in range(count))
    return classes(3) + kernel("k", "".join(loops))


def many_classes(count):
    return classes(count) + kernel("k", virtual_call() * 2)


def many_classes_and_calls(count):
    return classes(count) + "".join(kernel(f"k{i}", virtual_call()) for i in range(count))


def deep_calls(count):
    chain = "".join(function(f"g{i + 1}", call(f"g{i}")) for i in range(count))
    return classes(3) + function("g0", virtual_call()) + chain + kernel("k", call(f"g{count}"))


SHAPES = [
    many_kernels,
    many_calls_on_one_object,
    many_calls_on_a_list,
    many_loops,
    many_classes,
    many_classes_and_calls,
    deep_calls,
]


def time_passes(ptxopt, module, flags, output, runs):
    plain = measure([ptxopt, module, "-o", output], runs=runs)[0]
    whole = measure([ptxopt, "-pass=optimize", *flags, module, "-o", output], runs=runs)[0]
    return max(whole - plain, 0.001)


def show_growth(ptxopt, scratch):
    small, large = 500, 4000
    print(f"| Module | World | {small} | {large} | Ratio for each item |\n|---|---|---:|---:|---:|")
    for shape in SHAPES:
        for world, flags in WORLDS.items():
            seconds = []
            for count in (small, large):
                (scratch / "in.ptx").write_text(HEADER + shape(count))
                seconds.append(time_passes(ptxopt, scratch / "in.ptx", flags, os.devnull, runs=1))
            ratio = seconds[1] / seconds[0] * small / large
            print(f"| {shape.__name__.replace('_', ' ')} | {world} ", end="")
            print(f"| {seconds[0]:.2f} s | {seconds[1]:.2f} s | {ratio:.1f} |", flush=True)


def compare(ptxopt, module, output):
    """Return the seconds of ptxas on the input, and of the passes and ptxas in each world."""
    target = re.search(rb"\.target\s+(sm_\w+)", module.read_bytes())[1].decode()

    def assemble(path):
        return measure(["ptxas", "-c", f"-arch={target}", path, "-o", os.devnull], runs=1)[0]

    row = [assemble(module)]
    for flags in WORLDS.values():
        row += [time_passes(ptxopt, module, flags, output, runs=2), assemble(output)]
    return row


def print_row(name, row):
    shares = (f"{row[i]:.2f} ({row[i] / row[0]:.1%}) | {row[i + 1]:.1f}" for i in (1, 3))
    print(f"| {name} | {row[0]:.1f} | {' | '.join(shares)} |", flush=True)


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    ptxopt, modules = sys.argv[1], list(map(Path, sys.argv[2:]))
    with tempfile.TemporaryDirectory() as folder:
        if not modules:
            return show_growth(ptxopt, Path(folder))
        print("| CPU seconds | ptxas | passes, open | then ptxas | passes, closed | then ptxas |")
        print("|---|---:|---:|---:|---:|---:|")
        outputs = [Path(folder, f"{number}.ptx") for number in range(len(modules))]
        rows = []
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = pool.map(compare, [ptxopt] * len(modules), modules, outputs)
            for module, row in zip(modules, results, strict=True):
                print_row(module.name, row)
                rows.append(row)
        print_row("all", [sum(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
