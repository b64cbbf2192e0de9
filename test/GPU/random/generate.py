#!/usr/bin/env python3
"""Print a random CUDA program that is full of indirect calls. layout.h says how to run it."""

import argparse
from random import Random

from expressions import COMMON_OBJECTS
from model import THING, WORD, WORDS, Model, Scalar
from statements import MAX_DEPTH, Body

FUNCTION_BUDGET, KERNEL_BUDGET = 120, 1500


class Program:
    def __init__(self, seed):
        self.random = Random(seed)
        self.model = Model(self.random)
        self.choice, self.chance = self.random.choice, self.model.chance
        self.types, self.declarations, self.definitions = [], [], []
        # Statements of the kernel `setup`.
        self.setup = ["output = words;", "*(F0 *)words = table0[0];"]
        self.rewritten_count = 1

    def define(self, text):
        self.definitions += [f"#if IN_UNIT({self.random.randrange(2)})", text, "#endif"]

    def variable(self, declaration, initializer=""):
        self.declarations += ["#ifdef UNIT", f"extern {declaration};", "#else"]
        self.declarations += [f"{declaration}{initializer};", "#endif"]
        unit = self.random.randrange(2)
        self.definitions += [f"#if defined(UNIT) && UNIT == {unit}"]
        self.definitions += [f"{declaration}{initializer};", "#endif"]

    def function(self, head, lines, is_inline=False):
        text = "\n".join([head + " {", *lines, "}"])
        if is_inline:
            self.definitions.append("inline __device__ " + text)
        else:
            self.define("__device__ " + "__noinline__ " * self.chance(0.2) + text)

    def body(self, family):
        body = Body(self.model, family, FUNCTION_BUDGET if self.chance(0.4) else 0)
        body.emit(f"unsigned h = {self.random.getrandbits(32)}u;")
        body.add("h", WORD)
        if family.is_collective:
            body.add("u", WORD, is_mutable=False, is_uniform=True)
        if family.receiver:
            is_mutable = not (family.is_method and family.receiver.is_const)
            name = "this" if family.is_method else "self"
            body.add(name, family.receiver, is_mutable=is_mutable, is_uniform=family.is_collective)
        for number, (type, by_reference) in enumerate(family.parameters):
            body.add(f"p{number}", type, is_mutable=not getattr(type, "is_const", False))
            if type.name == "unsigned" and not by_reference and self.chance(0.3):
                body.emit(f"unsigned *address{number} = &p{number};")
                body.add(f"(*launder(address{number}, h))", WORD)
        for variable in list(body.variables[1:]):
            if self.chance(0.7):
                body.observe(variable)
        body.statements(self.choice([0, 0, 1, 1, 2, 3]))
        if not isinstance(family.result, Scalar) or self.chance(0.3):
            target = body.find(lambda v: v.type is WORDS and v.name[0] == "p")
            body.emit(f"{target.name if target else 'ownWords()'}[{body.index(4)}] += h;")
        body.emit(f"return {body.result()};")
        family.cost = max(family.cost, body.cost * (MAX_DEPTH + 1 if family.is_recursive else 1))
        return body.lines

    def declare_types(self):
        model, out = self.model, self.types
        for struct in model.structs:
            fields = (
                f"{type.name} f{number}{f'[{length}]' if length else ''};"
                for number, (type, length) in enumerate(struct.fields)
            )
            out.append(f"struct {struct.name} {{ {' '.join(fields)} }};")
        out += ["struct Base { unsigned base = 1; };", "struct Thing;"]
        out += [f"struct {root.name};" for root in model.roots]
        for family in model.families:
            owner = family.receiver.root.name + "::" if family.is_method else ""
            out.append(f"typedef {family.declare(f'({owner}*{family.name})')};")
        operations = " ".join(f"{f.name} op{f.number};" for f in model.operations)
        out += [
            f"struct Ops {{ {operations} }};",
            "struct Thing { const Ops *ops; unsigned data; };",
        ]

    def declare_class(self, cls):
        """Returns the methods that are left to define."""
        name, out, methods = cls.name, self.types, []
        bases = [base.name for base in cls.bases] + ["virtual Base"] * cls.has_virtual_base
        out.append(f"struct {name}{' : ' * bool(bases)}{', '.join(bases)} {{")
        out.append(f"  unsigned in{name};")
        if not cls.bases:
            out.append(f"  mutable unsigned *log{name} = nullptr;")
        seeds = "".join(f"{base.name}(seed + 1), " for base in cls.bases)
        out.append(f"  __device__ {name}(unsigned seed) : {seeds}in{name}(seed) {{}}")
        if not cls.bases or self.chance(0.4):
            logs = (f"log{root.name}" for root in cls.roots())
            notes = " ".join(f"if ({log}) *{log} = stir(*{log}, in{name});" for log in logs)
            out.append(f"  __device__ virtual ~{name}() {{ {notes} }}")
        for root in cls.roots():
            if cls is root or self.chance(0.3):
                head = f"{root.name} *{{}}become{root.name}(void *at) const"
                out.append(f"  __device__ virtual inline {head.format('')};")
                successor = self.choice(self.model.subclasses(root)).name
                lines = [f"  unsigned seed = in{name};", f"  return new (at) {successor}(seed);"]
                self.function(head.format(name + "::"), lines, is_inline=True)
        for family in cls.methods:
            # A root also has a method that is not virtual, for pointers to members.
            for prefix in "m" if cls.bases else "mn":
                method, is_inline = f"{prefix}{family.number}", self.chance(0.5)
                specifiers = "virtual " * (prefix == "m") + "inline " * is_inline
                out.append(f"  __device__ {specifiers}{family.declare(method)};")
                methods.append((family, f"{name}::{method}", is_inline))
        out += ["};", f"static_assert(sizeof({name}) <= sizeof(Storage));"]
        return methods

    def declare_functions(self, family):
        if family.is_method:
            family.functions = [f"{family.receiver.root.name}::{p}{family.number}" for p in "mn"]
            return []
        count = self.choice([1, 2, 2, 3, 3, 4, 7])
        family.functions = [f"f{family.number}_{number}" for number in range(count)]
        self.declarations += [f"__device__ {family.declare(name)};" for name in family.functions]
        return [(family, name, False) for name in family.functions]

    def add_tables(self, family):
        """The host may rewrite a table, so a function may be in none of the initializers."""
        kinds = ["__device__", "__device__ const", "__constant__", "filled"]
        for number, kind in enumerate(self.random.sample(kinds, self.choice([1, 2]))):
            length = self.choice([2, 4, 6])
            name = f"table{family.number}" + "b" * number
            if (number or family.number) and "const " not in kind + " " and self.chance(0.6):
                name = f"rewritten{self.rewritten_count}"
                self.rewritten_count += 1
            entries = [f"&{self.choice(family.functions)}" for _ in range(length)]
            family.tables.append((name, length))
            if kind == "filled":
                self.variable(f"__device__ {family.name} {name}[{length}]")
                self.setup[:0] = [f"{name}[{i}] = {entry};" for i, entry in enumerate(entries)]
            else:
                self.variable(
                    f"{kind} {family.name} {name}[{length}]", f" = {{{', '.join(entries)}}}"
                )

    def add_operation_tables(self):
        def table():
            return f"{{{', '.join(self.choice(f.functions) for f in self.model.operations)}}}"

        self.variable("__device__ const Ops fixedOps", f" = {table()}")
        self.variable("__constant__ Ops constantOps", f" = {table()}")
        self.variable("__device__ Ops rewritten0[2]", f" = {{{table()}, {table()}}}")
        self.variable("__device__ Ops builtOps")
        self.setup.append(f"builtOps = {table()};")

    def add_factory(self, root):
        name, classes = root.name, self.model.subclasses(root)
        head = f"{name} *make{name}(void *at, unsigned kind, unsigned seed)"
        self.declarations.append(f"__device__ {head};")
        cases = [f"  case {i}: return new (at) {c.name}(seed);" for i, c in enumerate(classes)]
        cases[-1] = "  default:" + cases[-1].partition(":")[2]
        self.function(head, [f"  switch (kind % {len(classes)}) {{", *cases, "  }"])
        self.variable(f"__device__ Storage pool{name}[{COMMON_OBJECTS}]")
        self.variable(f"__device__ const {name} *common{name}[{COMMON_OBJECTS}]")
        self.setup.append(f"for (unsigned i = 0; i < {COMMON_OBJECTS}; ++i)")
        self.setup.append(f"  common{name}[i] = make{name}(&pool{name}[i], scramble(i), i);")

    def add_kernel(self, number):
        body = Body(self.model, None, KERNEL_BUDGET)
        body.emit("__shared__ unsigned sharedWords[4 * blockSize];")
        body.emit("__shared__ Storage sharedStorage[blockSize];")
        body.emit("unsigned thread = blockIdx.x * blockSize + threadIdx.x, h = scramble(thread);")
        body.emit(f"unsigned u = scramble(blockIdx.x + {number}), *mine = words + 8 * thread;")
        body.emit("unsigned *near = sharedWords + 4 * threadIdx.x;")
        body.emit("near[0] = near[1] = near[2] = near[3] = h;")
        body.free_storage = ["&sharedStorage[threadIdx.x]", "&globalStorage[thread]"]
        self.random.shuffle(body.free_storage)
        body.add("h", WORD)
        body.add("u", WORD, is_mutable=False, is_uniform=True)
        for name, type in [("passed", self.model.families[0]), ("mine", WORDS), ("near", WORDS)]:
            body.add(name, type)
        body.statements(self.random.randint(2, 5))
        body.close_scope(5)
        body.emit(
            "mine[4] = h, mine[5] = stir(near[0], near[1]), mine[6] = stir(near[2], near[3]);"
        )
        head = f'extern "C" __global__ void test{number}(unsigned *words, F0 passed) {{'
        return "\n".join([head, *body.lines, "}"])

    def generate(self, kernel_count, only):
        model = self.model
        self.declare_types()
        functions = [method for cls in model.classes for method in self.declare_class(cls)]
        for family in model.families:
            functions += self.declare_functions(family)
        for family in model.families:
            if family.receiver is not THING:
                self.add_tables(family)
        self.add_operation_tables()
        for root in model.roots:
            self.add_factory(root)
        self.variable("__device__ unsigned *output")
        self.variable("__device__ Storage globalStorage[threadCount]")
        self.variable("__shared__ unsigned slots[blockSize]")
        self.declarations.append("__device__ inline unsigned *ownWords() {")
        self.declarations.append("  return output + 8 * (blockIdx.x * blockSize + threadIdx.x);\n}")

        for family, name, is_inline in sorted(functions, key=lambda entry: entry[0].number):
            self.function(family.declare(name), self.body(family), is_inline)
        setup = "".join(f"  {line}\n" for line in self.setup)
        self.define(f'extern "C" __global__ void setup(unsigned *words) {{\n{setup}}}')
        for number in range(kernel_count):
            kernel = self.add_kernel(number)
            self.define(kernel if only in (None, number) else "")
        return ['#include "prelude.h"', *self.types, *self.declarations, *self.definitions]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--kernels", type=int, default=20, help="how many (default: 20)")
    parser.add_argument("--only", type=int, metavar="N", help="leave out all kernels but testN")
    arguments = parser.parse_args()
    print("\n".join(Program(arguments.seed).generate(arguments.kernels, arguments.only)))


if __name__ == "__main__":
    main()
