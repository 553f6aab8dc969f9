"""An earlier run, as the starting point of another."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from netsim.equations.brian import unit_name
from netsim.errors import Place, SpecError
from netsim.model.network import Network
from netsim.model.parts import Variable
from netsim.program import counters
from netsim.program.state import State
from netsim.results import Result, open_result
from netsim.results.variables import shape_along
from netsim.results.writing import RESULTS_FILE, SPEC_FILE
from netsim.running.folder import Folder, holds_run, resume_command
from netsim.running.labelling import flattened, labelled
from netsim.running.origin import STRUCTURE_SEED_KEY, UPDATES_KEY, Origin, preparation_in
from netsim.running.saved_specs import read_saved, rebuilt
from netsim.spec.document import NOTHING
from netsim.spec.loading import LoadedSpec
from netsim.spec.schema import Like


@contextlib.contextmanager
def opened(given: Result | Folder) -> Iterator["Trained"]:
    if isinstance(given, Result):
        yield Trained(given, None)
        return
    folder = Path(given)
    if holds_run(folder) and not (folder / RESULTS_FILE).exists():
        way_out = f"First: {resume_command(folder)}"
        raise SpecError(Place(str(folder)), "this run has not finished", way_out)
    with open_result(folder) as result:
        yield Trained(result, folder)


class Trained:
    def __init__(self, result: Result, folder: Path | None) -> None:
        self.result, self.folder = result, folder
        self.place = Place(str(folder) if folder else None)
        if result.status != "finished":
            cause = "this run has failed, so its weights are of no use"
            raise SpecError(self.place, cause, "Train the network again.")
        self.seed = self._count(STRUCTURE_SEED_KEY, result.seed)
        self.root = read_saved(result.spec, Place(str(folder / SPEC_FILE) if folder else None))
        self._data_names = set(self.root.table("a spec").get("data", NOTHING).table("data"))

    def _count(self, key: str, default: int) -> int:
        value = np.asarray(self.result.extras.get(key, default))
        if value.shape or value.dtype.kind != "i" or value < 0:
            raise SpecError(self.place, f"this result's '{key}' is damaged", "Use another copy.")
        return int(value)

    def preparations(self, loaded: LoadedSpec) -> dict[str, Mapping[str, np.ndarray]]:
        known = (name for name in loaded.spec.data if name in self._data_names)
        return {name: preparation_in(self.result.extras, name) for name in known}

    def network(self, loaded: LoadedSpec, data: Mapping[str, Any]) -> Network:
        return rebuilt(loaded, data, self.preparations(loaded))

    def with_own_sizes(self, loaded: LoadedSpec, absent: Sequence[str]) -> dict[str, Any]:
        """The groups' specs. A size no longer comes from the absent data sets or DATA.FIELDs."""
        groups = dict(loaded.spec.groups)
        for name, array in self.result.state.stored.items():
            group = groups.get(owner := name.partition(".")[0])
            like = group.size.like if group and isinstance(group.size, Like) else None
            if group and like and (like in absent or like.partition(".")[0] in absent):
                shape = shape_along(array, "neuron") or (array.size,)
                groups[owner] = group.model_copy(update={"size": [float(it) for it in shape]})
        return groups

    def require_same_groups(self, network: Network) -> None:
        for name, array in self.result.state.stored.items():
            if (group := network.groups.get(name.partition(".")[0])) and group.size != array.size:
                raise SpecError(
                    self.place,
                    f"'{group.name}' would have {group.size:,} neurons, "
                    f"and was trained with {array.size:,}",
                    "Give data of the training data's shape, and keep the sizes.",
                )

    def origin(self, network: Network, notes: Sequence[str] = ()) -> Origin:
        source = f"the run in {self.folder.absolute()}" if self.folder else "an earlier run"
        notes = (f"The network began with what it learned in {source}.", *notes)
        return Origin(self.seed, notes, self.preparations(network.loaded), self._hand_over)

    def _hand_over(self, state: State) -> None:
        network, saved = state.instance.network, self.result.state.stored
        state.counters[counters.UPDATES] = self._count(UPDATES_KEY, 0)
        for slot, item in network.stored.items():
            if str(item) not in saved:
                continue
            fresh = labelled(state.instance, item, state.values[slot][0])
            if not _is_alike(fresh, saved[str(item)]):
                cause = f"'{item.owner}' is not laid out as it was in training"
                raise SpecError(self.place, cause, "Keep what sizes and connections depend on.")
            if _may_be_learned(network, item):
                if saved[str(item)].attrs.get("units") != unit_name(item.dim):
                    raise SpecError(self.place, f"'{item}' was trained in another unit", "Keep it.")
                state.values[slot][0] = flattened(state.instance, item, saved[str(item)].values)


def _is_alike(one: xr.DataArray, other: xr.DataArray) -> bool:
    ends = ("source", "target") if "synapse" in one.dims else ()
    is_same_size = (one.dims, one.shape) == (other.dims, other.shape)
    return is_same_size and all(np.array_equal(one[it], other.coords.get(it, ())) for it in ends)


def _may_be_learned(network: Network, item: Variable) -> bool:
    """A protocol that never resets need not flag its weights."""
    if item.role != "transient" or item.flags & {"transient", "constant over dt", "event-driven"}:
        return item.role == "learned"
    if item.owner in network.synapses:
        return item.changes_itself
    lines = [line for it in network.groups[item.owner].events.values() for line in it]
    own = [line for line in lines if line.slot is item.slot]
    return bool(own) and (own[0].operator != "=" or item.slot in own[0].value.nodes)
