"""Writes expressions as lines of scalar code, each in the outermost loop that can hold it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from netsim.engines.compiled.kernels.kernel import Argument, Kernel
from netsim.engines.compiled.kernels.maths import FUNCTIONS
from netsim.engines.compiled.schedule.costs import is_multiplied_out
from netsim.language.equations.functions import COMPARISONS
from netsim.language.equations.propagator import EXTRA_TERMS, SMALL
from netsim.language.equations.random import stream_key
from netsim.language.equations.tree import Call, Expr, Num, Param, Random
from netsim.model.storage import operand_storage, result_storage, working_storage
from netsim.model.terms import MOVING, SAMPLE, TIME, At, CommonRandom, Index, Side, Slot, Storage
from netsim.program.passes.layout import Layout
from netsim.program.workspace import Workspace

TOP, PER_SAMPLE, PER_ROW, PER_ELEMENT = range(4)
Kind = Literal["float64", "float32", "bool"]
_KINDS: dict[str, Kind] = {"d": "float64", "f": "float32", "B": "bool"}
_LITERALS = (0, 1, -1, 2, 0.5)
_OTHER_NAMES = {"int": "trunc", "**": "power", "%": "modulo", "//": "floor_divide"}


class Value(NamedTuple):
    code: str
    kind: Kind
    level: int
    storage: Storage | None = None

    def stored_as(self, storage: Storage | None) -> "Value":
        return Value(self.code, self.kind, self.level, storage)


@dataclass(frozen=True)
class Position:
    """The code for the number of the element, and of a synapse's neurons with their loops."""

    element: str
    neurons: Mapping[Side, tuple[str, int]] = field(default_factory=dict)


