"""Random function bodies, free of races and of undefined behaviour.

A body folds all that it computes into `h`. Threads write only their own memory, apart from
exchanges between barriers and atomics whose order does not matter.
"""

from contextlib import contextmanager, nullcontext

from expressions import Expressions, Variable
from model import THING, WORD, WORDS, Family, Object, Scalar, Struct

MAX_DEPTH = 2


class Body(Expressions):
    def __init__(self, model, family, budget):
        """`family` is None for a kernel. About `budget` statements may run in the body."""
        super().__init__(model)
        self.family = family
        self.budget = budget
        self.cost = 0
        self.lines = []
        self.nesting = 0
        self.repeats = 1
        self.name_count = 0
        self.may_recurse = bool(family and family.is_recursive)
        # Whether all threads of the block are here together.
        self.is_converged = not family or family.is_collective
        self.free_storage = []

    def emit(self, text):
        self.lines.append("  " * (self.nesting + 1) + text)
        self.cost += self.repeats

    def fresh(self):
        self.name_count += 1
        return f"v{self.name_count}"

    def add(self, name, type, **traits):
        self.variables.append(Variable(name, type, **traits))
        return self.variables[-1]

    def declare(self, type, value, **traits):
        name = self.fresh()
        self.emit(f"{type.name} {name} = {value};")
        return self.add(name, type, **traits)

    def observe(self, variable):
        type = variable.type
        if isinstance(type, Family):
            other = self.function_pointer(type)
            self.emit(f"h = stir(h, {variable.name} {self.choice(['==', '!='])} {other});")
        elif isinstance(type, Struct):
            for leaf in type.leaves(variable.name):
                self.emit(f"h = stir(h, {self.fold(*leaf)});")
        else:
            self.emit(f"h = stir(h, {self.read(variable)});")

    def close_scope(self, first):
        for variable in self.variables[first:]:
            if self.chance(0.7):
                self.observe(variable)
        for variable in reversed(self.variables[first:]):
            if variable.storage:
                self.destroy(variable)
        del self.variables[first:]

    @contextmanager
    def scope(self, head, is_uniform, repeats=1):
        saved = self.is_converged, self.repeats, len(self.variables)
        self.emit(head + " {")
        self.nesting += 1
        self.is_converged &= is_uniform
        self.repeats *= repeats
        yield
        self.close_scope(saved[2])
        self.is_converged, self.repeats, _ = saved
        self.nesting -= 1
        self.emit("}")

    def statements(self, count):
        kinds = [self.assign] * 4 + [self.call] * 4 + [self.new_variable, self.rare]
        kinds += [self.repeat_call] * (1 if self.family else 5) * (self.nesting < 2)
        kinds += [self.repoint] + [self.communicate] * 2 * self.is_converged
        kinds += [self.branch, self.loop] * (2 - self.nesting)
        for _ in range(count):
            self.choice(kinds)()

    # Variables

    def assign(self):
        variable = self.find(lambda v: v.is_mutable and not isinstance(v.type, Family))
        type, place = self.place(variable)
        if isinstance(variable.type, Struct) and self.chance(0.2):
            type, place = variable.type, variable.name
        self.emit(f"{place} = {self.value(type)};" if place != "h" else f"h += {self.word()};")

    def new_variable(self):
        model = self.model
        callbacks = [f for f in self.callable_families() if not f.receiver]
        type = self.choice([model.data_type(), WORDS, THING, *model.objects.values(), *callbacks])
        self.create(type, self.is_converged and self.chance(0.3))

    def create(self, type, is_uniform=False):
        if isinstance(type, Object):
            return self.create_object(type, is_uniform)
        if type not in (WORDS, THING):
            return self.declare(type, self.value(type))
        name = self.fresh()
        if type is THING:
            table = self.operation_table()
            if self.chance(0.2):
                operations = (f"&{self.choice(f.functions)}" for f in self.model.operations)
                self.emit(f"const Ops {name}Ops{{{', '.join(operations)}}};")
                table = f"{self.condition()} ? &{name}Ops : {table}"
            self.emit(f"Thing {name}{{{table}, {self.word(1)}}};")
            return self.declare(THING, f"&{name}")
        self.emit(f"unsigned {name}[4] = {{{', '.join(self.word(0) for _ in range(4))}}};")
        other = self.find(lambda v: v.type is WORDS)
        is_mixed = other and self.chance(0.3)
        return self.declare(
            WORDS, f"{self.condition()} ? {name} : {other.name}" if is_mixed else name
        )

    def create_object(self, type, is_uniform):
        root = type.root
        if type.is_const and self.chance(0.7):
            value = self.common_object(root, is_uniform)
            return self.declare(type, value, is_mutable=False, is_uniform=is_uniform)
        traits = {"is_mutable": not type.is_const, "is_uniform": is_uniform}
        if self.chance(0.5) or (self.family and self.chance(0.5)):
            names = [self.fresh() for _ in range(self.choice([1, 2, 2]))]
            for name in names:
                self.emit(
                    f"{self.choice(self.model.subclasses(root)).name} {name}{{{self.word(1)}}};"
                )
            first, last = (f"({type.name})&{name}" for name in (names[0], names[-1]))
            return self.declare(type, f"{self.condition(is_uniform)} ? {first} : {last}", **traits)
        if self.free_storage and self.chance(0.7):
            storage = self.free_storage.pop()
        else:
            storage = "&" + self.fresh()
            self.emit(f"Storage {storage[1:]};")
        value = f"make{root.name}({storage}, {self.selector(is_uniform)}, {self.word(1)})"
        return self.declare(type, value, storage=storage, **traits)

    def destroy(self, variable):
        name = variable.name
        self.emit(f"{name}->log{variable.type.root.name} = &h;")
        self.emit(f"{name}->~{variable.type.root.name}();")

    def obtain(self, type, is_uniform=False):
        """A variable that converts to `type`."""

        def fits(variable):
            if isinstance(type, Object) and isinstance(variable.type, Object):
                return variable.type.root is type.root and variable.type.is_const <= type.is_const
            return variable.type.name == type.name

        found = self.find(lambda v: fits(v) and v.is_uniform >= is_uniform)
        return found if found and self.chance(0.9) else self.create(type, is_uniform)

    def repoint(self, variable=None):
        """Makes a pointer point elsewhere, or changes the class of its object."""
        variable = variable or self.find(lambda v: not isinstance(v.type, Scalar | Struct))
        if not variable or variable.name[0] != "v":
            return self.assign()
        name, type = variable.name, variable.type
        is_uniform = variable.is_uniform or (isinstance(type, Family) and type.is_collective)
        if is_uniform and not self.is_converged:
            self.assign()
        elif isinstance(type, Family):
            self.emit(f"{name} = {self.function_pointer(type)};")
        elif type is THING:
            self.emit(f"{name}->ops = {self.operation_table()};")
        elif type is WORDS:
            # Only what was declared earlier lives long enough.
            earlier = self.variables[: self.variables.index(variable) + 1]
            self.emit(f"{name} = {self.choice([v for v in earlier if v.type is WORDS]).name};")
        elif variable.storage and self.chance(0.5):
            self.emit(f"{name} = {name}->become{type.root.name}({variable.storage});")
        elif variable.storage:
            self.destroy(variable)
            kind = self.uniform() if is_uniform else "h"
            self.emit(f"{name} = make{type.root.name}({variable.storage}, {kind}, h);")
        elif type.is_const:
            self.emit(f"{name} = {self.common_object(type.root, is_uniform)};")

    def rare(self):
        name, words = self.fresh(), self.find(lambda v: v.type is WORDS)
        kind = self.random.randrange(6)
        if kind == 0:
            self.emit(f"Pun {name}{{{{{', '.join(self.word(0) for _ in range(4))}}}}};")
            views = [("w", 4), ("h", 8), ("b", 16), ("q", 2)]
            for view, length in self.random.sample(views, 2):
                self.emit(f"{name}.{view}[{self.index(length)}] = {self.word(1)};")
            for view, length in self.random.sample(views, 2):
                self.emit(f"h = stir(h, fold({name}.{view}[{self.index(length)}]));")
        elif kind == 1:
            self.emit(f"atomicAdd(&output[8 * threadCount + {self.index(8)}], {self.word(1)});")
        elif kind == 2:
            operation = self.choice(["atomicAdd", "atomicExch", "atomicXor"])
            self.emit(f"h += {operation}(ownWords() + {self.index(4)}, {self.word(1)});")
        elif kind == 3 and words:
            other = self.obtain(WORDS)
            self.emit(f"h = stir(h, {words.name} == {other.name});")
        elif kind == 4 and self.family and self.nesting and not self.family.is_collective:
            self.emit(f"if {self.condition()} return {self.result()};")
        else:
            self.emit(f"h += scramble({self.word(1)});")

    def result(self):
        type = self.family.result
        if isinstance(type, Scalar) and type.name not in ("float", "double", "bool"):
            return f"{type.name}(h + {self.word(1)})"
        return self.value(type) if type else ""

    # Control

    def branch(self):
        is_uniform = self.chance(0.5)
        with self.scope(f"if {self.condition(is_uniform)}", is_uniform):
            self.statements(self.random.randint(1, 3))
        if self.chance(0.4):
            with self.scope("else", is_uniform):
                self.statements(self.random.randint(1, 2))

    def loop(self):
        with self.loop_scope():
            self.statements(self.random.randint(1, 3))

    @contextmanager
    def loop_scope(self):
        is_uniform, name = self.chance(0.6), self.fresh()
        count = self.choice(["3", f"{self.selector(is_uniform)} % 5"])
        if self.chance(0.9):
            self.emit("#pragma unroll 1")
        head = f"for (unsigned {name} = 0, {name}End = {count}; {name} < {name}End; ++{name})"
        with self.scope(head, is_uniform, repeats=4):
            self.add(name, WORD, is_mutable=False, is_uniform=is_uniform)
            if self.chance(0.25):
                self.emit(f"if {self.condition(is_uniform)} {self.choice(['break', 'continue'])};")
            yield

    def communicate(self):
        value, other = self.word(1), self.word(0)
        expression = self.choice(
            [f"exchange(slots, {value}, {other})"] * 3
            + [f"__shfl_sync(~0u, {value}, {other} % 32)", f"__ballot_sync(~0u, {value} & 1)"]
            + [f"__syncthreads_count({value} & 1)"]
        )
        self.emit(f"h = stir(h, {expression});")

    # Calls

    def callable_families(self):
        limit = self.family.number if self.family else len(self.model.families)
        return [f for f in self.model.families[:limit] if f.is_collective <= self.is_converged]

    def call(self):
        own = self.family
        if self.may_recurse and self.repeats == 1 and own.is_collective <= self.is_converged:
            self.may_recurse = False
            with self.scope("if (depth)", own.is_collective):
                self.call_family(own)
            return
        families = self.affordable_families()
        if not families:
            return self.assign()
        self.call_family(self.choice(families))

    def affordable_families(self):
        room = (self.budget - self.cost) / self.repeats
        return [family for family in self.callable_families() if family.cost <= room]

    def repeat_call(self):
        """Calls through one pointer, in a row or in a loop, with what may change it in between."""
        families = self.affordable_families()
        if not families:
            return self.assign()
        family = self.choice(families)
        pointer = self.obtain(family.receiver or family, family.is_collective and family.is_method)
        with self.loop_scope() if self.chance(0.6) else nullcontext():
            for _ in range(self.choice([1, 2, 2])):
                if family.is_collective <= self.is_converged:
                    self.call_family(family, pointer.name)
                between = [self.assign, self.rare, lambda: self.repoint(pointer)]
                if self.chance(0.6):
                    self.choice(between + [self.communicate] * self.is_converged)()

    def argument(self, type, by_reference):
        if by_reference:
            found = self.find(lambda v: v.type.name == type.name and v.is_mutable)
            return (found or self.create(type)).name
        if isinstance(type, Scalar | Struct | Family):
            return self.value(type)
        return self.obtain(type).name

    def callee(self, family, pointer):
        """The call up to its parenthesis, and the arguments that go with that."""
        number, is_uniform = family.number, family.is_collective
        if family.receiver is THING:
            thing = pointer or self.obtain(THING).name
            return f"{thing}->ops->op{number}", [thing]
        if family.is_method:
            receiver = pointer or self.obtain(family.receiver, is_uniform).name
            if self.chance(0.8):
                return f"{receiver}->m{number}", []
            return f"({receiver}->*{self.function_pointer(family)})", []
        if pointer or self.chance(0.1):
            return pointer or self.choice(family.functions), []
        name = self.fresh()
        if self.chance(0.1):
            self.emit(f"{family.name} {name}[] = {{{self.value(family)}, {self.value(family)}}};")
            return f"{name}[{self.index(2, is_uniform)}]", []
        if self.chance(0.1):
            value = f"{self.condition(is_uniform)} ? nullptr : {self.value(family)}"
            self.emit(f"{family.name} {name} = {value};")
            return f"({name} ? {name} : {self.value(family)})", []
        return f"({self.value(family)})", []

    def call_family(self, family, pointer=None):
        if family is not self.family:
            self.cost += family.cost * self.repeats
        callee, arguments = self.callee(family, pointer)
        if family.is_collective:
            arguments.append(self.uniform())
        if family.is_recursive:
            depth = self.index(MAX_DEPTH + 1, family.is_collective)
            arguments.append("depth - 1" if family is self.family else depth)
        arguments += [self.argument(*parameter) for parameter in family.parameters]
        call = f"{callee}({', '.join(arguments)})"
        if family.result and self.chance(0.9):
            self.observe(self.declare(family.result, call))
        else:
            self.emit(call + ";")
