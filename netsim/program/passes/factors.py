"""Splits a synapse's term into products of a source part, a target part and a part of its own.

`products` regroups only where that rounds as the written term does. `bold_products` also
multiplies out differences and powers, which can cancel or overflow, so its sums must be checked.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from netsim.language.equations.tree import (
    ONE,
    Call,
    Expr,
    Num,
    Param,
    add_all,
    bottom_up,
    call,
    is_call,
    operands,
    rewrite,
)
from netsim.model.storage import is_extreme
from netsim.model.terms import SIDES, At, Clock, Reduction, Side, on_side, opposite

# Beyond this, passes over the matrix cost more than working the term out as it stands.
MAX_PRODUCTS = 6
# More factors of neurons, gathered by side, could leave the range that they kept to in turn.
MAX_SIDED_FACTORS = 3
# A larger number, taken out of a term, could leave the rest too small for single precision.
LARGEST_SCALAR = 1e18

Reach = Literal["scalar", "pre", "post", "own"]


@dataclass(frozen=True)
class Product:
    scalar: Expr = ONE
    pre: Expr = ONE
    post: Expr = ONE
    own: Expr = ONE
    """Whatever needs the synapse itself, or both of its neurons at once."""

    def side(self, side: Side) -> Expr:
        return self.pre if side == "pre" else self.post

    def combined(self, function: str, other: "Product") -> "Product":
        """Each factor multiplied by, divided by or raised to the other's."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Product(
            *[mine if theirs is ONE else call(function, mine, theirs) for mine, theirs in pairs]
        )


def reaches(root: Expr) -> dict[Expr, Reach]:
    """What each node of a synapse's expression depends on."""
    found: dict[Expr, Reach] = {}
    for node in root.arithmetic:
        if isinstance(node, Call):
            kinds = {found[item] for item in node.arguments} - {"scalar"}
            found[node] = "own" if len(kinds) > 1 else kinds.pop() if kinds else "scalar"
        elif isinstance(node, At):
            found[node] = node.side
        else:
            found[node] = "scalar" if isinstance(node, Num | Param | Clock) else "own"
    return found


def products(term: Expr, added_to: Expr | None = None) -> list[Product]:
    """Products that add up to the term, and lose no more to rounding than it does.

    A difference of two stored values is exact when they are close, so it stays whole. That does
    not hold once one of them is a rounded product, nor matter if one is the value `added_to`.
    """
    reach = reaches(term)
    # Known beforehand, the operands keep the walk out of the layers behind them.
    known = {operand: int(reach[operand] in SIDES) for operand in operands(term)}
    factors = bottom_up(term, lambda node, below: _sided_factors(node, below, reach), known)
    if factors > MAX_SIDED_FACTORS:
        return [Product(**{reach[term]: term})]
    rounded = set() if added_to is None else {added_to}
    for node in term.arithmetic:
        match node:
            case Call("*" | "/", _) if reach[node] == "own":
                rounded.add(node)
            case Call("+" | "-" | "neg", arguments) if not rounded.isdisjoint(arguments):
                rounded.add(node)

    def may_split(node: Call, parts: list[list[Product]]) -> bool:
        if node.function in ("+", "-"):
            return node in rounded
        return min(map(len, parts)) == 1 if node.function == "*" else node.function != "**"

    found = _products(term, may_split)
    is_safe = not any(is_extreme(part.scalar, LARGEST_SCALAR) for part in found)
    return found if is_safe else [Product(**{reach[term]: term})]


def _sided_factors(node: Expr, below: list[int], reach: Mapping[Expr, Reach]) -> int:
    if reach.get(node) in SIDES:
        return 1
    if isinstance(node, Call) and node.function in ("*", "/"):
        return sum(below)
    is_sum = isinstance(node, Call) and node.function in ("+", "-", "neg")
    return max(below) if is_sum else 0


def gathered(parts: list[Product]) -> list[Product]:
    """One product, if these have the same weights and differ on one side only."""
    first = parts[0]
    for side in SIDES if len(parts) > 1 else ():
        other = opposite(side)
        if all(part.own is first.own and part.side(other) is first.side(other) for part in parts):
            joined = add_all(part.scalar * part.side(side) for part in parts)
            return [replace(first, scalar=ONE, **{side: joined})]
    return parts


