"""`netsim.to_brian2`: joins the pieces into one script, with its arrays beside it."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from netsim.api import load
from netsim.errors import Place, SpecError
from netsim.interop.brian2.draft import Draft, quantity
from netsim.interop.brian2.expressions import parsed
from netsim.interop.brian2.helpers import defined_in, helpers_for, names_in
from netsim.interop.brian2.objects import Objects
from netsim.interop.brian2.protocol import Protocol
from netsim.interop.brian2.schedule import Schedule, listing
from netsim.interop.brian2.survey import Survey
from netsim.language.equations import brian
from netsim.language.spec.loader import Source
from netsim.model.network import Network
from netsim.results.files import new_file, refuse_existing
from netsim.simulation.runs import chosen_seed

# Python reads an encoding from a comment in the first two lines, so the user's text starts later.
_HEADING = '''"""A Brian2 script, written by netsim, which it does not need.

It reads the .npz of the same name, and saves its results in another.
"""'''
_MODULES = {
    "gc": "import gc",
    "itertools": "import itertools",
    "re": "import re",
    "defaultdict": "from collections import defaultdict",
    "deque": "from collections import deque",
    "Path": "from pathlib import Path",
    "np": "\nimport numpy as np",
    "CodeRunner": "from brian2.groups.group import CodeRunner",
}
_OPENING = """prefs.codegen.target = "numpy"
np.seterr(divide="ignore", invalid="ignore")  # Values that nothing uses are computed too.
HERE = Path(__file__)
arrays = dict(np.load(HERE.with_suffix(".npz")))"""
_COLLECTIONS = {
    "results": "defaultdict(list)",
    **dict.fromkeys(("handlers", "sums"), "[]"),
    **dict.fromkeys(("monitors", "renewed"), "{}"),
}


@dataclass(frozen=True, repr=False)
class Script:
    text: str
    arrays: dict[str, Any]
    notes: list[str]
    """Where its numbers will differ from netsim's."""

    def save(self, path: str | Path) -> Path:
        """Write the script, and its arrays under the same name with .npz."""
        if (path := Path(path)).suffix != ".py":
            raise SpecError(Place(str(path)), "a script's name ends in .py", "Choose another.")
        refuse_existing([path, path.with_suffix(".npz")])
        with new_file(path.with_suffix(".npz")) as scratch:
            np.savez(scratch, **self.arrays)
        with new_file(path) as scratch:
            scratch.write_text(self.text, encoding="utf-8")
        return path

    def __str__(self) -> str:
        return self.text


def to_brian2(
    network: Network | Source, path: str | Path | None = None, seed: int | None = None
) -> Script:
    """A script that runs the protocol in Brian2; saved too, if given a path.

    Raises UnsupportedError, with the place in the spec, for what Brian2 cannot express.
    """
    network = network if isinstance(network, Network) else load(network)
    draft = Draft(network, chosen_seed(network, seed))
    survey = Survey(draft)
    schedule = Schedule(Objects(draft, survey))
    protocol = Protocol(schedule)
    notes = list(_notes(network, survey))
    renamed = [f"{old} is called {new} here." for old, new in draft.names.renamed.items()]
    spec = network.loaded.spec
    remarks = _comment(network.title, spec.about, spec.source, *notes, " ".join(renamed))
    script = Script(
        _assembled(remarks, _model(schedule), _experiment(protocol)), draft.arrays, notes
    )
    if path is not None:
        script.save(path)
    return script


def _notes(network: Network, survey: Survey) -> Iterator[str]:
    if survey.is_random:
        yield "Brian2 draws its own noise during the run, so results agree only in distribution."
    if network.loaded.spec.precision == "single":
        yield "The script computes in double precision, and the spec in single."


def _comment(*texts: str) -> str:
    """No line break or control character of the user's survives."""
    plain = ("".join(it if it.isprintable() else " " for it in text) for text in texts)
    wrapped = (textwrap.wrap(" ".join(text.split()), 98) for text in plain)
    return "\n#\n".join("\n".join(f"# {it}" for it in lines) for lines in wrapped if lines)


def _parameters(draft: Draft) -> Iterator[str]:
    loaded, names = draft.network.loaded, draft.names.parameters
    for name, found in loaded.parameters.items():
        tree = parsed(raw := loaded.spec.parameters[name], Place())
        words = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        is_plain = not any(
            isinstance(it, ast.Call | ast.Compare | ast.BoolOp) for it in ast.walk(tree)
        )
        earlier = list(names)[: list(names).index(name)]
        follows = any(word.id in earlier for word in words) and np.isfinite(found.value)
        if (
            follows and is_plain and not re.fullmatch(r"[-+\d.e ]+\w+", str(raw))
        ):  # 5 ms is no product.
            for word in words:
                word.id = names[word.id] if word.id in earlier else word.id
            yield f"{names[name]} = {ast.unparse(tree)}"
        else:
            yield f"{names[name]} = {quantity(found.value, found.dim)}"


