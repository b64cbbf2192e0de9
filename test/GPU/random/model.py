"""The types, function families and classes of a random program."""

from dataclasses import dataclass, field

SCALARS = ["unsigned"] * 4 + "int u8 s8 u16 short bool u64 s64 float double".split()


@dataclass(eq=False)
class Scalar:
    name: str


@dataclass(eq=False)
class Struct:
    name: str
    # Each field is a type and an array length, or 0.
    fields: list

    def leaves(self, prefix):
        for number, (type, length) in enumerate(self.fields):
            for index in [f"[{i}]" for i in range(length)] or [""]:
                yield type, f"{prefix}.f{number}{index}"


@dataclass(eq=False)
class Words:
    """A pointer to four words that only this thread uses, in any state space."""

    name: str = "unsigned *"


@dataclass(eq=False)
class Thing:
    """A pointer to a C-style object, which points to a table of operations."""

    name: str = "Thing *"


@dataclass(eq=False)
class Object:
    """A pointer to the root of a class tree. Only const ones are shared among threads."""

    root: "Class"
    is_const: bool

    @property
    def name(self):
        return f"{'const ' * self.is_const}{self.root.name} *"


@dataclass(eq=False)
class Family:
    """The functions that one pointer or virtual method can name. Also that pointer's type.

    A function calls only families of a lower number, or its own with a lower `depth`.
    """

    number: int
    # A free function, an operation on a Thing, or a method of an Object.
    receiver: Thing | Object | None
    result: object
    # Each is a type, and whether it is passed by reference.
    parameters: list
    # All threads of a block must make such a call together. Its parameter `u` is uniform.
    is_collective: bool
    is_recursive: bool
    functions: list = field(default_factory=list)
    # Arrays of pointers to the functions, each with its length.
    tables: list = field(default_factory=list)
    # A bound on the statements that a call runs.
    cost: int = 1

    @property
    def name(self):
        return f"F{self.number}"

    @property
    def is_method(self):
        return isinstance(self.receiver, Object)

    def declare(self, name):
        parameters = ["Thing *self"] * isinstance(self.receiver, Thing)
        parameters += ["unsigned u"] * self.is_collective + ["unsigned depth"] * self.is_recursive
        for number, (type, by_reference) in enumerate(self.parameters):
            parameters.append(f"{type.name} {'&' * by_reference}p{number}")
        const = " const" * (self.is_method and self.receiver.is_const)
        return (
            f"{self.result.name if self.result else 'void'} {name}({', '.join(parameters)}){const}"
        )


@dataclass(eq=False)
class Class:
    name: str
    bases: list
    # The families that it declares or overrides.
    methods: list = field(default_factory=list)
    has_virtual_base: bool = False

    def ancestors(self):
        return [self] + [ancestor for base in self.bases for ancestor in base.ancestors()]

    def roots(self):
        return [ancestor for ancestor in self.ancestors() if not ancestor.bases]


WORD, WORDS, THING = Scalar("unsigned"), Words(), Thing()


class Model:
    def __init__(self, random):
        self.random = random
        self.structs = [self.make_struct(f"S{number}") for number in range(3)]
        self.roots = [Class(f"R{number}", []) for number in range(random.choice([1, 2, 2]))]
        self.objects = {(r, const): Object(r, const) for r in self.roots for const in (False, True)}
        self.families = []
        receivers = [None, THING, *self.objects.values()]
        receivers += random.choices([None, None, None, *receivers], k=random.randint(0, 3))
        random.shuffle(receivers)
        # The first is what the host passes to each kernel.
        for receiver in [None, *receivers]:
            self.families.append(self.make_family(receiver))
        self.operations = [family for family in self.families if family.receiver is THING]
        self.classes = self.make_classes()

    def chance(self, probability):
        return self.random.random() < probability

    def make_struct(self, name):
        choice = self.random.choice
        types = choice([["u8", "s8"], ["u8", "short", "u16"], SCALARS, SCALARS])
        count = self.random.randint(1, 3)
        return Struct(
            name, [(Scalar(choice(types)), choice([0, 0, 0, 2, 3])) for _ in range(count)]
        )

    def data_type(self):
        if self.chance(0.3):
            return self.random.choice(self.structs)
        return Scalar(self.random.choice(SCALARS))

    def make_family(self, receiver):
        random = self.random
        is_collective = bool(self.families) and receiver is not THING and self.chance(0.25)
        callbacks = [
            f for f in self.families if not f.receiver and f.is_collective <= is_collective
        ]
        parameters = []
        for _ in range(random.randint(0, 3)):
            pointer = random.choice([WORDS, WORDS, THING, *self.objects.values(), *callbacks])
            type = random.choice([self.data_type(), self.data_type(), WORDS, pointer])
            parameters.append((type, isinstance(type, Scalar | Struct) and self.chance(0.25)))
        plain = [family for family in callbacks if not family.is_collective]
        result = random.choice([None, WORD, self.data_type(), self.data_type(), *plain[:1]])
        # Families that PTX cannot tell apart by their signatures.
        if self.families and self.chance(0.25):
            twin = random.choice(self.families)
            if twin.is_collective <= is_collective:
                result, parameters = twin.result, twin.parameters
        is_recursive = self.chance(0.15)
        return Family(len(self.families), receiver, result, parameters, is_collective, is_recursive)

    def make_classes(self):
        random = self.random
        classes = list(self.roots)
        for root in self.roots:
            root.has_virtual_base = self.chance(0.4)
            root.methods = [f for f in self.families if f.is_method and f.receiver.root is root]
        for number in range(random.choice([1, 2, 2, 3, 4, 8])):
            bases = [random.choice([c for c in classes if len(c.ancestors()) < 5])]
            others = [c for c in self.roots if c not in bases[0].roots()]
            if others and self.chance(0.4):
                bases.insert(random.randrange(2), others[0])
            inherited = [
                method for base in bases for root in base.roots() for method in root.methods
            ]
            classes.append(Class(f"C{number}", bases, [m for m in inherited if self.chance(0.6)]))
        return classes

    def subclasses(self, root):
        return [c for c in self.classes if root in c.roots()]
