"""What a user changes in a trained network's spec. A change that could not act is refused."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from netsim.errors import Place, SpecError
from netsim.language.equations.syntax import NAME
from netsim.language.equations.tree import Expr, Param
from netsim.language.spec.data import PATH_KEYS, DataSpec, FieldSpec
from netsim.language.spec.document import NOTHING, Entry
from netsim.language.spec.loader import LoadedSpec
from netsim.model.network import Network
from netsim.model.parts import Variable
from netsim.model.settings import texts_in
from netsim.model.terms import Slot
from netsim.simulation.trained.adaptations import stages_of

_KINDS = ("groups", "synapses")


def stated_in(piece: Entry) -> set[str]:
    """NAME.VARIABLE for each `initial` in a piece of a spec, and NAME/pairs for each `connect`."""
    stated = set()
    for kind in _KINDS:
        for owner, entry in piece.table("a spec").get(kind, NOTHING).table(kind).items():
            body = entry.table(f"'{owner}'")
            stated |= {f"{owner}.{name}" for name in body.get("initial", NOTHING).table("initial")}
            stated |= {f"{owner}/pairs"} if "connect" in body else set()
    return stated


class Changes:
    def __init__(self, trained: LoadedSpec, loaded: LoadedSpec, stated: Collection[str]) -> None:
        self._trained, self._loaded = trained, loaded
        before, now = _starts(trained), _starts(loaded)
        differing = {key for key in {*before, *now} if before.get(key) != now.get(key)}
        self.renewed = {*stated, *differing}
        """The initial values and connections that are given anew, named as by `stated_in`."""
        self._parameters = {
            name
            for name, value in trained.parameters.items()
            if loaded.parameters.get(name, value).value != value.value
        }

    def bear_on(self, network: Network, item: Variable) -> bool:
        """Whether a variable's initial value is new, or is worked out from something that is."""
        given = network.parts[item.owner].initial.get(item.stored_slot)
        if str(item) in self.renewed or not isinstance(given, Expr):
            return str(item) in self.renewed
        read = (network.stored[slot] for slot in given.find(Slot) if slot in network.stored)
        is_changed = not self._parameters.isdisjoint(_parameters_in(given))
        return is_changed or any(self.bear_on(network, other) for other in read)

    def require_heeded(
        self, network: Network, learned: Collection[str], written_out: Collection[str]
    ) -> None:
        """`learned` keep their trained values. `written_out` parameters have shaped the spec."""
        loaded, before = network.loaded, self._trained.spec.parameters
        read = _parameters_read(loaded, learned)
        for name in sorted(self._parameters):
            if loaded.spec.parameters[name] == before[name]:
                continue  # It follows another one.
            place = loaded.places("parameters", name)
            if name in with_what_they_read(loaded, written_out):
                cause = f"'{name}' shaped the spec through `$` or `each`, and that is written out"
                raise SpecError(place, cause, "Train the network again with the new value.")
            if name in read:
                continue
            if name in _parameters_read(loaded, ()):
                raise SpecError(
                    place,
                    f"only the initial values of learned variables read '{name}', "
                    "and those start from what they learned",
                    "To start one afresh, give its `initial` in the protocol.",
                )
            cause = f"nothing that would run reads this value of '{name}'"
            raise SpecError(place, cause, "Leave it out, or run a stage that reads it.")
        self._require_same_fitting(loaded)
        self._require_clear_starts(network, learned)

    def _require_same_fitting(self, loaded: LoadedSpec) -> None:
        for name in loaded.spec.data.keys() & self._trained.spec.data.keys():
            before = dict(_fitted_settings(self._trained.spec.data[name]))
            for keys, value in _fitted_settings(loaded.spec.data[name]):
                if before.get(keys, value) != value or _words(value) & self._parameters:
                    cause = "this has changed, but the data is prepared as it was in training"
                    way_out = "Keep it, and change the values in another field or in `present`."
                    raise SpecError(loaded.places("data", name, *keys), cause, way_out)

    def _require_clear_starts(self, network: Network, learned: Collection[str]) -> None:
        for slot, item in network.stored.items():
            given = network.parts[item.owner].initial.get(slot)
            if str(item) not in self.renewed or not isinstance(given, Expr):
                continue
            if read := [str(other) for other in given.find(Slot) if str(other) in learned]:
                raise SpecError(
                    network.definitions.declared.place(item.owner, "initial", slot.name),
                    f"the new initial value of '{item}' reads '{read[0]}' as it was untrained",
                    f"For what it learned, give {{file: RUN_FOLDER, name: {read[0]}}}.",
                )


