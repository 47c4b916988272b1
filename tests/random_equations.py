"""Random well-formed equations, written as text and with no help from the checker."""

import random
import re
from typing import NamedTuple

from negfb_cli.base import limits
from negfb_cli.model.equations.definition import Definition

C, M, K = "channels", "outputs", "k"
SQUEEZES = ["tanh({})", "sigmoid({})", "clip({}, -1, 1.5)"]
ENTRYWISE = [
    *SQUEEZES,
    "abs({})",
    "sign({})",
    "relu({})",
    "sqrt(abs({}))",
    "exp(-abs({}))",
    "log(1 + abs({}))",
    "({}) ** 2",
    "({}) ** 3",
    "tanh({}) ** whole",
    "abs({}) ** 1.5",
    "(1 + abs({})) ** -0.5",
    "(1 + abs({})) ** -a",
    "2 ** tanh({})",
]
PAIRS = [
    "({} * {})",
    "({} / (1 + abs({})))",
    "maximum({}, {})",
    "minimum({}, {})",
    "(2 + tanh({})) ** tanh({})",
    *(f"({{}} {relation} {{}})" for relation in ("<", "<=", ">", ">=", "==", "!=")),
]
SPARSE = ["relu({})", "({} > 0.3)", "maximum({}, 0)", "where({} > 0, a, 0)"]


class Style(NamedTuple):
    """The sizes to choose from, and the kind of rule to lean towards."""

    channels: tuple[int, ...] = (1, 2, 3, 4, 5, 7, 8, 9, 13, 17)
    outputs: tuple[int, ...] = (1, 2, 3, 4, 5, 8, 9, 11)
    k: tuple[int, ...] = (1, 2, 3, 6, 10)
    lines: int = 4
    depth: int = 3
    polynomial: float = 0.0  # the share of operations that are sums and products
    sparse: float = 0.0  # the share of activities that are rectified
    hebbian: bool = False  # whether W appears, as a rule, only in W @ x and in a Hebbian change


STYLES = {
    "small": Style(),
    "tiny": Style((1, 2, 3, 5, 6, 9, 17), (1, 2, 3, 5), (1, 2, 3, 5)),
    "polynomial": Style(lines=2, depth=2, polynomial=0.95),
    "medium": Style((16, 33, 67, 130), (17, 24, 35, 70), (2, 9, 40), depth=2),
    "sparse": Style((9, 33, 70), (32, 37, 65), (8, 9, 33), depth=2, polynomial=0.7, sparse=0.7),
    "hebbian": Style((131, 256, 701), (128, 131), (2, 5), lines=2, depth=2, hebbian=True),
    "deferred": Style((3, 9, 21, 70), (3, 8, 13, 37), (2, 5), lines=2, depth=2, hebbian=True),
    "large": Style((2051,), (129,), (2, 65), lines=1, depth=1, polynomial=0.7, hebbian=True),
}


def random_definition(seed, style):
    rng = random.Random(seed)
    while True:
        definition = _Author(rng, style).definition()
        if _is_within_limits(definition.text):
            return definition


def _is_within_limits(text):
    """Counted generously."""
    return (
        len(re.findall(r"@|\w\(", text)) <= limits.EQUATION_CALLS
        and len(re.findall(r"solve|settle|inv", text)) <= limits.EQUATION_SOLUTIONS
        and len(re.findall(r"[-+*/@=<>\[:]|\w\(|\.T", text)) <= limits.EQUATION_OPERATIONS
    )


