"""Migrates a spec that a run saved under revision 1, so that the run goes on as it began."""

from netsim.errors import Place
from netsim.language.spec.base import Places
from netsim.language.spec.schema import Connect, Loop, Spec, StageSpec


def is_of_revision_1(spec: Spec) -> bool:
    return bool(spec.made_with) and "revision" not in spec.model_fields_set


def is_in_saved_text(place: Place, places: Places) -> bool:
    """Not so what `apply` or `extends` has laid over a saved spec."""
    stamp = places("made_with")
    return bool(place.keys) and (place.file, bool(place.line)) == (stamp.file, bool(stamp.line))


def _has_a_rest(stage: StageSpec) -> bool:
    """Whole epochs come in the same order in both revisions."""
    return stage.data is not None and stage.trials is not None


def migrated(spec: Spec, places: Places) -> Spec:
    """Revision 1 begins the data afresh in each repeat, and takes no values from a graph."""
    protocol = dict(spec.protocol)
    for name, loop in spec.protocol.items():
        if isinstance(loop, Loop) and is_in_saved_text(places("protocol", name), places):
            stages = {
                key: stage.model_copy(update={"restart": True}) if _has_a_rest(stage) else stage
                for key, stage in loop.stages.items()
            }
            protocol[name] = loop.model_copy(update={"stages": stages})
    synapses = dict(spec.synapses)
    for name, body in spec.synapses.items():
        is_saved = is_in_saved_text(places("synapses", name, "connect"), places)
        if is_saved and isinstance(body.connect, Connect) and body.connect.graph:
            connect = body.connect.model_copy(update={"values": {}})
            synapses[name] = body.model_copy(update={"connect": connect})
    return spec.model_copy(update={"protocol": protocol, "synapses": synapses, "first_revision": 1})
