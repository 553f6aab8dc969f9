"""The user's names, changed only where Brian2 or the script already gives them a meaning."""

import builtins
import itertools
import keyword
import re

from netsim.interop.brian2.helpers import helpers, names_in
from netsim.language.equations import brian
from netsim.language.equations.functions import ARITY
from netsim.model.network import Network
from netsim.model.terms import Var

_SCRIPT = """
    np re itertools gc deque defaultdict Path HERE net arrays results prefs sums held handlers
    monitors renewed learned transient initial speeds delay_lines delayed_sums learning
    batches_learned sample samples row repeat batch parameters order item number dict state seed
"""
# Attributes of Brian2's groups that `dir` of their classes does not show, and its own variables.
_ATTRIBUTES = """
    source target start stop clock variables namespace equations user_equations events method
    method_choice method_options event_codes thresholder resetter state_updater pre post
    subexpression_updater summed_updaters event_driven codeobj_class multisynaptic_index
    order when active delay t_in_timesteps N_incoming N_outgoing lastspike lastupdate
    not_refractory
"""


class Names:
    def __init__(self, network: Network) -> None:
        module = brian.brian2()
        built_in = {*brian.built_in_values(), *ARITY}
        used = {name for source in helpers().values() for name in names_in(source)}
        python = {*built_in, *keyword.kwlist, *_SCRIPT.split(), *helpers(), "range", "enumerate"}
        python |= {it for it in used if hasattr(builtins, it) or it[0].isupper()}
        python |= {"NeuronGroup", "SpikeGeneratorGroup", "Network", "defaultclock", "exact"}
        self._brian = built_in | {*_ATTRIBUTES.split(), "learning", "len", "slice", "logical_not"}
        self._brian |= {*dir(module.NeuronGroup), *dir(module.Synapses)}
        parameters = network.loaded.parameters
        own = {item.var.name for item in network.variables()}
        self._taken = python | own | {*parameters, *network.parts, *network.plans}
        self._declared = own | parameters.keys()
        self._taken |= {"col", "module", "distance", "ring_distance"}
        self.renamed: dict[str, str] = {}

        clashing = python | {"delay", "t_in_timesteps", "len", "slice"}
        self.parameters = {it: self._kept(it, it in clashing, "value") for it in parameters}
        python |= parameters.keys()
        self.parts = {
            it: self._kept(it, it in python, "group" if it in network.groups else "synapses")
            for it in network.parts
        }
        python |= network.parts.keys()
        self.stages = {it: self._kept(it, it in python, "stage") for it in network.plans}
        self.variables: dict[Var, str] = {}
        for item in network.variables():
            name, sides = item.var.name, network.sides.get(item.owner, {}).values()
            is_neurons = any(name in network.groups[group].variables for group in sides)
            self.variables[item.var] = name
            is_brians = item.var in network.definitions.declared.bookkeeping
            if (name in self._brian or is_neurons) and not is_brians:
                self.variables[item.var] = self.renamed[str(item)] = self.fresh(
                    f"{item.owner}_{name}"
                )

    def _kept(self, name: str, clashes: bool, ending: str) -> str:
        if clashes:
            self.renamed[f"{name} ({ending})"] = name = self.fresh(f"{name}_{ending}")
        return name

    def fresh(self, stem: str) -> str:
        """A name like `stem` that means nothing yet, in Python or in any equation."""
        stem = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")[:80]
        stem = stem if stem[:1].isalpha() and not stem.startswith("xi") else f"my_{stem}"
        stem += "_side" if stem.endswith(("_pre", "_post")) else ""
        options = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        name = next(it for it in options if it not in self._taken and it not in self._brian)
        self._taken.add(name)
        return name

    def coordinate(self, name: str) -> str:
        """Each object may have its own `row` or `distance`, unless the user has taken the name."""
        return self.fresh(name) if name in self._declared else name

    def of(self, var: Var) -> str:
        """A variable as Python code reaches it."""
        return f"{self.parts[var.owner]}.{self.variables[var]}"