class Arithmetic:
    """Each call is worked out in the precision that `model.storage` gives it."""

    def __init__(self, kernel: Kernel, workspace: Workspace, layout: Layout) -> None:
        self.kernel, self.workspace, self.layout = kernel, workspace, layout
        self.batched = workspace.batch > 1
        self._lines: list[list[str]] = [[], [], [], []]
        self._known: list[dict[str, str]] = [{}, {}, {}, {}]
        self._arguments: dict[object, str] = {}
        self._count = 0

    def take(self, level: int) -> list[str]:
        """The lines written so far for one loop, whose values are forgotten."""
        lines, self._lines[level], self._known[level] = self._lines[level], [], {}
        return lines

    def argument(self, key: object, value: Callable[[], Argument]) -> str:
        if key not in self._arguments:
            self._arguments[key] = self.kernel.argument(value())
        return self._arguments[key]

    def size(self, owner: str) -> str:
        size = self.layout.size(owner)
        return str(size) if self.layout.is_narrow(owner) else self.argument(owner, lambda: size)

    def cell(self, slot: Slot, index: str) -> str:
        name = self.argument(slot, lambda: self.layout.array(self.workspace, slot))
        if slot.domain == "scalar":
            return f"{name}[{'sample' if slot.per_sample and self.batched else 0}]"
        if slot.per_sample and self.batched:
            start = f"shifted({name}, sample * {self.size(slot.owner)})"
            name = self._named(start, "bool", PER_SAMPLE).code
        return f"{name}[{index}]"

    def kind_of(self, slot: Slot) -> Kind:
        return _KINDS[self.workspace.network.dtype_of(slot).char]

    def stored(self, expr: Expr, position: Position, slot: Slot) -> str:
        """The code for a value that goes into a slot."""
        is_wide = slot.storage in ("slow", "double")
        return self.converted(self.value(expr, position, is_wide), self.kind_of(slot))

    def value(self, root: Expr, position: Position, is_wide: bool = False) -> Value:
        """`is_wide` says that it will be stored in double, so no slow variable may be narrowed."""
        values: dict[Expr, Value] = {}
        for node in root.arithmetic:
            if isinstance(node, Call):
                values[node] = self._call(node, [values[item] for item in node.arguments])
                continue
            bare = node.term if isinstance(node, At) else node
            where = (position.element, PER_ELEMENT)
            if isinstance(node, At):
                where = position.neurons[node.side]
            storage = operand_storage(bare)
            storage = "double" if is_wide and storage == "slow" else storage
            values[node] = self._operand(bare, *where).stored_as(storage)
        return values[root]

    def converted(self, value: Value, kind: Kind) -> str:
        if value.kind == kind:
            return value.code
        if value.kind == "bool":
            code = f"select({value.code}, np.{kind}(1), np.{kind}(0))"
        else:
            code = f"{value.code} != 0" if kind == "bool" else f"np.{kind}({value.code})"
        return self._named(code, kind, value.level).code

    def _named(self, code: str, kind: Kind, level: int) -> Value:
        if code not in self._known[level]:
            self._count += 1
            self._known[level][code] = f"v{self._count}"
            self._lines[level].append(f"v{self._count} = {code}")
        return Value(self._known[level][code], kind, level)

    def _operand(self, node: Expr, index: str, level: int) -> Value:
        if isinstance(node, Num) and node.value in _LITERALS:
            return Value(f"({float(node.value)})", "float64", TOP)
        if isinstance(node, Param):
            cell = self.argument(node, lambda: self.workspace.parameter_cell(node))
            return self._named(f"{cell}[0]", "float64", TOP)
        if isinstance(node, Num):
            return Value(self.argument(node, lambda: float(node.value)), "float64", TOP)
        if isinstance(node, Slot):
            cell, kind = self.cell(node, index), self.kind_of(node)
            return self._named(f"{cell} != 0" if kind == "bool" else cell, kind, level)
        if isinstance(node, Index):
            return self._named(f"np.float64(np.int32({index}))", "float64", level)
        if isinstance(node, Random):
            return self._draw(node, index)
        return self._clock(node)

    def _draw(self, node: Random, index: str) -> Value:
        stream = self.argument(node, lambda: stream_key(0, node.stream))
        code = f"c.draw_key(context, {stream}, context[c.SAMPLE] + sample)"
        key = self._named(code, "bool", PER_SAMPLE).code
        index = "0" if isinstance(node, CommonRandom) else index
        return self._named(f"random.uniform({key}, np.uint64({index}))", "float64", PER_ELEMENT)

    def _clock(self, node: Expr) -> Value:
        if node is TIME:
            dt = self._operand(self.workspace.network.dt, "", TOP).code
            return self._named(f"context[c.STEP] * {dt}", "float64", TOP)
        if node is SAMPLE:
            return self._named("np.float64(context[c.SAMPLE] + sample)", "float64", PER_SAMPLE)
        if node is MOVING:
            settling = self.argument(MOVING, lambda: self.workspace.settling)
            return self._named(
                f"{settling}[sample * c.SETTLING + c.MOVING] != 0", "bool", PER_SAMPLE
            )
        return self._named("np.float64(context[c.UPDATES])", "float64", TOP)

    def _call(self, node: Call, given: list[Value]) -> Value:
        function, level = node.function, max(item.level for item in given)
        if function in ("and", "or", "not"):
            tests = [self.converted(item, "bool") for item in given]
            joined = {"and": " & ", "or": " | "}.get(function, "").join(tests)
            return self._named(f"not {joined}" if function == "not" else joined, "bool", level)
        if function == "int" and given[0].kind == "bool":
            return given[0]
        if function == "propagator":
            return self._propagator(node, given, level)
        numbers = given[1:] if function == "where" else given
        working = working_storage(node, [item.storage for item in given])
        is_real = working == "real" or {item.kind for item in numbers} == {"bool"}
        is_real = function == "single" or (is_real and function not in ("poisson", "double"))
        kind = _KINDS[self.workspace.network.dtype.char] if is_real else "float64"
        codes = [self.converted(item, kind) for item in numbers]
        if function == "where":
            codes.insert(0, self.converted(given[0], "bool"))
        if function in COMPARISONS:
            return self._named(_spelled(node, codes, kind), "bool", level)
        value = self._named(_spelled(node, codes, kind), kind, level)
        return value.stored_as(result_storage(node, working))

    def _propagator(self, node: Call, given: list[Value], level: int) -> Value:
        """All of a system's values share one solution."""
        position = node.arguments[0]
        assert isinstance(position, Num)
        entries = "".join(f"{self.converted(item, 'float64')}, " for item in given[1:])
        solved = self._named(f"both_matrices(({entries}), {SMALL}, {EXTRA_TERMS})", "bool", level)
        value = self._named(f"{solved.code}[{int(position.value)}]", "float64", level)
        return value.stored_as("double")


def _spelled(node: Call, codes: list[str], kind: Kind) -> str:
    function, listed = node.function, ", ".join(codes)
    match function, node.arguments:
        case "**", (_, Num(power)) if is_multiplied_out(power):
            product = " * ".join([codes[0]] * abs(int(power)))
            return product if power > 0 else f"np.{kind}(1) / ({product})"
        case "**", (_, Num(0.5)):
            return f"np.sqrt({codes[0]})"
        case "single" | "double", _:
            return codes[0]
        case "neg", _:
            return f"-{codes[0]}"
        case "where", _:
            return f"select({listed})"
        case "maximum" | "minimum", _:
            # Written so that a NaN in the first argument comes through.
            order = "<" if function == "maximum" else ">"
            return f"select({codes[0]} {order} {codes[1]}, {codes[1]}, {codes[0]})"
        case "poisson", _:
            return f"maths.poisson({listed})"
    if function in ("+", "-", "*", "/", *COMPARISONS):
        return f"{codes[0]} {function} {codes[1]}"
    name = _OTHER_NAMES.get(function, function)
    return f"{name}_{kind}({listed})" if f"{name}_{kind}" in FUNCTIONS else f"np.{name}({listed})"
