"""What a model's expressions are made of, besides numbers and calls."""

from typing import ClassVar, Literal

from netsim.language.equations.tree import (
    Expr,
    Num,
    Param,
    Random,
    is_call,
    node_class,
    operands,
    remembered,
    rewrite,
)

Side = Literal["pre", "post"]
SIDES: tuple[Side, Side] = ("pre", "post")
# `storage.py` says what these mean.
Storage = Literal["real", "slow", "double", "flag"]
# What an array has a value for. A scalar is one value for all of its owner's neurons or synapses.
Domain = Literal["scalar", "neuron", "synapse"]
Reducer = Literal["sum", "max"]


def opposite(side: Side) -> Side:
    return "post" if side == "pre" else "pre"


@node_class
class Var(Expr):
    """A variable as the user named it, before subexpressions and sums are written out."""

    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}.{self.name}"


@node_class
class Slot(Expr):
    """An array that belongs to a group or a synapse set."""

    owner: str
    name: str
    domain: Domain
    per_sample: bool
    storage: Storage

    def beside(
        self, purpose: str, per_sample: bool | None = None, storage: Storage | None = None
    ) -> "Slot":
        """Another of the same layout, named after this one."""
        per_sample = self.per_sample if per_sample is None else per_sample
        name = f"{self.name} {purpose}"
        return Slot(self.owner, name, self.domain, per_sample, storage or self.storage)

    def __str__(self) -> str:
        return f"{self.owner}.{self.name}"


@node_class
class Index(Expr):
    """Each neuron's number in its group."""

    owner: str


@node_class
class Clock(Expr):
    """A counter that the engine keeps."""

    name: str


TIME, SAMPLE, UPDATES = Clock("t"), Clock("sample"), Clock("updates")
MOVING = Clock("moving")  # 1 for a sample that has not yet settled


@node_class
class CommonRandom(Random):
    """One draw for all the elements, as a (shared) variable needs."""


@node_class
class Past(Expr):
    """A group's variable as it was some steps ago."""

    owner: str
    name: str
    steps: int
    storage: Storage


@node_class
class Wrapper(Expr):
    """A node around one expression."""

    term: Expr

    def _find_children(self) -> tuple[Expr, ...]:
        return (self.term,)

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        names: tuple[str, ...] = self.__match_args__
        return type(self)(children[0], *map(self.__dict__.get, names[1:]))


@node_class
class At(Wrapper):
    """A neuron's operand, seen from a synapse."""

    side: Side

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return on_side(children[0], self.side)


@node_class
class Total(Wrapper):
    """For each neuron on one side of a synapse set, a term summed over its synapses."""

    synapses: str
    side: Side
    reducer: ClassVar[Reducer] = "sum"


@node_class
class Greatest(Total):
    """The greatest term in place of the sum; minus infinity for a neuron with no synapses."""

    reducer: ClassVar[Reducer] = "max"


@node_class
class RareTotal(Total):
    """Its term is `where(wanted, term, 0)`, and few neurons want it."""


@node_class
class Reduction(Wrapper):
    """The sum, mean, max or min over a group's neurons."""

    owner: str
    function: str


@node_class
class Average(Wrapper):
    """For each neuron or synapse, the mean over the samples of a batch."""

    owner: str


@node_class
class Precomputed(Wrapper):
    """The same value as its term, but worked out beforehand and stored."""

    owner: str


def on_side(expr: Expr, side: Side) -> Expr:
    """A group's expression as a synapse reads it."""

    def wrap(node: Expr) -> Expr:
        return node if is_call(node) or isinstance(node, Num | Param | Clock) else At(node, side)

    return rewrite(expr, wrap, is_call) if is_call(expr) else wrap(expr)


@remembered
def is_per_sample(node: Expr, below: list[bool]) -> bool:
    """Whether the samples of a batch can differ in it."""
    if below:
        return any(below) and not isinstance(node, Average)
    if isinstance(node, Slot):
        return node.per_sample
    return node is SAMPLE or node is MOVING or isinstance(node, Random | Past)


@remembered
def _reads_time(node: Expr, below: list[bool]) -> bool:
    return node is TIME or any(below)


def is_scalar(node: Expr) -> bool:
    """Whether it is stored as one value for all the neurons or synapses."""
    return isinstance(node, Reduction) or (isinstance(node, Slot) and node.domain == "scalar")


def is_fixed(expr: Expr) -> bool:
    """Whether it keeps its value throughout a trial's `run`, learning aside."""
    return not is_per_sample(expr) and not (expr.has(Clock) and _reads_time(expr))


def bare_operands(expr: Expr) -> list[Expr]:
    return [node.term if isinstance(node, At) else node for node in operands(expr)]
