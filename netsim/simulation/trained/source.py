"""An earlier run, as the starting point of another."""

import contextlib
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from netsim.errors import Place, SpecError
from netsim.language.equations.quantities import is_unit_of
from netsim.language.spec.loader import LoadedSpec, load_spec
from netsim.language.spec.schema import Like
from netsim.model.network import Network
from netsim.model.parts import Variable
from netsim.program import counters
from netsim.program.state import State
from netsim.results import Result, open_result
from netsim.results.spec_text import read_saved
from netsim.results.variables import shape_along
from netsim.results.writer import RESULTS_FILE, SPEC_FILE
from netsim.simulation.checkpoints.folder import Folder, holds_run, resume_command
from netsim.simulation.labels import flattened, labelled
from netsim.simulation.origin import (
    NETWORK,
    SHAPING_KEY,
    STRUCTURE_SEED_KEY,
    UPDATES_KEY,
    Origin,
    Preparations,
    as_bytes,
    preparation_in,
)
from netsim.simulation.trained import kept_files
from netsim.simulation.trained.adaptations import changed, presented_names
from netsim.simulation.trained.changes import Changes
from netsim.simulation.trained.saved_specs import rebuilt, require_data_from_python
from netsim.simulation.trained.training_data import TrainingData, preparation_of


@contextlib.contextmanager
def opened(given: Result | Folder, stated: Collection[str] = ()) -> Iterator["Trained"]:
    """`stated` has the initial values and connections that a new protocol gives."""
    if isinstance(given, Result):
        yield Trained(given, None, stated)
        return
    folder = Path(given)
    if holds_run(folder) and not (folder / RESULTS_FILE).exists():
        way_out = f"First: {resume_command(folder)}"
        raise SpecError(Place(str(folder)), "this run has not finished", way_out)
    with open_result(folder) as result:
        _require_unedited(folder / SPEC_FILE, result)
        yield Trained(result, folder, stated)


def _require_unedited(path: Path, result: Result) -> None:
    """The result's own copy is the one that counts, so an edit would have no effect."""
    if path.is_file() and path.read_bytes().splitlines() != result.spec.encode().splitlines():
        way_out = "Put it back or remove it, and make changes with --set, --data or --protocol."
        raise SpecError(Place(str(path)), "this has changed since the run", way_out)