def bold_products(term: Expr) -> list[Product]:
    """Products that add up to the term, however it was spelled."""
    return _products(term, lambda node, parts: True)


def _products(term: Expr, may_split: Callable[[Call, list[list[Product]]], bool]) -> list[Product]:
    found: dict[Expr, list[Product]] = {}
    only_own: set[Expr] = set()
    for node, kind in reaches(term).items():
        if kind == "own" and (not isinstance(node, Call) or only_own.issuperset(node.arguments)):
            only_own.add(node)
        split = None
        if kind == "own" and isinstance(node, Call) and node not in only_own:
            parts = [found[item] for item in node.arguments]
            split = _split(node, parts) if may_split(node, parts) else None
        whole = [Product(**{kind: node})]
        found[node] = split if split and len(split) <= MAX_PRODUCTS else whole
    return found[term]


def _split(node: Call, parts: list[list[Product]]) -> list[Product] | None:
    minus = Product(scalar=Num(-1.0))
    match node.function, parts:
        case "+", [left, right]:
            return left + right
        case "-", [left, right]:
            return left + [minus.combined("*", item) for item in right]
        case "neg", [only]:
            return [minus.combined("*", item) for item in only]
        case "*", [left, right]:
            return [a.combined("*", b) for a in left for b in right]
        case "/", [left, [divisor]]:
            return [item.combined("/", divisor) for item in left]
        case "/", [left, _]:
            return [item.combined("/", Product(own=node.arguments[1])) for item in left]
        case "**", [[base], [Product(scalar=Num(power) as exponent)]] if power.is_integer():
            if node.arguments[1] is exponent:
                return [base.combined("**", Product(*[exponent] * 4))]
    return None


def centred(term: Expr, group: str, is_angle: bool = False) -> Expr:
    """Within one group, takes both sides of a difference from a value that the group has.

    Multiplied out, `v_pre - v_post` then holds the spread of the potentials, and not -70 mV.
    Angles are centred only while they lie close together, or one far off would round the others.
    """
    reach = reaches(term)

    def centre(node: Expr) -> Expr:
        match node:
            case Call("-", (left, right)) if {reach.get(left), reach.get(right)} == {"pre", "post"}:
                reference: Expr = Reduction(off_side(left), group, "max")
                if is_angle:
                    spread = reference - Reduction(off_side(left), group, "min")
                    reference = call("where", call("<", spread, 1), reference, 0)
                first: Side = "pre" if reach[left] == "pre" else "post"
                return (left - on_side(reference, first)) - (
                    right - on_side(reference, opposite(first))
                )
        return node

    return rewrite(term, centre, _is_linear)


def with_angles_apart(term: Expr, centre: Callable[[Expr], Expr]) -> Expr:
    """Writes the sine or cosine of a source's angle plus a target's with those of each alone.

    Only where the term is linear in it: the new form may exceed 1, or miss 0, by a rounding error.
    """

    def expand(node: Expr) -> Expr:
        if not (isinstance(node, Call) and node.function in ("sin", "cos")):
            return node
        parts = bold_products(centre(node.arguments[0]))
        if reaches(node)[node] != "own" or any(
            part.own is not ONE or ONE not in (part.pre, part.post) for part in parts
        ):
            return node
        pre = add_all(part.scalar * part.pre for part in parts if part.post is ONE)
        post = add_all(part.scalar * part.post for part in parts if part.post is not ONE)
        if node.function == "sin":
            return call("sin", pre) * call("cos", post) + call("cos", pre) * call("sin", post)
        return call("cos", pre) * call("cos", post) - call("sin", pre) * call("sin", post)

    return rewrite(term, expand, _is_linear)


def _is_linear(node: Expr) -> bool:
    match node:
        case Call("/", (_, divisor)):
            return reaches(divisor)[divisor] != "own"
    return isinstance(node, Call) and node.function in ("+", "-", "*", "neg")


def off_side(expr: Expr) -> Expr:
    """A part that reads one side only, as that side's group would write it."""
    return rewrite(expr, lambda node: node.term if isinstance(node, At) else node, is_call)
