"""usage: modules.py COUNT

Checks that printing and then parsing gives the same module, on seeded random modules. Each is also
written with other blanks, comments and spellings of its numbers, which must not change it.
"""

import random
import struct
import subprocess
import sys


class Generator:
    """Makes a module as a list of tokens. A Python int stands for any spelling of that number."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.tokens = []
        self.names = 0
        self.variables, self.functions = [], []

    def add(self, *parts):
        for part in parts:
            self.tokens += part.split() if isinstance(part, str) else [part]

    def times(self, least, most):
        return range(self.random.randint(least, most))

    def name(self):
        self.names += 1
        return self.pick(["v", "$", "%", "_Z", "add", "param"]) + f"{self.names}x"

    def number(self):
        return self.random.getrandbits(self.pick([1, 4, 16, 31, 32, 63]))

    def commas(self, count, element):
        for index in range(count):
            self.add("," if index else "")
            element()

    def initial_value(self):
        real = struct.pack(">d", self.random.uniform(-9, 9)).hex()
        choices = [[self.number()], ["-", self.number()], ["0d" + real]]
        choices += [["(", self.number(), self.pick("+-*&|^"), self.number(), ")"]]
        choices += [[name] for name in self.functions[-2:]]
        choices += [[f"generic ( {name} ) +", self.number() % 64] for name in self.variables[-2:]]
        self.add(*self.pick(choices))

    def variable(self):
        name, size = self.name(), self.random.randint(1, 6)
        self.add(self.pick(["", ".visible", ".weak"]), self.pick([".global", ".const"]))
        self.add(*self.pick([[], [".align", 8 << size]]), f".b64 {name} [", size, "]")
        if self.pick([False, True]):
            self.add("= {")
            self.commas(self.random.randint(1, size), self.initial_value)
            self.add("}")
        self.add(";")
        self.variables.append(name)

    def statement(self, registers, labels, depth):
        def reg():
            return self.pick(registers)

        def value():
            return self.pick([[reg()], [self.number()], ["-", self.number()], ["%clock64"]])

        def address():
            base = self.pick(registers + self.variables)
            offset = self.number() % 4096
            return ["[", base, *self.pick([[], ["+", offset], ["+", "-", offset]]), "]"]

        if depth < 3 and self.random.random() < 0.15:
            return self.scope(registers, labels, depth + 1)
        if self.random.random() < 0.1:
            return self.add('.pragma "nounroll" ;')
        choices = [
            [self.pick(["add.s64", "mul.lo.u64", "xor.b64"]), reg(), ",", *value(), ",", *value()],
            ["setp.lt.and.s64 p | q ,", reg(), ",", *value(), ", ! p"],
            ["ld.global.L1::evict_last.v2.b64 {", reg(), ", _ } ,", *address()],
            ["st.volatile.b64", *address(), ",", *value()],
            ["future.op.b64", *address(), ", {", *value(), ",", *value(), "}"],
            ["bra", self.pick(labels)],
            ["ret"],
        ]
        for callee in self.functions[-1:]:
            choices += [["call (", reg(), f") , {callee} , (", reg(), ")"]]
            choices += [["mov.b64", reg(), ",", callee]]
        self.add(self.pick(["", "", "@ p", "@ ! q"]), *self.pick(choices), ";")

    def scope(self, registers, labels, depth):
        prefix, count = self.pick(["%r", "%rd", "t"]), self.random.randint(1, 12)
        self.add(f"{{ .reg .pred p , q ; .reg .b64 {prefix} <", count, "> ;")
        registers = registers + [f"{prefix}{index}" for index in range(count)]
        own = [f"$L{index}" for index in self.times(1, 3)]
        for label in own:
            for _ in self.times(0, 5):
                self.statement(registers, labels + own, depth)
            self.add(label, ":")
        self.add("}")

    def function(self):
        name = self.name()
        if self.pick([False, True]):
            self.add(
                f".visible .entry {name} ( .param .u64 in )", *self.pick([[], [".maxntid", 64]])
            )
            return self.scope([], [], 0)
        self.add(f".func ( .reg .b64 out ) {name} ( .reg .b64 in )")
        self.functions.append(name)
        self.scope(["in", "out"], [], 0)

    def module(self):
        for _ in self.times(1, 8):
            self.pick([self.variable, self.function])()
        return self.tokens


def spell(tokens, blanks, formats, pick):
    words = [token if isinstance(token, str) else pick(formats).format(token) for token in tokens]
    body = "".join(word + pick(blanks) for word in words)
    return f".version 8.0\n.target sm_90\n.address_size 64\n{body}"


def ptxopt(text, *options):
    run = subprocess.run(["ptxopt", *options, "-"], input=text, text=True, stdout=subprocess.PIPE)
    if run.returncode:
        sys.exit(f"ptxopt failed on:\n{text}")
    return run.stdout


for seed in range(int(sys.argv[1])):
    generator = Generator(seed)
    tokens = generator.module()
    plain = spell(tokens, [" "], ["{}"], generator.pick)
    odd = spell(tokens, ["\t", "\r\n", " /* ; */ ", " // }\n"], ["0{:o}", "0b{:b}"], generator.pick)
    printed = ptxopt(plain)
    if ptxopt(printed, "--dump-ast") != ptxopt(plain, "--dump-ast"):
        sys.exit(f"seed {seed}: the printed module differs from:\n{plain}")
    if ptxopt(odd) != printed:
        sys.exit(f"seed {seed}: the spelling changed the module:\n{odd}")
