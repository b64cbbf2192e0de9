"""usage: compare.py [--record] RESULTS

Runs each form of forms.py on random operands, through the CUDA driver. It compares what they give
with the file RESULTS, or with --record writes that file. For an exact form the file has a checksum
of all results, and for an approximate one a sample of them.
"""

import ctypes
import math
import random
import re
import struct
import sys
import zlib
from array import array

from forms import APPROXIMATE, EXACT, expand

CASES, SAMPLE, FORMS_PER_KERNEL = 2048, 24, 32
# Bits of exponent and of fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
OTHER_WIDTHS = {
    "pred": 1,
    "count": 32,
    "byte": 32,
    "lane": 32,
    "angle": 32,
    "e4m3x2": 16,
    "e5m2x2": 16,
}
OPERAND = r"\[?(\w+):([\w-]+)\]?"


def width(kind):
    if kind in OTHER_WIDTHS:
        return OTHER_WIDTHS[kind]
    return 32 if kind.endswith("x2") else int(re.search(r"\d+", kind)[0])


def random_float(rng, kind):
    exponent_bits, fraction_bits = FLOATS[kind]
    top = 2**exponent_bits - 1
    exponent = rng.choice(
        [
            0,
            1,
            top - 1,
            top,
            rng.randrange(top),
            top // 2 + rng.randrange(-3, 66),
            top // 2 - rng.randrange(28),
        ]
        + [top // 2 + rng.randrange(-2, 3)] * 4
    )
    fraction = rng.choice(
        [0, 1, -1]
        + [rng.getrandbits(52) << rng.randrange(fraction_bits)] * 3
        + [rng.getrandbits(52)] * 3
    )
    return (
        rng.getrandbits(1) << exponent_bits | exponent & top
    ) << fraction_bits | fraction % 2**fraction_bits


def random_value(rng, kind):
    if kind in FLOATS:
        return random_float(rng, kind)
    if kind[:-2] in FLOATS:
        return random_float(rng, kind[:-2]) << 16 | random_float(rng, kind[:-2])
    if kind.startswith("nonzero-"):
        return random_value(rng, kind.removeprefix("nonzero-")) or 7
    if kind == "angle":
        return struct.unpack("I", struct.pack("f", rng.uniform(-3, 3)))[0]
    if kind in ("count", "byte", "lane"):
        largest = {"count": 2**32, "byte": 256, "lane": 32}[kind]
        return rng.choice([rng.randrange(34), rng.randrange(70), rng.getrandbits(32)]) % largest
    bits = width(kind)
    power = 1 << rng.randrange(bits)
    edge = rng.choice([0, power, -power, 1 << bits - 1]) + rng.randrange(-1, 2)
    return rng.choice([edge, edge, rng.getrandbits(bits), rng.getrandbits(bits) % power]) % 2**bits


def column(name, kind):
    rng = random.Random(f"{name}:{kind}")
    values = [random_value(rng, kind) for _ in range(CASES)]
    # Two warps in which all lanes agree.
    values[-64:] = [values[0] | 1] * 32 + [0 if "nonzero" not in kind else 1] * 32
    return values


def translate(form, number, columns):
    """PTX that runs a form, and stores two words."""
    before, after = [], []
    space = "shared" if ".shared" in form else "global"
    cell = "%cell" if space == "shared" else f"%out+{number * CASES * 16 + 8}"

    def operand(match):
        name, kind = match.groups()
        bits = max(width(kind), 16) if kind != "pred" else 1
        register, result = f"%{name}_{bits}", f"[%out+{number * CASES * 16 + 8 * (name != 'd')}]"
        if name in "abcem":
            key = ("c" if name == "m" else name, kind)
            source = f"[%in+{columns.setdefault(key, len(columns)) * CASES * 8}]"
            if kind == "pred":
                before.append(f"ld.global.b32 %t, {source}; setp.ne.b32 {register}, %t, 0;")
            else:
                before.append(f"ld.global.b{bits} {register}, {source};")
        if name == "m":
            before.append(f"st.{space}.b{bits} [{cell}], {register};")
            after.append(f"ld.{space}.b{bits} {register}, [{cell}];")
        if name in ("d", "d2", "m"):
            after.append(
                f"selp.b32 %t, 1, 0, {register}; st.global.b32 {result}, %t;"
                if kind == "pred"
                else f"st.global.b{width(kind)} {result}, {register};"
            )
        return f"[{cell}]" if name == "m" else register

    instruction = re.sub(OPERAND, operand, form)
    return "\n".join([*before, instruction + ";", *after])


def make_module(forms, columns):
    registers = "".join(
        f".reg .{kind} "
        + ", ".join(f"%{name}_{bits}" for name in "a b c e m d d2 _".split())
        + ";\n"
        for bits, kind in [(1, "pred"), (16, "b16"), (32, "b32"), (64, "b64")]
    )
    text = ".version 8.1\n.target sm_90\n.address_size 64\n.shared .b64 cells[64];\n"
    for first in range(0, len(forms), FORMS_PER_KERNEL):
        group = list(enumerate(forms))[first : first + FORMS_PER_KERNEL]
        body = "\n".join(translate(form, number, columns) for number, form in group)
        text += f""".entry from{first}(.param .u64 in, .param .u64 out) {{
{registers}.reg .b32 %t, %block, %cell; .reg .b64 %in, %out;
ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
mov.u32 %t, %tid.x; mov.u32 %cell, cells; mad.lo.u32 %cell, %t, 8, %cell;
mov.u32 %block, %ctaid.x; mad.lo.u32 %t, %block, 64, %t;
mad.wide.u32 %in, %t, 8, %in; mad.wide.u32 %out, %t, 16, %out;
{body}
}}
"""
    return text


def run(forms):
    """Two words for each case of each form."""
    columns = {}
    text = make_module(forms, columns)
    operands = array("Q", [value for key in columns for value in column(*key)]).tobytes()
    results = ctypes.create_string_buffer(len(forms) * CASES * 16)
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        if status := getattr(driver, name)(*arguments):
            sys.exit(f"{name} failed with {status}")

    context, module, kernel, source, target = (ctypes.c_void_p() for _ in range(5))
    size = ctypes.c_size_t
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), text.encode())
    call("cuMemAlloc_v2", ctypes.byref(source), size(len(operands)))
    call("cuMemAlloc_v2", ctypes.byref(target), size(len(results)))
    call("cuMemcpyHtoD_v2", source, operands, size(len(operands)))
    call("cuMemsetD8_v2", target, 0, size(len(results)))
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(source), ctypes.addressof(target))
    for first in range(0, len(forms), FORMS_PER_KERNEL):
        call("cuModuleGetFunction", ctypes.byref(kernel), module, f"from{first}".encode())
        call("cuLaunchKernel", kernel, CASES // 64, 1, 1, 64, 1, 1, 0, None, arguments, None)
    call("cuMemcpyDtoH_v2", results, target, size(len(results)))
    words = array("Q", results.raw)
    return [words[start : start + 2 * CASES] for start in range(0, len(words), 2 * CASES)]


def result_kind(form):
    return re.search(r"\b[dm]:(\w+)", form)[1]


def is_nan(bits, kind):
    exponent_bits, fraction_bits = FLOATS[kind]
    return bits % 2 ** (exponent_bits + fraction_bits) > 2**exponent_bits - 1 << fraction_bits


def checksum(form, words):
    # PTX does not say which NaN a double becomes.
    if result_kind(form) == "f64":
        words = array("Q", [2**63 - 1 if is_nan(word, "f64") else word for word in words])
    return f"{zlib.crc32(words.tobytes()):08x}"


def is_close(kind, got, want):
    def number(bits):
        code, bits = (
            ("f", bits << 16)
            if kind == "bf16"
            else ({"f16": "e", "f32": "f", "f64": "d"}[kind], bits)
        )
        return struct.unpack_from(code, struct.pack("Q", bits))[0]

    if is_nan(got, kind) or is_nan(want, kind):
        return is_nan(got, kind) == is_nan(want, kind)
    error = 2**-6 if width(kind) == 16 else 2**-15
    return math.isclose(number(got), number(want), rel_tol=error, abs_tol=error / 32)


def main():
    exact, approximate = list(expand(EXACT)), list(expand(APPROXIMATE))
    found = {}
    for form, words in zip(exact + approximate, run(exact + approximate), strict=True):
        sample = " ".join(f"{word:x}" for word in words[: 2 * SAMPLE : 2])
        found[form] = sample if form in approximate else checksum(form, words)
    if sys.argv[1] == "--record":
        with open(sys.argv[2], "w") as file:
            file.writelines(f"{form}\t{result}\n" for form, result in found.items())
        return

    with open(sys.argv[1]) as file:
        recorded = dict(line.rstrip("\n").split("\t") for line in file)
    wrong = [form for form in exact if found[form] != recorded[form]]
    for form in approximate:
        pairs = zip(found[form].split(), recorded[form].split(), strict=True)
        if not all(is_close(result_kind(form), int(a, 16), int(b, 16)) for a, b in pairs):
            wrong.append(form)
    print(f"{len(found) - len(wrong)} of {len(found)} forms agree")
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
