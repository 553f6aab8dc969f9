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

# Names in the script's own Python.
_SCRIPT = "np math functools itertools defaultdict defaultclock prefs NeuronGroup HERE arrays"
_STAGES = "repeat parameters row restless per_sample dict BrianLogger"
# What equations may read besides their variables.
_BUILT_IN = """
    t dt i j N N_pre N_post N_incoming N_outgoing t_in_timesteps delay lastspike lastupdate
    not_refractory sample updates moving evaluated len slice logical_not
"""
# Attributes of Brian2's groups that `dir` of their classes does not show.
_ATTRIBUTES = """
    source target start stop clock variables namespace equations user_equations events method
    method_choice method_options event_codes thresholder resetter state_updater pre post
    subexpression_updater summed_updaters event_driven codeobj_class multisynaptic_index
    order when active
"""
# The language's functions that Brian2 lacks or works out otherwise, and their Python.
_FUNCTIONS = {
    "int": "truncated",
    "exprel": "_exprel",
    "where": "choose",
    "maximum": "np.maximum",
    "minimum": "np.minimum",
    "poisson": "poisson_count",
    "cos_of_turns": "cosine",
    "propagator": "propagator",
}


class Names:
    def __init__(self, network: Network) -> None:
        module = brian.brian2()
        built_in = {*brian.built_in_values(), *ARITY, *_FUNCTIONS, *_BUILT_IN.split()}
        built_in |= {*keyword.kwlist}
        used = {name for source in helpers().values() for name in names_in(source)}
        python = {*built_in, *_SCRIPT.split(), *_STAGES.split(), *helpers()}
        python |= {name for name in used if hasattr(builtins, name) or name[0].isupper()}
        self._brian = built_in | {*_ATTRIBUTES.split()}
        self._brian |= {*dir(module.NeuronGroup), *dir(module.Synapses)}
        parameters = network.loaded.parameters
        variables = [variable.var for variable in network.variables()]
        own = {var.name for var in variables}
        self._taken = python | own | {*parameters, *network.parts, *network.plans} | self._brian
        self.renamed: dict[str, str] = {}
        self.functions: dict[tuple[str, int], str] = {}
        self.definitions: list[str] = []
        """The Python that gives Brian2 those functions."""

        self.parameters = {name: self._kept(name, python, "value") for name in parameters}
        python |= parameters.keys()
        self.parts = {
            name: self._kept(name, python, "group" if name in network.groups else "synapses")
            for name in network.parts
        }
        python |= network.parts.keys()
        self.stages = {name: self._kept(name, python, "stage") for name in network.plans}
        self.variables = {var: self._variable(network, var) for var in variables}

    def _kept(self, name: str, taken: set[str], kind: str) -> str:
        if name in taken:
            self.renamed[f"{name} ({kind})"] = name = self.fresh(f"{name}_{kind}")
        return name

    def _variable(self, network: Network, var: Var) -> str:
        groups = network.sides.get(var.owner, {}).values()
        is_neurons = any(var.name in network.groups[group].variables for group in groups)
        if var.name not in self._brian and not is_neurons:
            return var.name
        self.renamed[str(var)] = self.fresh(f"{var.owner}_{var.name}")
        return self.renamed[str(var)]

    def fresh(self, stem: str, owner: str = "") -> str:
        """A name like `stem` that means nothing yet, in Python or in any equation."""
        stem = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")[:80]
        if owner and stem in self._taken:
            return self.fresh(f"{owner}_{stem}")
        stem = stem if stem[:1].isalpha() and not stem.startswith("xi") else f"my_{stem}"
        stem += "_side" if stem.endswith(("_pre", "_post")) else ""
        options = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
        name = next(option for option in options if option not in self._taken)
        self._taken.add(name)
        return name

    def function(self, function: str, arity: int) -> str:
        """What an equation calls one of the language's functions."""
        if function in _FUNCTIONS and (function, arity) not in self.functions:
            # One function of Brian2's has one number of arguments, and its `poisson` draws.
            needs_own_name = function in ("propagator", "poisson")
            name = self.fresh(f"{function}_of") if needs_own_name else function
            self.functions[function, arity] = name
            self.definitions.append(f'define("{name}", {_FUNCTIONS[function]}, {arity})')
        return self.functions.get((function, arity), function)