def _model(schedule: Schedule) -> str:
    draft, network, objects = schedule.draft, schedule.network, schedule.objects
    about = {name: _comment(body.about) for name, body in draft.declared.bodies.items()}
    settings = [f"defaultclock.dt = {quantity(network.dt.value, brian.seconds())}"]
    settings += [f"seed({draft.instance.seed % 2**32})"] * schedule.survey.is_random
    if network.loaded.parameters:
        settings += ["# Sizes, counts and the arrays are worked out, and no longer follow these:"]
    settings += _parameters(draft)
    settings += [
        f"{it} = 1  # A run may set it to 0." for it in dict.fromkeys(draft.switches.values())
    ]
    model = ["\n".join(filter(None, [about[it], *objects.source(it)])) for it in about]
    return "\n\n".join(["\n".join(settings), *model])


def _experiment(protocol: Protocol) -> str:
    draft, schedule = protocol.draft, protocol.schedule
    stored = (it for it in draft.network.variables() if it.var not in draft.declared.bookkeeping)
    state = [f'"{it}": {draft.names.of(it.var)}' for it in stored if draft.instance.size(it.owner)]
    calls = [*protocol.calls, *["update_sums()"] * schedule.has_sums]
    calls.append(listing("state = ", state, "{}") + "\nsave(state)")
    stages = "\n\n\n".join([*protocol.functions, "\n".join(calls)])
    setup = "\n".join([*schedule.lines(), "", *_start(protocol, names_in(stages))])
    protocol_text = f"# ---- The protocol\n\n\n{stages}\n"
    return f"# ---- Events, and the order within a step\n\n{setup}\n\n\n{protocol_text}"


def _start(protocol: Protocol, used: set[str]) -> Iterator[str]:
    draft, network = protocol.draft, protocol.network
    variables = [it for it in network.variables() if it.var not in draft.declared.bookkeeping]
    presented = [it for it in variables if it.role == "transient" and not it.changes_itself]
    if "keep_presenting" in used:
        yield 'net.add(NetworkOperation(renew, when="before_start", order=-1))'
    if "settle" in used:
        yield listing("speeds = ", draft.speed_handlers)
    if "reset" in used:
        yield listing(
            "learned = ", (draft.names.of(it.var) for it in variables if it.role == "learned")
        )
    if "transient" in used:
        summed = {var for var, lines in draft.declared.sums.items() if len(lines) == 1}
        own = [it.var for it in variables if it.role == "transient" or it.var in summed]
        yield listing("transient = ", [*map(draft.names.of, own), *draft.per_sample])
    if "release" in used:
        yield listing("initial = snapshot(", (draft.names.of(it.var) for it in presented)) + ")"
    yield from ["batches_learned = 0"] * protocol.counts_updates
    yield "prepare()"
    yield from ['net.store("start")'] * ("reset" in used)
    yield from ["fill_delay_lines()"] * bool(draft.delay_lines)
    yield "gc.freeze()  # Each run collects garbage, which this makes quick."


def _assembled(remarks: str, model: str, experiment: str) -> str:
    # An equation may call `where`, and Python's syntax tree does not look inside it.
    used = names_in(experiment) | ({"where"} if "where(" in model + experiment else set())
    helpers = "\n\n\n".join(helpers_for(used).values())
    wanted = (names_in(helpers) | used) - {*defined_in(experiment)}
    empty = "".join(f"{name} = {it}\n" for name, it in _COLLECTIONS.items() if name in wanted)
    code = (
        f"{_OPENING}\n\n# ---- The network\n\n{model}\n\n"
        f"# ---- Helpers\n\n{empty}\n\n{helpers}\n\n\n{experiment}"
    )
    return f"{_HEADING}\n\n{remarks}\n\n{_imports(code)}\n\n{code}"


def _imports(code: str) -> str:
    nodes = list(ast.walk(ast.parse(code)))
    bound = {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
    bound |= {it.arg for it in nodes if isinstance(it, ast.arg)} | {*defined_in(code)}
    free = names_in(code) - bound - {*dir(builtins), "__file__"}
    from_brian = sorted(it for it in free - _MODULES.keys() if hasattr(brian.brian2(), it))
    lines = [line for name, line in _MODULES.items() if name in free]
    wrapped = textwrap.fill(
        ", ".join(from_brian), 100, initial_indent="    ", subsequent_indent="    "
    )
    return "\n".join([*lines, f"from brian2 import (\n{wrapped},\n)"])
