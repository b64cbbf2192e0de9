#!/usr/bin/env python3
"""Prints a program of random recursive class hierarchies, which checks itself against the host.

The members pass stack objects down by reference: their own and their caller's, twice in one call,
and inside other objects. Threads walk different trees, and take different ways through them.
"""

import argparse
from random import Random

PRELUDE = """
#include <cstdio>
#include <new>
#define BOTH __host__ __device__
using U = unsigned;
BOTH inline U mix(U x) { x ^= x >> 15; x *= 0x846ca68bU; return x ^ x >> 13; }
struct Small { U a, b; };
struct Mixed { unsigned char a; unsigned short b; U c; unsigned long long d; };
struct alignas(16) Wide { U a, b, c, d; };
struct Array { U a, b, cells[4]; };
struct Holder { U a, b; Small *kept; };
constexpr int threads = 64, nodes = 24, nodeSize = 40;
"""
FIELDS = {
    "Small": ["a", "b"],
    "Mixed": ["a", "b", "c", "d"],
    "Wide": ["a", "b", "c", "d"],
    "Array": ["a", "b", "cells[x & 3]"],
    "Holder": ["a", "b", "kept->a"],
}
RESULTS = {"U": "x", "bool": "x >> 4 & 1", "void": "", "Small": "{x, x >> 3}"}


