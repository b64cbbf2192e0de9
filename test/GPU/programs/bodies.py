"""The code inside functions and kernels. It is free of races and undefined behaviour."""

OPS, OBJECTS, METHODS, CONSTANTS = 3, 2, 2, 8

# Programs that share an executable get different parameters, so that few calls fit another's.
EXTRA_TYPES = {
    "unsigned": "{}",
    "u64": "u64({}) << 3",
    "Word": "Word{{{}}}",
    "Pair": "Pair{{{}, 5}}",
}


class Bodies:
    def __init__(self, random, seed):
        self.random, self.choice = random, random.choice
        self.extras = [list(EXTRA_TYPES)[seed >> shift & 3] for shift in (0, 2, 4)]
        extras = "".join(f", {type} {name}" for type, name in zip(self.extras, "abc", strict=True))
        self.parameters = f"const Table *t, unsigned x, int fuel{extras}"
        # The names of the virtual functions of Base, and of one that only the device has.
        self.methods, self.device_method = [], None

    def chance(self, probability):
        return self.random.random() < probability

    def constant(self):
        return f"{self.random.getrandbits(self.choice([4, 16, 32]))}u"

    def arguments(self, word, fuel):
        extras = [EXTRA_TYPES[type].format(self.choice([word, "7u"])) for type in self.extras]
        return ", ".join(["t", word, fuel, *extras])

    def index(self, word, length):
        if self.chance(0.3):
            return self.random.randrange(length)
        return f"({word} >> {self.random.randrange(8)}) % {length}"

    def call(self, word, fuel):
        """A call of something in the table."""
        target = f"t->objects[{self.index(word, OBJECTS)}]"
        methods = self.methods + [self.device_method] * bool(self.device_method)
        callee = self.choice(
            [f"t->ops[{self.index(word, OPS)}]"] * 3
            + [f"{target}->{self.choice(methods)}"] * 3
            + [f"({target}->*t->method)", "t->second->other"]
        )
        call = f"{callee}({self.arguments(word, fuel)})"
        return f"ON_DEVICE({call}) ON_HOST(0)" if callee.endswith(str(self.device_method)) else call

    def expression(self, terms=(), device_terms=(), is_for_both=True):
        """The result of a callee. Only the device's version may read `device_terms`."""
        value = f"stir(x, {self.constant()})"
        for term in [f"unsigned({name})" for name in "abc"] + list(terms):
            if self.chance(0.5):
                value = f"({value} {self.choice('+-^')} {term})"
        if self.chance(0.15):
            value = f"({value} + unsigned(float(x & 1023) * 0.25f))"
        on_device = [term for term in device_terms if self.chance(0.3)]
        if self.chance(0.08):
            on_device.append(f"(fuel > 0 ? {self.call('(x * 5 + 1)', 'fuel - 1')} : 0)")
        if not on_device and self.chance(0.7):
            return value
        value = " + ".join([value, *on_device])
        # All of these are the same on the host, which may fold them.
        return f"ON_DEVICE({value}) ON_HOST(0)" if is_for_both else value

    def body(self, terms=(), device_terms=(), is_for_both=True):
        """On one line, so that it fits into a macro."""
        value = self.expression(terms, device_terms, is_for_both)
        if not self.chance(0.1):
            return f"{{ return {value}; }}"
        # All threads store the same value.
        own = f"__shared__ volatile unsigned own; own = {self.constant()}; x += own;"
        return f"{{ ON_DEVICE({own}) return {value}; }}"

    def statement(self, direct_callees, classes, depth=0):
        """One of a kernel, which stirs `h`."""
        kind = self.random.randrange(10)
        fuel = str(self.choice([0, 1, 2, 5]))
        if kind < 2 and depth < 2:
            inner = self.statement(direct_callees, classes, depth + 1)
            if kind == 0:
                return f"if (h & {self.choice([1, 2, 12])}) {{ {inner} }}"
            return f"for (unsigned i = 0, n = h % 4; i < n; ++i) {{ {inner} }}"
        if kind == 2 and depth == 0:
            return "h += exchange(slots, h, h >> 4);"
        if kind == 3:
            return f"h += {self.choice(direct_callees)}({self.arguments('h', fuel)});"
        if kind == 4:
            index, known = self.index("h", OPS), self.choice(["common", "instance<1>"])
            return f"h = stir(h, t->ops[{index}] == {known});"
        if kind == 5:
            call = f"hidden<const Base>(&local)->{self.choice(self.methods)}"
            return (
                f"{{ {self.choice(classes)} local(h); h += {call}({self.arguments('h', fuel)}); }}"
            )
        if kind == 6:
            return f"h = stir(h, t->objects[{self.index('h', OBJECTS)}]->root + t->second->root);"
        return f"h = stir(h, {self.call('h', fuel)});"
