#!/usr/bin/env python3
"""Writes random programs that are spread over several units. Each has a namespace of its own.

Each unit of a program has a kernel that calls what it finds in a table, and fills some entries of
the tables. All units use the same names for what is local to them.
"""

import argparse
from pathlib import Path
from random import Random

from bodies import CONSTANTS, METHODS, OBJECTS, OPS, Bodies

UNITS = 4
# How far pointers travel: within the device code of a unit, between units, or from the host too.
REACHES = ["unit", "device", "host"]
STATE = ["bias", f"constants[x % {CONSTANTS}]", "throughShared(x)", "ballast[x % 64]"]


class Program(Bodies):
    def __init__(self, seed, reach):
        super().__init__(Random(seed), seed)
        self.seed, self.reach = seed, reach
        # ptxopt takes classes for related if their namespaces differ only where those have digits.
        letters = str(seed).translate(str.maketrans("0123456789", "abcdefghij"))
        self.namespace = f"program_{letters if seed % 2 else seed}"
        self.units = sorted(self.random.sample(range(UNITS), self.choice([2, 2, 2, 2, 3])))
        # Only one side makes pointers to members, since their slots may differ.
        self.host_names_methods = reach == "host" and self.chance(0.5)
        prefix = "byHost" if self.host_names_methods else "byDevice"
        self.methods = [f"{prefix}{number}" for number in range(METHODS)]
        self.has_host_method = self.chance(0.25)
        self.device_method = "deviceOnly" if self.chance(0.15) else None
        self.inherits = "virtual " * self.chance(0.25)
        self.header = self.make_header()
        self.pieces = {unit: Unit(self, unit) for unit in self.units}
        self.fill_tables()

    def one_side(self, side, text):
        """`text` for one side, on lines of its own or by a macro."""
        if self.chance(0.5):
            return f"ON_{side}({text})"
        return f"\n#if {'!' * (side == 'HOST')}DEVICE_SIDE\n{text}\n#endif\n"

    def method(self, name, terms, state):
        head = f"BOTH unsigned {name}({self.parameters}) const{' override' * self.chance(0.7)}"
        return f"{head} {self.body(terms, state)}"

    def virtual(self, name):
        """It makes no call, since the other base is not complete."""
        value = f"stir(x, {self.constant()}) + root"
        return f"BOTH virtual unsigned {name}({self.parameters}) const {{ return {value}; }}"

    def make_header(self):
        members = [self.virtual(name) for name in self.methods]
        extras = []
        if self.has_host_method:
            extras.append(self.one_side("HOST", "virtual int describe() const { return 1; }"))
        if self.device_method:
            extras.append(f"ON_DEVICE({self.virtual(self.device_method)})")
        if self.chance(0.3):
            extras.append("BOTH virtual ~Base() {}")
        for extra in extras:
            members.insert(self.random.randint(0, len(members)), extra)
        second = [self.virtual("other")]
        if self.chance(0.15):
            second.insert(0, self.one_side("HOST", "virtual int show() const { return 2; }"))
        return [
            "struct Table;",
            f"using Op = unsigned (*)({self.parameters});",
            "struct Base; struct Second;",
            f"using Method = unsigned (Base::*)({self.parameters}) const;",
            f"struct Root {{ unsigned root = {self.constant()}; }};",
            "struct Table {",
            f"  Op ops[{OPS}]; const Base *objects[{OBJECTS}];",
            "  const Second *second; Method method;",
            "};",
            *[f"struct Second : {self.inherits}Root {{ BOTH Second() {{}}", *second, "};"],
            *[f"struct Base : {self.inherits}Root {{ BOTH Base() {{}}", *members, "};"],
            f"inline BOTH unsigned common({self.parameters}) {self.body()}",
            f"template <int N> BOTH unsigned instance({self.parameters}) {self.body(['N'])}",
            f"template <Op F> __device__ unsigned via({self.parameters}) "
            f"{{ return F({self.arguments('x', 'fuel')}) + {self.constant()}; }}",
            self.derived("Shared", []),
            f"inline {self.picker('pickShared', [])}",
            *[f"void supply{n}(Memory *); void work{n}(Memory *);" for n in self.units],
        ]

    def derived(self, name, state, is_local=False, has_second=None):
        """The definition of a class, on one line."""
        has_second = self.chance(0.3) if has_second is None else has_second
        bases = self.random.sample(["Base", "Second"], 2) if has_second else ["Base"]
        # The host's vtable has no room for a virtual base with more functions on the device.
        is_cramped = self.device_method and self.reach == "host"
        bases = [self.inherits * (self.chance(0.4) and not is_cramped) + base for base in bases]
        names = [name for name in self.methods + ["other"] * has_second if self.chance(0.4)]
        members = [self.method(each, ["field"], state) for each in names]
        if self.device_method and self.chance(0.5):
            members.append(f"ON_DEVICE({self.method(self.device_method, ['field'], state)})")
        if self.has_host_method and self.chance(0.5):
            members.append("ON_HOST(int describe() const override { return 3; })")
        if not is_local and self.chance(0.15):
            members.insert(0, "ON_HOST(virtual void print() const {})")
        return (
            f"struct {name} : {', '.join(bases)} {{ unsigned field; "
            f"BOTH {name}(unsigned x) : field(x) {{}} {' '.join(members)} }};"
        )

    def lambda_(self, state, is_for_both=True):
        return f"[]({self.parameters}) -> unsigned {self.body([], state, is_for_both)}"

    def decoys(self, make):
        """Perhaps a statement that only one side has, and that is never run."""
        side = self.choice(["HOST", "DEVICE"])
        return self.one_side(side, f"if (which == 99) {make()}") if self.chance(0.4) else ""

    def picker(self, name, state):
        def result():
            return f"return {self.lambda_(state)};"

        lines = [self.decoys(result), f"if (which) {result()}", self.choice(["", "\n"])]
        lines += [self.decoys(result), result()]
        return f"BOTH Op {name}(int which) {{\n{' '.join(lines)}\n}}"

    def maker(self, name, state):
        def result():
            local = self.derived("Local", state, is_local=True)
            return f"{{ {local} return new (place) Local({self.constant()}); }}"

        lines = [self.decoys(result), f"if (which) {result()}", "\n", self.decoys(result), result()]
        return f"BOTH const Base *{name}(Storage *place, int which) {{\n{' '.join(lines)}\n}}"

    def fill_tables(self):
        for user in self.units:
            table = f"tables[{user}]"

            def supplier(user=user):
                unit = user if self.reach == "unit" else self.choice(self.units)
                return self.pieces[unit], self.reach == "host" and self.chance(0.6)

            for index in range(OPS):
                piece, on_host = supplier()
                piece.supply(f"{table}.ops[{index}]", "Op", piece.pointer(on_host), on_host)
            for index in range(OBJECTS + 1):
                piece, on_host = supplier()
                entry = f"{table}.objects[{index}]" if index < OBJECTS else f"{table}.second"
                piece.supply_object(entry, index == OBJECTS, 8 * user + index, on_host)
            method = f"&Base::{self.choice(self.methods)}"
            supplier()[0].supply(f"{table}.method", "Method", method, self.host_names_methods)

    def wrapped(self, lines):
        return "\n".join([f"namespace {self.namespace} {{", *lines, "}", ""])

    def entry(self):
        steps = [f"{step}{unit}(memory);" for step in ("supply", "work") for unit in self.units]
        body = f"using namespace {self.namespace}; {' '.join(steps)}"
        return f"{{{self.seed}, [](Memory *memory) {{ {body} }}}},"


