"""Rewrites the user's expressions, as little as it can, into what Brian2 understands."""

import ast
import copy
import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace

from netsim.errors import Place
from netsim.interop.brian2.draft import Draft
from netsim.language.equations import brian
from netsim.language.equations.functions import REDUCTIONS
from netsim.language.equations.quantities import as_expression
from netsim.language.equations.syntax import parse_expression
from netsim.language.equations.translator import Typed, translate
from netsim.model.terms import SIDES, Side, Var

_AS_IN_BRIAN = {"t", "dt", "i", "j", "N", "N_pre", "N_post", "N_incoming", "N_outgoing"}


def parsed(raw: float | str, place: Place) -> ast.expr:
    """An amount or an expression; `10 ms` becomes `10 * ms`."""
    text = str(raw).replace("\N{MICRO SIGN}", "u").replace("\N{GREEK SMALL LETTER MU}", "u")
    return parse_expression(as_expression(text), place)


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function), list(arguments), [])


class Wording:
    """Remembers the variables that rewriting has added, so that each is added once."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._known: dict[Hashable, str] = {}

    def coordinate(self, owner: str, name: str) -> str:
        draft = self.draft
        if (owner, name) not in self._known:
            self._known[owner, name] = own = draft.names.coordinate(name)
            draft.added[owner].append(f"{own} : 1 (constant)")
            values = draft.at_start(
                owner, draft.network.definitions.scopes.of(owner).names[name].expr
            )
            source = draft.array(f"{owner}.{own}", draft.in_brian_order(owner, values))
            draft.settings[owner].append(f"{draft.names.parts[owner]}.{own} = {source}")
        return self._known[owner, name]

    def counter(self, owner: str, name: str) -> str:
        counters = self.draft.counters
        if (owner, name) not in counters:
            stem = "sample_number" if name == "sample" else name
            counters[owner, name] = self.draft.add_variable(owner, stem, "1", "shared")
        return counters[owner, name]

    def past(self, var: Var, steps: int) -> str:
        draft = self.draft
        if (var, steps) not in self._known:
            name, unit = draft.names.variables[var], draft.declared[var].equation.unit
            self._known[var, steps] = own = draft.add_variable(var.owner, f"{name}_delayed", unit)
            target = f"{draft.names.parts[var.owner]}.{own}"
            draft.delay_lines.append(f'DelayLine({target}, "{name}", steps={steps})')
        return self._known[var, steps]

    def reduction(self, owner: str, function: str, term: str, dim: brian.Dimension) -> str:
        draft, key = self.draft, (owner, function, term)
        if key not in self._known:
            stem = f"{function}_{term}" if term.isidentifier() else f"{owner}_{function}"
            self._known[key] = own = draft.add_variable(owner, stem, brian.unit_name(dim))
            target = f"{draft.names.parts[owner]}.{own}"
            draft.sums[key] = f'reduction(np.{function}, {target}, "{term}")'
        return self._known[key]


@dataclass
class Rewriter:
    """For one object. Brian2 tells conditions from numbers, and wants a unit on 0 and inf."""

    wording: Wording
    owner: str
    place: Place
    delayed: Collection[Side] = ()
    local: dict[str, tuple[str, Typed]] = field(default_factory=dict)
    """Temporaries, fields and noise: the name in the script, and the unit."""
    reads: set[Hashable] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.draft = self.wording.draft
        self.definitions = self.draft.network.definitions

    def text(
        self, raw: float | str, kind: str = "float", dim: brian.Dimension | None = None
    ) -> str:
        """`kind` is the type of the variable that takes the value."""
        before = parsed(raw, self.place)
        after = self._condition(before) if kind == "boolean" else self._number(before, dim)
        if kind == "integer" and not (isinstance(after, ast.Call) and after.func.id == "int"):  # type: ignore[attr-defined]
            after = _call("int", after)
        # Types put brackets around each value that they fill in.
        written = re.sub(r"(?<![\w)])\(([\d.]+(?:e-?\d+)?)\)", r"\1", " ".join(str(raw).split()))
        is_same = ast.unparse(after) == ast.unparse(before) and as_expression(written).count(
            written
        )
        return written if is_same and written.isascii() else ast.unparse(after)

    def dimension(self, node: ast.expr) -> brian.Dimension:
        more = {name: typed for name, (_, typed) in self.local.items()}
        scope = self.definitions.scopes.of(self.owner, more)
        return translate(ast.unparse(node), scope, self.place).dim

    def _is_condition(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name) and node.id not in self.local:
            found = self.draft.declared.resolve(self.owner, node.id)
            return found is not None and self.draft.declared[found[0]].type == "boolean"
        is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return is_negation or isinstance(node, ast.Compare | ast.BoolOp)

    def _number(self, node: ast.expr, dim: brian.Dimension | None = None) -> ast.expr:
        new = _call("int", self._visit(node)) if self._is_condition(node) else self._visit(node)
        if dim is None or dim.is_dimensionless or not self.dimension(node).is_dimensionless:
            return new
        return ast.BinOp(new, ast.Mult(), ast.parse(brian.unit_name(dim), mode="eval").body)

    def _condition(self, node: ast.expr) -> ast.expr:
        if self._is_condition(node):
            return self._visit(node)
        left, zero = self._alike([node, ast.Constant(0)])
        return ast.Compare(left, [ast.NotEq()], [zero])

    def _alike(self, nodes: list[ast.expr]) -> list[ast.expr]:
        dims = (self.dimension(node) for node in nodes)
        dim = next((it for it in dims if not it.is_dimensionless), None)
        return [self._number(node, dim) for node in nodes]

    def _visit(self, node: ast.expr) -> ast.expr:
        node = copy.copy(node)
        match node:
            case ast.Name(id=name):
                return self._name(name)
            case ast.Constant(value=bool() as value):
                return ast.Constant(int(value))
            case ast.UnaryOp(op=op, operand=operand):
                node.operand = (self._condition if isinstance(op, ast.Not) else self._number)(
                    operand
                )
            case ast.BinOp(left=left, right=right):
                node.left, node.right = self._number(left), self._number(right)
            case ast.BoolOp(values=values):
                node.values = [self._condition(value) for value in values]
            case ast.Compare(left=left, comparators=[right]):
                node.left, *node.comparators = self._alike([left, right])
            case ast.Call(func=ast.Name(id=function), args=arguments):
                return self._function(function, arguments)
        return node

    def _function(self, function: str, arguments: list[ast.expr]) -> ast.expr:
        infinity = ast.parse("1e308", mode="eval").body
        match function, arguments:
            case "int", [value]:
                return _call("int", self._visit(value))
            case "where", [condition, *choices]:
                return _call("where", self._condition(condition), *self._alike(choices))
            case "clip", _:
                return _call("clip", *self._alike(arguments))
            case "maximum" | "minimum", _:
                value, bound, free = self._alike([*arguments, infinity])
                free = ast.parse(ast.unparse(free).replace("1e+308", "inf"), mode="eval").body
                ends = (bound, free) if function == "maximum" else (_negated(free), bound)
                return _call("clip", value, *ends)
            case _, [value] if function in REDUCTIONS:
                inner = replace(self, reads=set())
                term = ast.unparse(inner._number(value))
                key = (self.owner, function, term)
                self.draft.reads.add_edges_from((read, key) for read in inner.reads)
                self.reads.add(key)
                return ast.Name(self.wording.reduction(*key, self.dimension(value)))
        return _call(function, *map(self._number, arguments))

    def _name(self, name: str) -> ast.expr:
        names, (stem, _, ending) = self.draft.names, name.rpartition("_")
        if name in self.local:
            return ast.Name(self.local[name][0])
        if found := self.draft.declared.resolve(self.owner, name):
            return self._variable(*found)
        if name in names.parameters:
            return ast.Name(names.parameters[name])
        if name == "t_in_timesteps":
            return _call("timestep", ast.Name("t"), ast.Name("dt"))
        if name in ("sample", "updates"):
            return ast.Name(self.wording.counter(self.owner, name))
        if name in _AS_IN_BRIAN or name not in self.definitions.scopes.of(self.owner).names:
            return ast.Name(name)
        if ending not in SIDES:
            return ast.Name(self.wording.coordinate(self.owner, name))
        if stem == "i":
            return ast.Name("i" if ending == "pre" else "j")
        group = self.draft.network.sides[self.owner][ending]
        return ast.Name(f"{self.wording.coordinate(group, stem)}_{ending}")

    def _variable(self, var: Var, side: Side | None) -> ast.expr:
        item, name = self.draft.declared[var], self.draft.names.variables[var]
        steps = self.definitions.rate_delays.get(self.owner) if self.delayed else 0
        if steps and side in self.delayed and item.role != "constant":
            return ast.Name(f"{self.wording.past(var, steps)}_{side}")
        if self.definitions.rate_delays.get(self.owner) and not side and item.role == "derived":
            # What it reads is delayed for some of its readers and not for others.
            return parsed(self.text(item.equation.text, item.type, item.dim), self.place)
        self.reads.add(var)
        return ast.Name(f"{name}_{side}" if side else name)


def _negated(node: ast.expr) -> ast.expr:
    return ast.parse(f"-{ast.unparse(node)}", mode="eval").body
