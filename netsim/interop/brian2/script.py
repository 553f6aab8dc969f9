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
from netsim.errors import Place, SpecError, UnsupportedError
from netsim.explanation.notation import clean
from netsim.interop.brian2.equations import Equations
from netsim.interop.brian2.helpers import definitions_in, helpers_for, names_in
from netsim.interop.brian2.names import Names
from netsim.interop.brian2.objects import Objects, called
from netsim.interop.brian2.programs import Programs
from netsim.interop.brian2.protocol import protocol_text
from netsim.interop.brian2.units import quantity, with_named_units
from netsim.language.equations import brian
from netsim.language.equations.quantities import as_expression
from netsim.language.equations.syntax import parse_expression
from netsim.language.spec.loader import Source
from netsim.model.instance import Instance
from netsim.model.network import Network
from netsim.results.files import new_file, refuse_existing
from netsim.simulation.runs import chosen_seed

# Python reads an encoding from a comment in the first two lines, so the user's text starts later.
_HEADING = '''"""A Brian2 script, written by netsim, which it does not need.

It reads the .npz of the same name, and saves its results in another.
"""'''
_IMPORTS = {
    "functools": "import functools",
    "itertools": "import itertools",
    "math": "import math",
    "defaultdict": "from collections import defaultdict",
    "Path": "from pathlib import Path",
    "Any": "from typing import Any",
    "np": "\nimport numpy as np",
    "Constant": "from brian2.core.variables import Constant",
    "CodeRunner": "from brian2.groups.group import CodeRunner",
}
_BEYOND_ARITHMETIC = ast.Call | ast.Compare | ast.BoolOp
_WORKED_OUT = "# Sizes, counts and the arrays are worked out, and no longer follow these:"
_OPENING = """prefs.codegen.target = "numpy"
prefs.codegen.loop_invariant_optimisations = False  # They would rearrange the arithmetic.
BrianLogger.suppress_name("unused_brian_object")  # The stages run them, with no Network.
BrianLogger.suppress_hierarchy("brian2.codegen.generators")  # `pathway` sees to the order.
np.seterr(all="ignore")  # Values that nothing uses are computed too.
HERE = Path(__file__)
arrays = dict(np.load(HERE.with_suffix(".npz")))"""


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

    >>> "NeuronGroup" in to_brian2("oja").text
    True
    """
    network = with_named_units(network if isinstance(network, Network) else load(network))
    programs, names = Programs(network), Names(network)
    objects = Objects(Equations(programs, names), Instance(network, chosen_seed(network, seed)))
    try:
        protocol = protocol_text(objects, programs)  # This declares what the objects need.
    except RecursionError:
        cause = "a Brian2 script cannot express a value that is hundreds of operations deep"
        way_out = "Join the synapse sets that sum into one variable, or use fewer subexpressions."
        raise UnsupportedError(network.loaded.places(), cause, way_out) from None
    spec, notes = network.loaded.spec, []
    if spec.precision == "single":
        notes.append("The script computes in double precision, and the spec in single.")
    renamed = " ".join(f"{old} is called {new} here." for old, new in names.renamed.items())
    remarks = _comment(network.title, spec.about, spec.source, *notes, renamed)
    code = _code(objects, protocol)
    text = f"{_HEADING}\n\n{remarks}\n\n{_imports(code)}\n\n{code}"
    script = Script(text, objects.arrays.stored, notes)
    if path is not None:
        script.save(path)
    return script


def _comment(*texts: str) -> str:
    """No line break or control character of the user's survives."""
    wrapped = (textwrap.wrap(clean(text), 98) for text in texts)
    return "\n#\n".join("\n".join(f"# {line}" for line in lines) for lines in wrapped if lines)


def _parameters(objects: Objects) -> Iterator[str]:
    """One that the spec works out from earlier ones by arithmetic still follows them."""
    loaded, names = objects.network.loaded, objects.names.parameters
    earlier = set[str]()
    for name, found in loaded.parameters.items():
        raw, value = str(loaded.spec.parameters[name]), quantity(found.value, found.dim)
        is_amount = re.fullmatch(r"[-+\d.e ]+\w+", raw)  # 5 ms is no product.
        if raw.isascii() and not is_amount and np.isfinite(found.value):
            tree = parse_expression(as_expression(raw), Place())
            nodes = list(ast.walk(tree))
            words = [node for node in nodes if isinstance(node, ast.Name) and node.id in earlier]
            for word in words:
                word.id = names[word.id]
            if words and not any(isinstance(node, _BEYOND_ARITHMETIC) for node in nodes):
                value = ast.unparse(tree)
        earlier.add(name)
        yield f"{names[name]} = {value}"


def _model(objects: Objects) -> str:
    network = objects.network
    settings = [f"defaultclock.dt = {quantity(network.dt.value, brian.seconds())}"]
    if network.loaded.parameters:
        settings.append(_WORKED_OUT)
    settings += _parameters(objects)
    paragraphs = [settings, objects.names.definitions]
    for owner, body in network.definitions.declared.bodies.items():
        remarks = [body.about, *(f"Solves {line}" for line in objects.equations.solved(owner))]
        paragraphs.append([*filter(None, map(_comment, remarks)), *objects.source(owner)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _code(objects: Objects, protocol: str) -> str:
    functions = [
        called(f"{name} = {maker}", arguments) for (maker, *arguments), name in objects.code.items()
    ]
    if names_in(protocol) & {"each_sample", "average"}:
        functions.append(called("per_sample = ", objects.per_sample(), "[]"))
    sections = {
        "The network": _model(objects),
        "Its sums and statements": "\n".join(functions),
        "The protocol": protocol,
    }
    helpers = helpers_for(names_in("\n".join(sections.values())))
    sections = {"Helpers; the network comes after them": "\n\n\n".join(helpers), **sections}
    headed = [f"# ---- {heading}\n\n{text}" for heading, text in sections.items()]
    return "\n\n\n".join([_OPENING, *headed]) + "\n"


def _imports(code: str) -> str:
    nodes = list(ast.walk(ast.parse(code)))
    names = (node for node in nodes if isinstance(node, ast.Name))
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)} | {*definitions_in(code)}
    free = names_in(code) - bound - {*dir(builtins), "__file__"}
    from_brian = sorted(name for name in free - _IMPORTS.keys() if hasattr(brian.brian2(), name))
    lines = [line for name, line in _IMPORTS.items() if name in free]
    wrapped = textwrap.indent(textwrap.fill(", ".join(from_brian), 96), "    ")
    return "\n".join([*lines, f"from brian2 import (\n{wrapped},\n)"])
