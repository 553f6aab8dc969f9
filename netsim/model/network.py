"""The checked network, and how it is put together from a spec."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from netsim import views
from netsim.data import Dataset, open_dataset
from netsim.data.dataset import Preparation
from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.quantities import read_seconds
from netsim.language.equations.syntax import check_name
from netsim.language.equations.tree import Expr, Param, operands
from netsim.language.spec.loader import LoadedSpec
from netsim.model.builder import build_group, build_synapses, rate_delay, read_shape
from netsim.model.declarations import Declarations
from netsim.model.definitions import Definitions
from netsim.model.edges import with_edge_values
from netsim.model.parts import Group, Lines, Part, Synapses, Variable
from netsim.model.plain_spec import written_out
from netsim.model.precision import wider_storage
from netsim.model.protocol import ProtocolReader
from netsim.model.scopes import Scopes
from netsim.model.stages import Run, Set, Settle, Stage, StagePlan, Values
from netsim.model.statements import new_value
from netsim.model.storage import storage_for
from netsim.model.terms import SIDES, At, Past, Side, Slot, Storage, Total, Var, bare_operands
from netsim.model.unused import unused_notes

if TYPE_CHECKING:
    import networkx as nx

# For each synapse set, the group on each side.
Sides = Mapping[str, Mapping[Side, str]]
_SAY_WHAT_LASTS = ("learned", "transient", "constant over dt", "event-driven")


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A description only: it holds no state, and any engine can run it with any seed."""

    loaded: LoadedSpec
    dt: Param
    groups: Mapping[str, Group]
    synapses: Mapping[str, Synapses]
    definitions: Definitions
    datasets: Mapping[str, Dataset]
    given_data: Mapping[str, Any]
    plans: Mapping[str, StagePlan]
    edge_notes: Sequence[str] = ()
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False)
    """What later layers have worked out from the network alone."""

    @property
    def name(self) -> str:
        return self.loaded.name

    @property
    def title(self) -> str:
        return self.loaded.spec.title or self.name

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self.loaded.spec.precision == "single" else np.float64)

    def dtype_of(self, value: Expr) -> np.dtype[Any]:
        """Of a slot, a delay line, or an array that is to hold any other value."""
        storage = value.storage if isinstance(value, Slot | Past) else storage_for(value)
        return self.dtype if storage == "real" else np.dtype("u1" if storage == "flag" else "f8")

    def too_narrow_for(self, settings: Iterable[Values]) -> dict[Var, Storage]:
        """The variables that would need wider storage under these parameter values."""
        if self.dtype == np.float64:
            return {}
        return wider_storage(self.definitions, self.parts, self.plans.values(), settings)

    @cached_property
    def parts(self) -> Mapping[str, Part]:
        """Synapse sets, then groups, each by name: the order in which their lines can run."""
        return {**dict(sorted(self.synapses.items())), **dict(sorted(self.groups.items()))}

    @cached_property
    def stored(self) -> Mapping[Slot, Variable]:
        return {item.slot: item for item in self.variables() if item.slot}

    @cached_property
    def sides(self) -> Sides:
        return {
            name: {side: part.group(side) for side in SIDES} for name, part in self.synapses.items()
        }

    @property
    def notes(self) -> list[str]:
        """What a user must know about the network before trusting a run of it."""
        on_data = [f"{name}: {note}" for name, data in self.datasets.items() for note in data.notes]
        return [*on_data, *self.edge_notes, *unused_notes(self)]

    def variables(self) -> Iterator[Variable]:
        return iter(self.definitions.variables.values())

    def stages(self) -> Iterator[Stage]:
        return (stage for plan in self.plans.values() for stage in plan.variants)

    @cached_property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """Groups as nodes and synapse sets as edges keyed by name, with their specs' entries.

        The rest of the spec is in the graph's own attributes, for `netsim.from_graph`.
        """
        import networkx as nx

        whole = written_out(self.loaded, self.given_data)
        groups, synapses = whole.pop("groups"), whole.pop("synapses", {})
        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(name=self.name)
        graph.graph |= whole | {"given_data": self.given_data, "written_sizes": {}}
        for name, group in self.groups.items():
            size = list(group.shape) if len(group.shape) > 1 else group.size
            graph.graph["written_sizes"][name] = (copy.copy(size), groups[name]["size"])
            graph.add_node(name, **groups[name] | {"size": size})
        for name, entries in synapses.items():
            graph.add_edge(entries.pop("from"), entries.pop("to"), key=name, **entries)
        return graph

    def _repr_html_(self) -> str:
        return views.as_html("network", self)

    def __repr__(self) -> str:
        return (
            f"<Network {self.name}: {len(self.groups)} groups, {len(self.synapses)} synapse sets>"
        )


