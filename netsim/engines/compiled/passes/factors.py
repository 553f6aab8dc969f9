"""Splits a synapse's term into products of a source part, a target part and a part of its own."""

from dataclasses import dataclass
from typing import Literal

from netsim.equations.tree import ONE, Call, Expr, Num, Param, add_all, call, is_call, rewrite
from netsim.model.terms import At, Clock, Side

# Beyond this, passes over the matrix cost more than working the term out as it stands.
MAX_PRODUCTS = 6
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
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Product(*(call(function, mine, theirs) for mine, theirs in pairs))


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


def products(term: Expr) -> list[Product]:
    """Products that add up to the term, however it was spelled."""
    reach = reaches(term)
    found: dict[Expr, list[Product]] = {}
    for node, kind in reach.items():
        split = None
        if kind == "own" and isinstance(node, Call) and _has_sides(node):
            split = _split(node, [found[item] for item in node.arguments])
        whole = [Product(**{kind: node})]
        found[node] = split if split and len(split) <= MAX_PRODUCTS else whole
    return found[term]


def _has_sides(node: Expr) -> bool:
    return any(isinstance(item, At | Param | Clock | Num) for item in node.arithmetic)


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
        # The square of a sum is not multiplied out, as its terms could cancel badly.
        case "**", [[base], [Product(scalar=Num(power) as exponent)]] if power.is_integer():
            if node.arguments[1] is exponent:
                return [base.combined("**", Product(*[exponent] * 4))]
    return None


def with_angles_apart(term: Expr) -> Expr:
    """Writes the sine or cosine of a source's angle plus a target's with those of each alone.

    Only where the term is linear in it: the new form may exceed 1, or miss 0, by a rounding error.
    """

    def expand(node: Expr) -> Expr:
        if not (isinstance(node, Call) and node.function in ("sin", "cos")):
            return node
        parts = products(node.arguments[0])
        if reaches(node)[node] != "own" or any(
            it.own is not ONE or ONE not in (it.pre, it.post) for it in parts
        ):
            return node
        pre = add_all(it.scalar * it.pre for it in parts if it.post is ONE)
        post = add_all(it.scalar * it.post for it in parts if it.post is not ONE)
        if node.function == "sin":
            return call("sin", pre) * call("cos", post) + call("cos", pre) * call("sin", post)
        return call("cos", pre) * call("cos", post) - call("sin", pre) * call("sin", post)

    def is_linear(node: Expr) -> bool:
        match node:
            case Call("/", (_, divisor)):
                return reaches(divisor)[divisor] != "own"
        return isinstance(node, Call) and node.function in ("+", "-", "*", "neg")

    return rewrite(term, expand, is_linear)


def off_side(expr: Expr) -> Expr:
    """A part that reads one side only, as that side's group would write it."""
    return rewrite(expr, lambda node: node.term if isinstance(node, At) else node, is_call)
