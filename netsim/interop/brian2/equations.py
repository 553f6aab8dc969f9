"""The variables and subexpressions of the script's objects, each declared when first used."""

from netsim.interop.brian2.names import Names
from netsim.interop.brian2.programs import Look, Programs
from netsim.language.equations.tree import ONE, Call, Expr, Random, is_call, operands
from netsim.model.parts import Variable
from netsim.model.terms import SIDES, Past, Slot, Var, on_side
from netsim.program import ops
from netsim.program.passes.scratch import is_scratch

_COORDINATES = ("row", "col", "module", "distance", "ring_distance")


class Equations:
    def __init__(self, programs: Programs, names: Names) -> None:
        self.network, self.names = programs.network, names
        self.lines: dict[str, list[str]] = {owner: [] for owner in self.network.parts}
        self.declared: dict[tuple[str, Expr], str] = {}
        """By owner, the name of each slot, index, draw and subexpression that is in use."""
        self.titles: dict[tuple[str, Expr], tuple[str, str]] = {}
        """By owner, the name and unit of each value that the user knows by a name."""
        self._makers: dict[Expr, ops.Store] = {
            op.target: op
            for op in ops.each_op(programs.whole.trial)
            if isinstance(op, ops.Store) and is_scratch(op.target)
        }
        self._slopes = _by_variable(programs.sections[None, "slopes"])
        for slot, variable in self.network.stored.items():
            self.titles[slot.owner, slot] = names.variables[variable.var], _unit(variable)
            self.variable(slot.owner, slot)
        self._add_titles(programs)
        self.neurons_values = {
            (name, on_side(node, side)): (owner, node, side)
            for owner, node in self.titles
            for name, groups in self.network.sides.items()
            for side in SIDES
            if groups[side] == owner and is_call(node)
        }
        """For each synapse set, its neurons' subexpressions as it reads them."""

    def _add_titles(self, programs: Programs) -> None:
        definitions = self.network.definitions
        values = _by_variable(programs.sections[None, "values"])
        # Sums come first, so that `r = I` does not give its name to I.
        for var in (*definitions.declared.sums, *values):
            variable, name = definitions.variables[var], self.names.variables[var]
            if variable.role == "derived":
                self.titles.setdefault((var.owner, values[var]), (name, _unit(variable)))
        for var in definitions.declared.sums:
            for slot in filter(is_scratch, operands(values[var])):
                if (total := self._makers[slot]).value is not ONE:  # That counts the synapses.
                    stem = f"{var.name}_from_{total.owner}"
                    self._add_title(var.owner, slot, stem, _unit(definitions.variables[var]))
        for var, slope in self._slopes.items():
            unit = f"{_unit(definitions.variables[var])} / second"
            if is_call(slope):
                self._add_title(var.owner, slope, f"d{var.name}_dt", unit)
        for owner in self.network.parts:
            scope = definitions.scopes.of(owner).names
            for name in _COORDINATES:
                if name in scope and is_call(scope[name].expr):
                    self._add_title(owner, scope[name].expr, name, "1")

    def _add_title(self, owner: str, node: Expr, stem: str, unit: str) -> None:
        if (owner, node) not in self.titles:
            self.titles[owner, node] = self.names.fresh(stem, owner), unit

    def solved(self, owner: str) -> list[str]:
        """The differential equations that are left only as the steps that solve them."""
        return [
            f"d{name}/dt = {variable.equation.text}"
            for name, variable in self.network.parts[owner].variables.items()
            if variable.equation.kind == "differential"
            and (owner, self._slopes.get(variable.var)) not in self.declared
        ]

    def unit(self, slot: Slot) -> str:
        """What the script adds for itself holds plain numbers, in SI units."""
        return self.titles.get((slot.owner, slot), ("", "1"))[1]

    def variable(self, owner: str, node: Expr, definition: str = "") -> str:
        """The name of a value that is stored or, given its definition, a subexpression."""
        if (owner, node) not in self.declared:
            self._add_title(owner, node, self._stem(node), "1")
            name, unit = self.titles[owner, node]
            self.declared[owner, node] = name
            self.lines[owner].append(f"{name}{definition and ' = '}{definition} : {unit}")
        return self.declared[owner, node]

    def path(self, owner: str, node: Expr) -> str:
        """A stored value as Python code reaches it."""
        return f"{self.names.parts[owner]}.{self.variable(owner, node)}"

    def _stem(self, node: Expr) -> str:
        match self._makers.get(node, node):
            case ops.Sum(owner=synapses, reducer=reducer):
                return f"{reducer}_over_{synapses}"
            case ops.Reduce(function=function):
                return f"group_{function}"
            case ops.Mean():
                return "batch_mean"
            case ops.Recall(value=Past(name=name)):
                return f"{name}_delayed"
            case Slot(name=name):
                return name.replace("'", " next")
            case Random():
                return "lot"
            case Call() as call if is_gaussian(call):
                return "gaussian"
            case Call() | ops.Assign():
                return "term"
        return "neuron"


def is_gaussian(node: Call) -> bool:
    """Whether it is what `randn()` has become."""
    last = node.arguments[-1]
    return isinstance(last, Call) and last.function == "cos_of_turns"


def _unit(variable: Variable) -> str:
    """Integers and booleans are floats too, as they are in the engines."""
    return variable.equation.unit if variable.type == "float" else "1"


def _by_variable(body: ops.Ops) -> dict[Var, Expr]:
    looks = (op for op in body if isinstance(op, Look))
    return {look.purpose: look.value for look in looks if isinstance(look.purpose, Var)}