def build_network(
    loaded: LoadedSpec,
    given_data: Mapping[str, Any],
    preparation: Mapping[str, Preparation] | None = None,
    *,
    datasets: Mapping[str, Dataset] | None = None,
) -> Network:
    """`preparation` has an earlier run's statistics, by data set.

    `datasets` stand in for the spec's own, which are then not opened.
    """
    spec = loaded.spec
    dt = Param("dt", read_seconds(spec.dt, loaded.parameters, loaded.places("dt")))
    if dt.value <= 0:
        raise SpecError(loaded.places("dt"), "dt must be positive", "Try 0.1 ms.")
    declared, notes = with_edge_values(Declarations(loaded))
    if datasets is None:
        datasets = _open_datasets(loaded, given_data, preparation or {})

    def assembled(declared: Declarations) -> Network:
        shapes = {name: read_shape(loaded, datasets, name) for name in spec.groups}
        scopes = Scopes(declared, shapes, dt)
        delays = {name: rate_delay(declared, scopes, name, dt.value) for name in spec.synapses}
        definitions = Definitions(declared, scopes, delays)
        groups = {name: build_group(definitions, name, dt) for name in spec.groups}
        synapses = {name: build_synapses(definitions, name, groups) for name in spec.synapses}
        plans = ProtocolReader(definitions, {**groups, **synapses}, datasets, dt.value).plans()
        return Network(
            loaded, dt, groups, synapses, definitions, datasets, given_data, plans, notes
        )

    network = assembled(declared)
    if widened := network.too_narrow_for(_settings(network)):
        network = assembled(Declarations(declared.loaded, widened))
    for part in network.synapses.values():
        _refuse_delayed_norms(network.definitions, part)
    if any(map(_tells_learned_from_transient, network.stages())):
        require_flags(network)
    return network


def _settings(network: Network) -> list[Values]:
    """Each set of parameter values that the protocol uses."""
    found = [stage.parameters for stage in network.stages()]
    steps = (step for stage in network.stages() for step in stage.steps)
    found += [step.parameters for step in steps if isinstance(step, Set)]
    return list({tuple(values.items()): values for values in found}.values())


def _open_datasets(
    loaded: LoadedSpec, given: Mapping[str, Any], preparation: Mapping[str, Preparation]
) -> dict[str, Dataset]:
    specs = loaded.spec.data
    for name in given.keys() - specs.keys():
        cause = f"the network has no data set '{name}'"
        raise SpecError(Place(f"--data {name}"), cause, suggest(name, specs))
    for name in specs:
        check_name(name, loaded.places("data", name))
    return {
        name: open_dataset(
            name, spec, loaded.parameters, loaded.places, given.get(name), preparation.get(name)
        )
        for name, spec in specs.items()
    }


def _refuse_delayed_norms(definitions: Definitions, synapses: Synapses) -> None:
    """A total of the set's own weights would reach its rule late, or as 0."""
    reads = [(line.value, line.place) for line in synapses.lines()]
    reads += [(slope, synapses.place) for slope in synapses.slopes.values()]
    for value, place in reads:
        for node in bare_operands(value):
            if not isinstance(node, Past):
                continue
            var = Var(node.owner, node.name)
            terms = [
                total.term
                for total in operands(definitions.values[var])
                if isinstance(total, Total) and total.synapses == synapses.name
            ]
            if terms and not any(term.find(At) for term in terms):
                definitions.declared.loaded.refuse(
                    place,
                    f"'{var}' adds up this set's own values, and would be read a delay late",
                    "Normalise by a sum into _post, or in a set without a delay.",
                )


def _tells_learned_from_transient(stage: Stage) -> bool:
    pauses = (
        isinstance(step, Settle) or (isinstance(step, Run) and not step.learn)
        for step in stage.steps
    )
    return stage.reset or not stage.learn or any(pauses)


def require_flags(network: Network) -> None:
    """Where a guess would be silently wrong, the user must say which variables are learned."""
    handlers = (group.on(event) for group in network.groups.values() for event in group.events)
    accumulated = {slot for handler in handlers for slot in _updated_from_themselves(handler)}
    for slot, item in network.stored.items():
        unclear = slot in accumulated or (item.owner in network.synapses and item.changes_itself)
        if unclear and item.flags.isdisjoint(_SAY_WHAT_LASTS):
            raise SpecError(
                item.equation.place,
                f"'{item}' changes, and it is unclear whether a reset should wipe it",
                "Flag it (learned) if training shapes it, or (transient) if trials start afresh.",
            )


def _updated_from_themselves(handler: Lines) -> list[Slot]:
    """Also by way of another variable that an earlier line assigned."""
    origins: dict[Expr, set[Expr]] = {}
    for line in handler:
        origins[line.slot] = {
            old for read in operands(new_value(line)) for old in origins.get(read, {read})
        }
    return [line.slot for line in handler if line.slot in origins[line.slot]]