class _Author:
    def __init__(self, rng, style):
        self.rng, self.style = rng, style
        self.sizes = {C: rng.choice(style.channels), M: rng.choice(style.outputs), "3": 3}
        self.sizes[K] = rng.choice(style.k)
        self.weights = {"W": (M, C)} | {name: self.shape() for name in "ABV"[: rng.randrange(4)]}
        self.weights = dict(rng.sample(list(self.weights.items()), len(self.weights)))
        remembers = not self.chance(max(0.5, style.polynomial))
        self.memory = {name: self.shape() for name in rng.sample("mny", 2) if remembers}
        if "y" in self.memory:
            self.memory["y"] = (M,)
        self.known = {"x": (C,), **self.weights, **self.memory}
        self.unread, self.loops, self.lines, self.constraining = [], {}, [], False

    def definition(self):
        self.statements(self.rng.randint(0, self.style.lines))
        axes = self.known.get("y") or self.rng.choice([(M,)] * 8 + [(), (C,), (K,)])
        self.assign("y", axes, self.gathering(axes, self.activity(axes)))
        self.statements(self.rng.randrange(2))
        learned = [name for name in self.weights if name == "W" or self.chance(0.8)]
        for name in self.rng.sample(learned, len(learned)):
            self.change(name, self.weights[name])
        for name, axes in self.memory.items():
            if self.chance(0.6):
                self.write(f"{name} = 0.5 * {name} + tanh({self.value(axes)})")
        self.constraints()
        parameters = {"a": 0.7, "b": -0.4, K: self.sizes[K], "whole": self.rng.randrange(4)}
        sizes = self.sizes[C], self.sizes[M]
        weights, memory = map(_declared, (self.weights, self.memory))
        return Definition("\n".join(self.lines), weights, memory, parameters, *sizes)

    def chance(self, share):
        return self.rng.random() < share

    def axis(self):
        wide = self.sizes[C] > 1000
        return self.rng.choice([M, M, M, K, "3"] + [C, C] * (not wide))

    def shape(self):
        one, other = self.axis(), self.axis()
        return self.rng.choice([(), (one,), (one,), (M,), (one, other), (one, one)])

    def write(self, line):
        self.lines.append("    " * len(self.loops) + line)

    def assign(self, name, axes, value):
        self.write(f"{name} = {value}")
        self.known[name] = axes

    def statements(self, count):
        for _ in range(count):
            kinds = [self.new_activity] * 3 + [self.reassignment] * 2
            self.rng.choice(kinds + [self.loop] * 2 * (len(self.loops) < 2))()

    def new_activity(self):
        name, axes = f"u{len(self.lines)}", self.shape()
        self.assign(name, axes, self.activity(axes))
        self.unread.append(name)

    def activity(self, axes):
        value = self.value(axes)
        if axes == (M,) and self.chance(0.6):
            value = self.rng.choice(["W @ x", f"W @ x + {value}", f"{value} - W @ x"])
        return self.rng.choice(SPARSE).format(value) if self.chance(self.style.sparse) else value

    def reassignment(self):
        names = [name for name in self.known if name not in self.weights]
        names = [name for name in names if name != "x" or self.chance(0.2)]
        if not names:
            return self.new_activity()
        target, axes = self.part_of(name := self.rng.choice(names), self.known[name])
        value = self.activity(axes)
        if self.loops and not self.chance(max(self.style.polynomial, self.style.sparse)):
            value = self.rng.choice(SQUEEZES).format(value)
        forms = ["{0} = {1}", "{0} = {1}", "{0} += 0.1 * ({1})", "{0} = {0} - {2} * ({1})"]
        return self.write(self.rng.choice(forms).format(target, value, self.value((), 1)))

    def part_of(self, array, axes):
        """The array, or a row or an entry of it."""
        indices = []
        while axes and self.chance(0.7 if axes[0] in self.loops.values() else 0.1):
            indices.append(self.index(axes[0]))
            axes = axes[1:]
        return f"{array}[{', '.join(indices)}]" if indices else array, axes

    def index(self, axis):
        counters = [name for name, own in self.loops.items() if own == axis and name in "ij"]
        return self.rng.choice(counters * 4 + [str(self.rng.randrange(self.sizes[axis]))])

    def loop(self):
        axis, counter = self.axis(), "ij"[len(self.loops)]
        if self.sizes[axis] > (10 if self.loops else 40):
            axis = "3"
        counter = counter if self.chance(0.7) else f"_{len(self.loops)}"
        self.write(f"for {counter[0]} in range({axis}):")
        self.loops[counter] = axis
        self.statements(self.rng.randint(0, 1))
        self.reassignment()
        del self.loops[counter]

    def gathering(self, axes, value):
        """Every activity must be read."""
        while self.unread:
            name = self.unread.pop()
            value = f"{value} + 0.3 * {self.converted(name, self.known[name], axes)}"
        return value

    def converted(self, name, has, wanted):
        if has == wanted:
            return name
        if len(has) == len(wanted) == 1:
            return f"({self.value(wanted + has, 0)} @ {name})"
        return f"mean({name}) * {self.value(wanted, 0)}"

    def change(self, name, axes):
        if axes and self.sizes[axes[0]] <= 40 and self.chance(0.12):
            self.write(f"for i in range({axes[0]}):")
            self.loops["i"] = axes[0]
            self.write(f"d{name}[i] = {self.gathering(axes[1:], self.value(axes[1:]))}")
            del self.loops["i"]
        elif len(axes) == 2 and self.chance(0.9 if self.style.hebbian else 0.6):
            post, pre = (self.vector(axis) for axis in axes)
            gate = self.rng.choice(["", "", f"{self.value((), 1)} * "])
            decays = ["", f" - {name}", f" - {self.value((), 1)} * {name}"]
            decays += [f" - diag({post}) @ {name}", f" + {self.value(axes, 1)}"][: self.spread]
            post = self.gathering(axes[:1], post)
            self.write(f"d{name} = {gate}outer({post}, {pre}){self.rng.choice(decays)}")
        else:
            self.write(f"d{name} = {self.gathering(axes, self.value(axes))}")
        if self.chance(0.25):
            self.known[f"d{name}"] = axes

    @property
    def spread(self):
        return 0 if self.style.hebbian and self.chance(0.9) else 2

    def vector(self, axis):
        usual = [name for name in "xy" if self.known.get(name) == (axis,)]
        return usual[0] if usual and self.chance(0.75) else self.value((axis,), 1)

    def constraints(self):
        self.known, self.constraining = dict(self.weights), True
        for name, axes in self.weights.items():
            if self.chance(0.25) and (name != "W" or self.spread):
                target, axes = self.part_of(name, axes)
                forms = [f"relu({target})", f"{target} + 0.1 * tanh({self.value(axes, 2)})"]
                forms += [f"unit_rows({target})"] * bool(axes)
                self.write(f"{target} = {self.rng.choice(forms)}")

    def value(self, axes, depth=None):
        """An expression with these axes, which needs no brackets around it."""
        depth = self.style.depth if depth is None else depth
        if depth <= 0 or self.chance(0.15):
            return self.leaf(axes)
        plain = self.chance(max(0.5, self.style.polynomial))
        forms = self.sums_and_products(axes) if plain else self.other_operations(axes)
        template, *operands = self.rng.choice(forms)
        return f"({template.format(*(self.value(each, depth - 1) for each in operands))})"

    def leaf(self, axes):
        known = {n: own for n, own in self.known.items() if n != "W" or self.spread}
        names = [name for name, own in known.items() if own == axes] * 3
        for name, own in known.items():
            if len(own) == 2 and own[::-1] == axes:
                names += [f"{name}.T"] * 2
            for turned, order in ("", own), (".T", own[::-1]):
                if own and order[1:] == axes:
                    names.append(f"{name}{turned}[{self.index(order[0])}]")
            if len(own) == 2 and not axes:
                names.append(f"{name}[{self.index(own[0])}, {self.index(own[1])}]")
        sizes = ", ".join(axes)
        fills = [f"ones({sizes})", f"ones({sizes})", f"zeros({sizes})"]
        if not axes:
            fills = ["a", "b", "0.5", "2", "0", "(-1)", "(t / 50)", "(1 / channels)", "whole"]
            fills += [f"({name} / 9)" for name in self.loops if name in "ij"]
        if len(axes) == 2:
            fills += [f"eye({axes[0] if axes[0] == axes[1] else sizes})"] * 3
        if not self.constraining and not self.chance(self.style.polynomial):
            fills += [f"normal({sizes})", f"uniform({sizes})"] * (self.sizes[C] < 100 or not axes)
            fills += ["(sample / batch)"] * (not axes)
        return self.rng.choice(names if names and self.chance(0.8) else fills)

    def sums_and_products(self, axes):
        """Each form is a template, and the axes of its operands."""
        n, either = self.axis(), self.rng.choice([axes, axes, ()])
        scaled = f" / {self.sizes[n]}" if self.sizes[n] > 4 else ""
        forms = [("{} + {}", axes, either), ("{} - {}", either, axes), ("-{}", axes)]
        forms += [("{} * {}", (), axes), ("{} * {}", axes, either), ("{} / a", axes)]
        forms += [("{} @ {}" + scaled, (*axes[:1], n), (n, *axes[1:]))] * 3
        match axes:
            case ():
                forms += [(f"{each}({{}})", self.shape()) for each in ("mean", "mean", "sum")]
                forms += [(f"{{}}[{self.index(n)}]", (n,))]
            case (a,):
                forms += [("{} @ {}" + scaled, (n,), (n, a))] * 2
                forms += [(f"{{}}[{self.index(n)}]", (n, a))]
                forms += [("diag({})", (a, a))] * (self.sizes[a] < 1000)
                forms += self.solutions(axes)
            case (a, b):
                forms += [("outer({}, {})", (a,), (b,))] * 3 + [("{}.T", (b, a))]
                forms += [("tril({})", axes), ("triu({})", axes), *self.solutions(axes)]
                if self.sizes[a] < 1000:
                    forms += [("diag({}) @ {}", (a,), axes)]
                    forms += [("tril(outer({}, {})) @ {}", (a,), (a,), axes)]
                    forms += [(f"(eye({a}) - outer({{}}, {{}})) @ {{}}", (a,), (a,), axes)]
                forms += [("{} @ diag({})", axes, (b,))] * (self.sizes[b] < 1000)
                forms += [("diag({})", (a,)), ("offdiag({})", axes)] * (a == b) * 2
        return forms

    def solutions(self, axes):
        a, n = axes[0], self.axis()
        near = f"2 * eye({a}) + tanh({{0}}) / {self.sizes[a]}"
        forms = [
            (f"solve(eye({a}) + {{0}} @ {{0}}.T, {{1}})", (a, n), axes),
            (f"solve({near}, {{1}})", (a, a), axes),
            (f"settle({near}, {{1}})", (a, a), axes),
            (f"inv({near}) @ {{1}}", (a, a), axes),
            (f"solve({{0}} + 0.1 * eye({a}), {{1}})", (a, a), axes),
        ]
        return [self.rng.choice(forms)] * (self.sizes[a] < 200)

    def other_operations(self, axes):
        either = self.rng.choice([axes, axes, ()])
        forms = [(self.rng.choice(ENTRYWISE), axes)] * 4
        forms += [(self.rng.choice(PAIRS), *self.rng.sample([axes, either], 2))] * 3
        forms += [("where({} > 0, {}, {})", *self.rng.sample([axes, either, ()], 3))]
        forms += [("clip({}, {}, {})", *self.rng.sample([axes, either, ()], 3))]
        if not axes:
            forms += [(f"{each}({{}})", self.shape()) for each in ("max", "min", "norm")] * 2
        forms += [("unit_rows({})", axes)] * bool(axes)
        return forms + [("rank({}) / 9", axes)] * (len(axes) == 1)


def _declared(variables):
    return {name: [3 if each == "3" else each for each in axes] for name, axes in variables.items()}