class Unit:
    """One program's part of one unit."""

    def __init__(self, program, number):
        self.program, self.number = program, number
        self.choice, self.chance = program.choice, program.chance
        self.definitions, self.on_host, self.on_device = {}, [], []

    def define(self, name, make):
        if name not in self.definitions:
            self.definitions[name] = make()
        return name

    def local(self, text):
        return f"static {text}" if self.chance(0.5) else f"namespace {{ {text} }}"

    def function(self):
        program, name = self.program, f"f{self.choice('012')}"

        def make():
            is_for_both = self.chance(0.5)
            head = ("BOTH" if is_for_both else "__device__") + " __noinline__" * self.chance(0.2)
            body = program.body([], STATE, is_for_both)
            return self.local(f"{head} unsigned {name}({program.parameters}) {body}")

        return self.define(name, make)

    def class_(self, has_second=False):
        name = "Both" if has_second else f"Impl{self.choice('01')}"
        definition = self.program.derived(name, STATE, has_second=has_second or None)
        return self.define(name, lambda: f"namespace {{ {definition} }}")

    def pointer(self, on_host):
        program, which = self.program, self.choice("01")
        kind = self.choice(range(6 if on_host else 9))
        if kind == 0:
            return self.choice(["common", "instance<1>", "instance<2>", f"pickShared({which})"])
        if kind in (1, 2):
            self.define("pick", lambda: self.local(program.picker("pick", STATE)))
            return f"pick({which})"
        if kind == 3:
            # Each unit's instance is over another function of the same name.
            return f"via<{self.function()}>"
        if kind in (6, 8):
            return program.lambda_(STATE, is_for_both=False)
        if kind == 7:
            entries = f"{self.function()}, common"
            space = self.choice(["__device__", "TABLE_SPACE"])
            self.define("listed", lambda: f"static {space} Op listed[] = {{{entries}}};")
            return f"listed[{which}]"
        return self.function()

    def supply(self, entry, type, value, on_host):
        if on_host:
            self.on_host.append(f"put<{type}>(&{entry}, {value});")
        else:
            self.on_device.append(f"{entry} = {value};")

    def supply_object(self, entry, is_second, slot, on_host):
        place = "&built" if on_host else f"objects + {slot}"
        if not is_second and self.chance(0.35):
            self.define("make", lambda: self.local(self.program.maker("make", STATE)))
            value = f"make({place}, {self.choice('01')})"
        else:
            name = "Shared" if not is_second and self.chance(0.3) else self.class_(is_second)
            value = f"new ({place}) {name}({self.program.constant()})"
        type = "Second" if is_second else "Base"
        if on_host:
            value = f"moved<{type}>({value}, built, objects + {slot})"
        self.supply(entry, f"const {type} *", value, on_host)

    def lines(self):
        program, number = self.program, self.number
        callees, classes = [self.function(), "common"], [self.class_(), "Shared"]
        statements = [f"h += {program.call('h', '1')};"]
        statements += [program.statement(callees, classes) for _ in range(self.choice([1, 2, 3]))]
        block = self.choice([1, 32, 32, 64, 96, 256, 1024])
        bounds = f"__launch_bounds__({block}) " * (self.chance(0.2) and program.reach == "unit")
        constants = ", ".join(program.constant() for _ in range(CONSTANTS))
        tables = "Table *tables = (Table *)memory->tables; Storage *objects = memory->objects;"
        return [
            f"static __device__ unsigned bias = {program.constant()};",
            f"static __constant__ unsigned constants[] = {{{constants}}};",
            *self.definitions.values(),
            # ptxas copies every target into each kernel, so a second one would double its time.
            f"static __global__ void {bounds}work(Memory *memory, bool fills) {{",
            f"if (fills) {{ {tables}",
            *self.on_device,
            "return; }",
            f"const Table *t = (Table *)memory->tables + {number};",
            f"__shared__ unsigned slots[{self.choice([block, 4096])}];",
            "unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, h = stir(thread, bias);",
            *statements,
            f"memory->results[{number}][thread] = h;",
            "}",
            f"void supply{number}(Memory *memory) {{ {tables} Storage built;",
            *self.on_host,
            f"unsigned value = {program.constant()}; SET(bias, value);" * self.chance(0.5),
            "LAUNCH(work, 1, 1, memory, true);",
            "}",
            f"void work{number}(Memory *memory) {{",
            f"LAUNCH(work, {self.choice([1, 1, 2])}, {block}, memory, false);",
            "}",
        ]


def write(seeds, reach, folder):
    """Writes shared.h and unit0.cu to unit3.cu, which go with main.cu."""
    programs = [Program(seed, reach) for seed in seeds]
    headers = "".join(program.wrapped(program.header) for program in programs)
    (folder / "shared.h").write_text(f'#include "prelude.h"\n{headers}')
    for unit in range(UNITS):
        first = ", ".join(str(unit * 1000 + index) for index in range(64))
        text = (
            f'#include "shared.h"\nstatic __constant__ unsigned ballast[BALLAST] = {{{first}}};\n'
        )
        for program in programs:
            if unit in program.units:
                text += program.wrapped(program.pieces[unit].lines())
        if unit == 0:
            entries = "\n".join(program.entry() for program in programs)
            text += f'const Program programs[] = {{\n{entries}\n{{}}}};\n#include "main.cu"\n'
        (folder / f"unit{unit}.cu").write_text(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--reach", choices=REACHES, default="host")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    write(options.seeds, options.reach, options.folder)