def require_data_settings(
    changes: Mapping[str, Any], given: LoadedSpec, final: LoadedSpec, data: Mapping[str, Any]
) -> None:
    """Each --set DATA.KEY must outlast the choice of stages and of sources."""
    for setting in (setting for setting in changes if "." in setting):
        name, key, *_ = setting.split(".")
        place = Place(f"--set {setting}")
        if name not in final.spec.data:
            cause = f"no stage that would run uses the data '{name}'"
            raise SpecError(place, cause, "Name one with --stage.")
        if key in PATH_KEYS and name in data:
            raise SpecError(place, "--data gives another source", "Keep one of the two.")
        before, after = (getattr(loaded.spec.data[name], key) for loaded in (given, final))
        if key in ("split", "limit") and before and not after:
            cause = "new data is presented whole"
            raise SpecError(place, cause, "Give just the samples wanted, or a --protocol.")


def _starts(loaded: LoadedSpec) -> dict[str, Any]:
    bodies = {**loaded.spec.groups, **loaded.spec.synapses}
    starts: dict[str, Any] = {
        f"{owner}.{name}": given
        for owner, body in bodies.items()
        for name, given in body.initial.items()
    }
    return starts | {f"{owner}/pairs": body.connect for owner, body in loaded.spec.synapses.items()}


def _fitted_settings(spec: DataSpec) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Those that are part of the statistics which a result keeps."""
    if spec.variance is not None:
        yield ("variance",), spec.variance
    for name, field in spec.fields.items():
        if isinstance(field, FieldSpec) and field.range and field.range_of != "sample":
            yield ("fields", name, "range"), field.range
        if isinstance(field, FieldSpec) and field.mix is not None:
            yield ("fields", name, "mix"), field.mix


def _parameters_in(expr: Expr) -> Iterator[object]:
    for node in expr.find(Param):
        yield from _parameters_in(node.origin) if isinstance(node.origin, Expr) else [node.origin]


def _parameters_read(loaded: LoadedSpec, learned: Collection[str]) -> set[str]:
    """Going by words may miss an unread parameter, but accuses none that is read."""
    sections = {"dt", "data", "protocol", "figures", *_KINDS}
    whole = loaded.spec.model_dump(include=sections, warnings=False)
    for kind in _KINDS:
        for owner, body in whole[kind].items():
            starts = body["initial"].items()
            body["initial"] = [given for name, given in starts if f"{owner}.{name}" not in learned]
            del body["about"]
    read = with_what_they_read(loaded, _words(whole) | loaded.shaping)
    overridden = []
    for stage in stages_of(loaded).values():
        own = stage.model_dump(include={"set", "sweep"})
        overridden.append({*stage.set, *stage.sweep} - _words(own))
    return read - set.intersection(*overridden)


def with_what_they_read(loaded: LoadedSpec, names: Collection[str]) -> set[str]:
    """Adds the words in these parameters' values, and in those of the ones that they name."""
    found = set(names)
    for name, raw in reversed(loaded.spec.parameters.items()):
        if name in found:
            found |= _words(raw)
    return found


def _words(entry: object) -> set[str]:
    return {word for text in texts_in(entry) for word in re.findall(NAME, text)}
