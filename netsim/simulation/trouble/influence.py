"""Which stored variables bear on which, through learning too."""

from collections.abc import Iterable

from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import ONE, Expr
from netsim.model.dependencies import Change, Flow
from netsim.model.terms import At, Slot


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