class Trained:
    def __init__(self, result: Result, folder: Path | None, stated: Collection[str]) -> None:
        self.result, self.folder, self._stated = result, folder, stated
        self.place = Place(str(folder) if folder else None)
        if result.status != "finished":
            cause = "this run has failed, so its weights are of no use"
            raise SpecError(self.place, cause, "Train the network again.")
        self.seed = self._count(STRUCTURE_SEED_KEY, result.seed)
        self.root = read_saved(result.spec, Place(str(folder / SPEC_FILE) if folder else None))
        self._loaded = load_spec(self.root, {})
        self._kept = preparation_in(result.extras, NETWORK)
        self._preparations: dict[str, Mapping[str, np.ndarray]] = {}
        """Those that the latest network was built with."""

    def _count(self, key: str, default: int) -> int:
        value = np.asarray(self.result.extras.get(key, default))
        if value.shape or value.dtype.kind != "i" or value < 0:
            raise SpecError(self.place, f"this result's '{key}' is damaged", "Use another copy.")
        return int(value)

    def network(
        self, loaded: LoadedSpec, data: Mapping[str, Any], unlabelled: bool = False
    ) -> Network:
        """With `unlabelled`, no label is looked for in `data`."""
        require_data_from_python(loaded, data)
        known = [name for name in loaded.spec.data if name in self._loaded.spec.data]
        prepared = {name: preparation_of(self.result, name) for name in known}
        training = TrainingData(self._loaded, prepared)
        loaded = training.with_roles(loaded, data, unlabelled)
        network = self._built(loaded, data, prepared)
        training.require_fitting(network)
        if flat := self._flattened_fields(network):
            loaded = changed(loaded, groups=self.with_own_sizes(loaded, flat))
            network = self._built(loaded, data, prepared)
        return network

    def _built(
        self, loaded: LoadedSpec, data: Mapping[str, Any], prepared: Preparations
    ) -> Network:
        kept = self._in_place_of_files(loaded)
        self._preparations = {**prepared, NETWORK: kept}
        network = rebuilt(loaded, data, self._preparations)
        # An early result kept no copy of these, which leaves only their files.
        lost = kept_files.lost_in_training(network) | set(presented_names(self._loaded))
        if lost := (lost & kept.keys()) - self._kept.keys():
            self._preparations[NETWORK] = {key: kept[key] for key in kept if key not in lost}
            network = rebuilt(loaded, data, self._preparations)
        return network

    def _in_place_of_files(self, loaded: LoadedSpec) -> dict[str, np.ndarray]:
        """The files may have changed or gone since."""
        state, kept = self.result.state, dict(self._kept)
        renewed = Changes(self._loaded, loaded, self._stated).renewed
        for name in kept_files.from_files(loaded.spec):
            if name in state and name not in {*kept, *renewed}:
                kept[name] = np.asarray(state[name], float)
        for owner, rule in kept_files.graphs(loaded.spec).items():
            own = [name for name in state if name.startswith(f"{owner}.")]
            is_thinned = rule.p is not None or rule.where is not None
            if own and not is_thinned and f"{owner}/pairs" not in kept:
                listed = state.synapses(own[0])
                kept[f"{owner}/pairs"] = np.column_stack([listed["source"], listed["target"]])
                kept[f"{owner}/values"] = as_bytes("{}")
        return {key: array for key, array in kept.items() if key not in renewed}

    def with_own_sizes(self, loaded: LoadedSpec, absent: Sequence[str]) -> dict[str, Any]:
        """The groups' specs. A size no longer comes from the absent data sets or DATA.FIELDs."""
        groups = dict(loaded.spec.groups)
        for name, array in self.result.state.stored.items():
            group = groups.get(owner := name.partition(".")[0])
            like = group.size.like if group and isinstance(group.size, Like) else None
            if group and like and (like in absent or like.partition(".")[0] in absent):
                shape = shape_along(array, "neuron") or (array.size,)
                groups[owner] = group.model_copy(update={"size": [float(side) for side in shape]})
        return groups

    def _flattened_fields(self, network: Network) -> list[str]:
        """The fields that would give a group its size, but not its shape. Refuses other changes."""
        fields = []
        for name, array in self.result.state.stored.items():
            group = network.groups.get(name.partition(".")[0])
            shape = shape_along(array, "neuron") or (array.size,)
            if group is None or group.shape == shape:
                continue
            size = network.loaded.spec.groups[group.name].size
            sides = [[side for side in sides if side > 1] for sides in (shape, group.shape)]
            is_same_order = sides[0] == sides[1] or min(map(len, sides)) <= 1
            if not (isinstance(size, Like) and group.size == array.size and is_same_order):
                now, before = (
                    " x ".join(f"{n:,}" for n in sides) for sides in (group.shape, shape)
                )
                raise SpecError(
                    self.place,
                    f"'{group.name}' would have {now} neurons, and was trained with {before}",
                    "Give data of the training data's shape, and keep the sizes.",
                )
            fields.append(size.like)
        return fields

    def origin(self, network: Network, notes: Sequence[str] = ()) -> Origin:
        """For the network that `network` gave last."""
        changes = Changes(self._loaded, network.loaded, self._stated)
        saved = [item for item in network.stored.values() if str(item) in self.result.state]
        kept = [item for item in saved if _is_handed_over(network, item)]
        learned = {str(item) for item in kept if item.changes_itself} - changes.renewed
        afresh = [
            str(item)
            for item in kept
            if str(item) not in learned and changes.bear_on(network, item)
        ]
        shaping = self._kept.get(SHAPING_KEY, as_bytes("")).tobytes().decode().split()
        changes.require_heeded(network, learned, shaping)
        source = f"the run in {self.folder.absolute()}" if self.folder else "an earlier run"
        notes = (
            f"The network began with what it learned in {source}.",
            *(f"'{name}' began with its new initial value." for name in afresh),
            *notes,
        )
        hand_over = functools.partial(self._hand_over, set(map(str, kept)) - set(afresh))
        return Origin(self.seed, notes, self._preparations, hand_over)

    def _hand_over(self, taken: Collection[str], state: State) -> None:
        network, saved = state.instance.network, self.result.state.stored
        state.counters[counters.UPDATES] = self._count(UPDATES_KEY, 0)
        for slot, item in network.stored.items():
            if str(item) not in saved:
                continue
            fresh = labelled(state.instance, item, state.read(slot))
            if not _is_alike(fresh, saved[str(item)]):
                cause = f"'{item.owner}' is not laid out as it was in training"
                raise SpecError(self.place, cause, "Keep what sizes and connections depend on.")
            if str(item) in taken:
                if not is_unit_of(item.dim, saved[str(item)].attrs.get("units", "")):
                    raise SpecError(self.place, f"'{item}' was trained in another unit", "Keep it.")
                state.write(slot, flattened(state.instance, item, saved[str(item)].values))


def _is_alike(one: xr.DataArray, other: xr.DataArray) -> bool:
    ends = ("source", "target") if "synapse" in one.dims else ()
    is_same_size = (one.dims, one.shape) == (other.dims, other.shape)
    return is_same_size and all(np.array_equal(one[end], other.coords.get(end, ())) for end in ends)


def _is_handed_over(network: Network, item: Variable) -> bool:
    """Fixed weights are too. A protocol that never resets need not flag those that it learns."""
    if item.role == "constant":
        return item.owner in network.synapses
    if item.role != "transient" or item.flags & {"transient", "constant over dt", "event-driven"}:
        return item.role == "learned"
    if item.owner in network.synapses:
        return item.changes_itself
    lines = network.groups[item.owner].lines("events")
    own = [line for line in lines if line.slot is item.slot]
    return bool(own) and (own[0].operator != "=" or item.slot in own[0].value.nodes)