class Hierarchy:
    def __init__(self, number, random):
        self.number, self.random = number, random
        kinds = [*FIELDS, "Small", "Small", "Wide"]
        self.parameters = [
            (random.choice(kinds), random.choice(["const {} &", "const {} &", "{} &", "{} "]))
            for _ in range(random.randint(1, 3))
        ]
        self.result = random.choice(list(RESULTS))
        self.methods = ["f", "g"][: random.randint(1, 2)]
        self.reuse = random.choice([0.5, 0.9, 1])
        # Then each method has a cycle of its own, and one may lead into another.
        self.is_layered = random.random() < 0.4
        self.objects = []

    def signature(self, method):
        own = [form.format(kind) + f"p{i}" for i, (kind, form) in enumerate(self.parameters)]
        return f"{self.result} {method}({', '.join(own)}, U x) const"

    def field(self, to_write=False):
        objects = [each for each in self.objects if each[2] or not to_write]
        if not objects:
            return "x"
        name, kind, _ = self.random.choice(objects)
        return f"{name}.{self.random.choice(FIELDS[kind])}"

    def declare(self, kind, lines):
        name = f"v{len(self.objects)}"
        if kind == "Holder":
            values = f"x, x + 1, &{self.argument('Small', True, lines)}"
            name += "h"
        else:
            values = "(unsigned char)x, 7, x" if kind == "Mixed" else f"x, U({self.field()})"
        lines.append(f"{kind} {name}{{{values}}};")
        self.objects.append((name, kind, True))
        return name

    def argument(self, kind, to_write, lines):
        fits = [name for name, own, free in self.objects if own == kind and (free or not to_write)]
        if fits and self.random.random() < 0.4:
            return self.random.choice(fits)
        return self.declare(kind, lines)

    def call(self, receiver, lines, is_member=True, method=None):
        arguments = [
            f"p{i}"
            if is_member and self.random.random() < self.reuse
            else self.argument(kind, form == "{} &", lines)
            for i, (kind, form) in enumerate(self.parameters)
        ]
        return (
            f"{receiver}->{method or self.random.choice(self.methods)}({', '.join(arguments)}, x)"
        )

    def use(self, call):
        if self.result == "void":
            return f"{call};"
        return f"{{ U r = {call}{'.b' * (self.result == 'Small')}; x = mix(x) + r; }}"

    def work(self, lines):
        for _ in range(self.random.randint(0, 3)):
            guard = self.random.choice(["", "", "if (x & 8) "])
            lines.append(f"x = mix(x + key) ^ {self.field()};")
            lines.append(f"{guard}{self.field(to_write=True)} += x >> 5;")

    def body(self, method, calls):
        self.objects = [
            (f"p{i}", kind, not form.startswith("const"))
            for i, (kind, form) in enumerate(self.parameters)
        ]
        lines = []
        self.work(lines)
        last = self.methods[-1]
        if method != last and self.random.random() < 0.3:
            lines.append(self.use(self.call("this", lines, method=last)))
        for index in range(calls):
            form = self.random.choice(["plain", "plain", "guarded", "loop", "tail"])
            child = f"child[{'i' if form == 'loop' else index % 2}]"
            call = self.call(child, lines, method=method if self.is_layered else None)
            if form == "tail":
                lines.append(f"if ({'x & 3' if index + 1 < calls else 'true'}) return {call};")
                continue
            prefix = {"guarded": "if (x & 6) ", "loop": "for (U i = 0; i < count; ++i) "}
            lines.append(prefix.get(form, "") + self.use(call))
            self.work(lines)
        return "\n    ".join([*lines, f"return {RESULTS[self.result]};"])

    def enter(self, lines):
        """Calls from outside, which may lie in a loop that is unrolled."""

        def walk():
            return self.use(self.call("((Node *)(pool + nodeSize * (x % 13)))", lines, False))

        form = self.random.choice(["plain", "loop", "unrolled"])
        if form != "unrolled":
            lines.append("for (U i = 0; i < rounds; ++i) " * (form == "loop") + walk())
            return
        steps = [
            "U kept = mix(x + i);",
            walk(),
            self.random.choice(["", "if (x % 7 == 0) break;", "if (x % 3 == 0) continue;"]),
            self.random.choice(["", "if (x & 4) "]) + walk(),
            f"x ^= kept; {self.field(to_write=True)} += i;",
        ]
        count = self.random.choice([2, 3, 10])
        lines.append(f'_Pragma("unroll") for (U i = 0; i < {count}; ++i) {{ {" ".join(steps)} }}')

    def write_driver(self):
        """A plain recursion that walks trees before, between and after its own calls."""
        self.objects, lines = [], []
        for _ in range(self.random.randint(1, 2)):
            self.enter(lines)
            deeper = f"drive(pool, x ^ {self.field()}, rounds, depth - 1)"
            lines.append(f"if (depth && x % 4) x = mix(x) + {deeper};")
        if self.random.random() < 0.5:
            self.enter(lines)
        print("BOTH U drive(char *pool, U x, U rounds, U depth) {\n  " + "\n  ".join(lines))
        print(f"  return x + {self.field()};\n}}")

    def write(self):
        calls = [0] * self.random.randint(1, 3)
        leaves = len(calls)
        calls += [self.random.randint(1, 2) for _ in range(self.random.randint(1, 3))]
        print(f"namespace h{self.number} {{\nstruct Node {{\n  U key, count;")
        print("  const Node *child[2];")
        # Slots of their own keep most hierarchies out of each other's cycles.
        for slot in range(self.number % 4 * 2):
            print(f"  BOTH virtual void unused{slot}() {{}}")
        for method in self.methods:
            print(f"  BOTH virtual {self.signature(method)} = 0;")
        print("};")
        for index, count in enumerate(calls):
            # A class may inherit its last method. The leaves come first, and so stay leaves.
            inherits = index and len(self.methods) > 1 and self.random.random() < 0.5
            base = f"C{self.random.randrange(index)}" if inherits else "Node"
            print(f"struct C{index} : {base} {{")
            for method in self.methods[:-1] if inherits else self.methods:
                body = self.body(method, count)
                print(f"  BOTH {self.signature(method)} override {{\n    {body}\n  }}")
            print("};")
        cases = "".join(f"kind == {i} ? (Node *)new (at) C{i} : " for i in range(len(calls)))
        print(f"""BOTH void build(char *pool) {{
  for (U i = 0; i < nodes; ++i) {{
    U kind = 2 * i + 2 >= nodes ? mix(i) % {leaves} : {leaves} + mix(i) % {len(calls) - leaves};
    void *at = pool + nodeSize * i;
    Node *node = {cases}nullptr;
    node->key = mix(i + 9), node->count = 1 + (i % 3 != 2);
    for (int k = 0; k < 2; ++k) node->child[k] = (Node *)(pool + nodeSize * (2 * i + 1 + k));
  }}
}}""")
        is_driven = self.random.random() < 0.3
        if is_driven:
            self.write_driver()
        self.objects, lines = [], ["U x = mix(thread + 1);"]
        if is_driven:
            lines.append("for (U i = 0; i < rounds; ++i) x += drive(pool, x, 1, thread % 3);")
        for _ in range(self.random.randint(not is_driven, 2 - is_driven)):
            self.enter(lines)
        for name, kind, _ in self.objects:
            lines += [f"x = mix(x) + {name}.{field};" for field in FIELDS[kind]]
        print("BOTH U run(char *pool, U thread, U rounds) {\n  " + "\n  ".join(lines))
        print("""  return x;
}
__global__ void builder(char *pool) { build(pool); }
__global__ void runner(char *pool, U rounds, U *out) {
  out[threadIdx.x] = run(pool, threadIdx.x, rounds);
}
}""")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--count", type=int, default=8, help="how many hierarchies")
    options = parser.parse_args()
    print(PRELUDE)
    for number in range(options.count):
        Hierarchy(number, Random(f"{options.seed} {number}")).write()
    print("""int main() {
  alignas(8) static char host[nodes * nodeSize];
  char *pool;
  U *out, got[threads];
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  cudaMalloc(&pool, sizeof host), cudaMalloc(&out, sizeof got);""")
    for number in range(options.count):
        print(f"""  h{number}::build(host), h{number}::builder<<<1, 1>>>(pool);
  h{number}::runner<<<1, threads>>>(pool, 2, out);
  if (cudaError_t error = cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost))
    return printf("FAIL h{number}: %s\\n", cudaGetErrorName(error)), 1;
  for (U i = 0; i < threads; ++i)
    if (got[i] != h{number}::run(host, i, 2))
      return printf("FAIL h{number}: thread %u\\n", i), 1;""")
    print('  puts("PASS");\n}')


if __name__ == "__main__":
    main()
