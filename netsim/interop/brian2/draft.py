"""What the parts of the exporter add to, as they go through the network."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np

from netsim.errors import Place, UnsupportedError
from netsim.interop.brian2.names import Names
from netsim.language.equations import brian
from netsim.language.equations.tree import Expr
from netsim.model.evaluator import Evaluator
from netsim.model.instance import Instance
from netsim.model.network import Network
from netsim.model.terms import Slot

_PREFIXED = {
    "second": ("second", "ms", "us"),
    "volt": ("volt", "mV", "uV"),
    "amp": ("amp", "mA", "uA", "nA", "pA"),
    "siemens": ("siemens", "mS", "uS", "nS"),
    "farad": ("farad", "uF", "nF", "pF"),
    "ohm": ("Mohm", "kohm", "ohm"),
    "hertz": ("Hz",),
}


def cannot(place: Place, what: str, way_out: str) -> UnsupportedError:
    return UnsupportedError(place, f"a Brian2 script cannot express {what}", way_out)


def quantity(value: float, dim: brian.Dimension) -> str:
    """As a person would write it, unless that changes more than the last bit."""
    unit = brian.unit_name(dim)
    for name in _PREFIXED.get(unit, ()) if math.isfinite(value) else ():
        scale = brian.built_in_values()[name][0]
        short = float(f"{value / scale:.12g}")
        is_last = name == _PREFIXED[unit][-1] or not value
        fits = abs(short) >= (0.01 if name == "ms" else 1) or is_last
        if fits and math.isclose(short * scale, value, rel_tol=4e-16):
            return f"{_number(short)} * {name}"
    return _number(value) if unit == "1" else f"{_number(value)} * {unit}"


def _number(value: float) -> str:
    return str(int(value)) if abs(value) < 1e9 and value == int(value) else repr(float(value))


def block(lines: list[str], indent: str = "    ") -> str:
    """Checked equations or statements, which hold no quote or backslash, as a Python string."""
    assert not set("".join(lines)) & set("\"'\\")
    if len(lines) < 2:
        return f'"{"".join(lines)}"'
    return "\n".join(['"""', *(indent + line for line in lines), f'{indent}"""'])


class Draft:
    def __init__(self, network: Network, seed: int) -> None:
        self.network, self.instance, self.names = network, Instance(network, seed), Names(network)
        self.declared = network.definitions.declared
        self.arrays: dict[str, Any] = {}
        self.added: dict[str, list[str]] = defaultdict(list)
        """By owner, the equations that the user did not have to write."""
        self.settings: dict[str, list[str]] = defaultdict(list)
        """By owner, the lines of Python that follow its construction."""
        self.per_sample: list[str] = []
        """The added variables that each sample of a batch has for itself."""
        self.counters: dict[tuple[str, str], str] = {}
        self.delay_lines: list[str] = []
        self.handlers: dict[tuple[str, str], str] = {}
        self.sums: dict[Hashable, str] = {}
        """The Python for each sum and reduction."""
        self.reads: nx.DiGraph[Hashable] = nx.DiGraph()
        """Leads from each value to those that are worked out from it at the same moment."""
        self.switches: dict[Slot, str] = {}
        self.speed_handlers: list[str] = []

    def add_variable(self, owner: str, stem: str, unit: str, flag: str = "") -> str:
        name = self.names.fresh(stem)
        self.added[owner].append(f"{name} : {unit}" + (flag and f" ({flag})"))
        self.per_sample.append(f"{self.names.parts[owner]}.{name}")
        return name

    def handler(self, owner: str, label: str, lines: list[str]) -> str:
        """The name of the script's object for these statements."""
        if (key := (self.names.parts[owner], block(lines))) not in self.handlers:
            self.handlers[key] = self.names.fresh(f"{owner}_{label}")
        return self.handlers[key]

    def array(self, key: str, values: Any) -> str:
        self.arrays[key] = values
        return f'arrays["{key}"]'

    def in_brian_order(self, owner: str, values: np.ndarray) -> np.ndarray:
        """Brian2 numbers all-to-all synapses source by source."""
        if owner in self.network.groups or not (wiring := self.instance.wiring(owner)).is_full:
            return values
        return wiring.as_matrix(values).T.ravel()

    def at_start(self, owner: str, expr: Expr) -> np.ndarray:
        def operand(node: Expr) -> Any:
            return self.instance.value(node) if isinstance(node, Slot) else 0.0

        return Evaluator(self.network, self.instance.wiring, operand).values(owner, expr, float)

    def steps(self, count: int) -> str:
        return quantity(float(f"{count * self.network.dt.value:.15g}"), brian.seconds())
