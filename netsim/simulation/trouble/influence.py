"""Which stored variables bear on which, through learning too."""

from collections.abc import Iterable, Mapping

from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import ONE, Expr
from netsim.model.dependencies import Change, Flow
from netsim.model.terms import At, Slot
from netsim.program.workspace import Workspace
from netsim.simulation.trouble.symptoms import size_of


def behind(flow: Flow, roots: Iterable[Expr]) -> set[Expr]:
    """The roots, and all that bears on them."""
    found: set[Expr] = set()
    while new := flow.behind(roots, barrier=found) - found:
        found |= new
        rules = (flow.changes.get(slot, ()) for slot in flow.plastic if slot in new)
        roots = [change.value for changes in rules for change in changes]
    return found


def feeds_itself(flow: Flow, slot: Slot) -> bool:
    """Only such a variable can drive its own growth. Counters, timers and integrators cannot."""
    return slot in behind(flow, map(_driver, flow.changes.get(slot, ())))


def _driver(change: Change) -> Expr:
    """What a statement that only adds to its variable adds, or else all that is read."""
    if change.operator in ("*=", "/="):
        return change.slot
    if not change.key or change.operator != "=":
        return change.value
    for old in (change.slot, At(change.slot, "pre"), At(change.slot, "post")):
        form = linear_form(change.value, [old])
        if form is not None and form.get(old) is ONE:
            return form.get(ONE, ONE)
    return change.value


def grown_by_learning(
    workspace: Workspace, flow: Flow, slot: Slot, first_sizes: Mapping[Slot, float]
) -> list[Slot]:
    """The learned variables that bear on one, and are over twice their first size."""
    sources = behind(flow, [slot])
    return [
        other
        for other in sorted(first_sizes, key=lambda other: other is not slot)
        if other in sources and other in workspace.written
        if workspace.network.stored[other].role == "learned"
        if not size_of(workspace.values[other]) <= 2 * first_sizes[other]
    ]
