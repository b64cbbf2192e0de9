"""Random expressions. None has a side effect, so the order of evaluation does not matter."""

from dataclasses import dataclass

from model import THING, WORDS, Family, Object, Scalar, Struct

COMMON_OBJECTS = 8
OPERATION_TABLES = ["&fixedOps", "&constantOps", "&builtOps", "&rewritten0[0]", "&rewritten0[1]"]


@dataclass(eq=False)
class Variable:
    name: str
    type: object
    is_mutable: bool = True
    # Whether all threads of a block have the same value, or objects of the same class.
    is_uniform: bool = False
    # Where its object lives, if that may be replaced. No other variable then points to it.
    storage: str = ""


class Expressions:
    def __init__(self, model):
        self.model = model
        self.random = model.random
        self.chance = model.chance
        self.choice = model.random.choice
        self.variables = []

    def find(self, test):
        found = [variable for variable in self.variables if test(variable)]
        # Recent ones are likelier, which makes for repeated calls on one pointer.
        return self.choice(found[-2:] + found) if found else None

    def constant(self):
        return f"{self.random.getrandbits(self.choice([2, 3, 8, 16, 32]))}u"

    def uniform(self):
        """A word that is the same throughout the block."""
        variable = self.find(lambda v: v.is_uniform and isinstance(v.type, Scalar))
        if not variable or self.chance(0.15):
            return self.constant()
        return self.choice(["{}", "({} >> 3)", "({} * 5 + blockIdx.x)"]).format(variable.name)

    def selector(self, is_uniform):
        return self.uniform() if is_uniform or self.chance(0.3) else self.word(1)

    def index(self, length, is_uniform=False):
        if self.chance(0.35):
            return str(self.random.randrange(length))
        return f"{self.selector(is_uniform)} % {length}"

    def condition(self, is_uniform=False):
        if is_uniform or self.chance(0.6):
            return f"({self.selector(is_uniform)} & {self.choice([1, 2, 3, 4])})"
        cast = self.choice(["", "int", "s8", "short"])
        return f"({cast}({self.word(1)}) {self.choice(['<', '>='])} {cast}({self.word(1)}))"

    def word(self, depth=2):
        if depth == 0 or self.chance(0.35):
            variable = self.find(lambda v: not isinstance(v.type, Family))
            if self.chance(0.1):
                return self.choice([self.constant(), self.constant(), "threadIdx.x"])
            return self.read(variable) if self.chance(0.75) else "h"
        a, b = self.word(depth - 1), self.word(depth - 1)
        shift = self.random.randint(1, 31)
        return self.choice(
            [f"({a} {operator} {b})" for operator in "++-*^|&"]
            + [f"({a} >> {shift})", f"({a} << ({b} & 31))", f"unsigned(int({a}) >> {shift})"]
            + [f"({a} % {shift})", f"({self.condition()} ? {a} : {b})"]
        )

    def place(self, variable):
        """A scalar in or behind the variable: its type and an lvalue."""
        name, type = variable.name, variable.type
        if isinstance(type, Struct):
            number = self.random.randrange(len(type.fields))
            element, length = type.fields[number]
            return element, f"{name}.f{number}" + (
                f"[{self.simple_index(length)}]" if length else ""
            )
        if type is WORDS:
            element, length = self.choice([("unsigned", 4)] * 4 + [("u8", 16), ("s8", 16)])
            volatile = "volatile " * self.chance(0.1)
            return Scalar(element), f"(({volatile}{element} *){name})[{self.simple_index(length)}]"
        if type is THING:
            return Scalar("unsigned"), f"{name}->data"
        if isinstance(type, Object):
            is_shared = type.root.has_virtual_base and self.chance(0.4)
            return Scalar("unsigned"), f"{name}->{'base' if is_shared else 'in' + type.root.name}"
        return type, name

    def simple_index(self, length):
        return f"h % {length}" if self.chance(0.2) else self.random.randrange(length)

    def read(self, variable):
        return self.fold(*self.place(variable))

    @staticmethod
    def fold(type, value):
        if type.name == "float":
            return f"bitsOf<unsigned>({value})"
        if type.name == "double":
            return f"fold(bitsOf<u64>({value}))"
        return f"unsigned({value})" if type.name == "unsigned" else f"fold({value})"

    def scalar(self, type):
        if type.name in ("float", "double"):
            return (
                f"({type.name}({self.word(1)} & 1023) * 0.37f + {type.name}({self.word(0)} >> 20))"
            )
        if type.name == "bool":
            return f"bool{self.condition()}"
        if type.name in ("u64", "s64"):
            return f"{type.name}(u64({self.word(1)}) << 29 ^ s64(int({self.word(0)})))"
        if self.chance(0.15):
            return f"{type.name}({self.constant()})"
        return f"{type.name}({self.word()})"

    def value(self, type):
        """An expression of a data type or a function pointer type."""
        if isinstance(type, Scalar):
            return self.scalar(type)
        variable = self.find(lambda v: v.type is type)
        if variable and self.chance(0.6):
            return variable.name
        if isinstance(type, Struct):
            return f"{type.name}{{{', '.join(self.scalar(t) for t, _ in type.leaves(''))}}}"
        return self.function_pointer(type)

    def function_pointer(self, family):
        is_uniform = family.is_collective
        kind = self.random.random()
        if kind < 0.5:
            table, length = self.choice(family.tables)
            return f"{table}[{self.index(length, is_uniform)}]"
        if kind < 0.65:
            return f"&{self.choice(family.functions)}"
        if kind < 0.93:
            return f"({self.condition(is_uniform)} ? {self.value(family)} : {self.value(family)})"
        return f"launder({self.value(family)}, {self.word(0)})"

    def common_object(self, root, is_uniform):
        return f"common{root.name}[{self.index(COMMON_OBJECTS, is_uniform)}]"

    def operation_table(self):
        first, second = self.choice(OPERATION_TABLES), self.choice(OPERATION_TABLES)
        return first if self.chance(0.3) else f"({self.condition()} ? {first} : {second})"
