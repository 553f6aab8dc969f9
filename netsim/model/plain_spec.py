"""A spec as plain entries again, with nothing borrowed and nothing relative left in it."""

from collections.abc import Mapping
from typing import Any

from netsim.data import resolved_spec
from netsim.language.spec.loader import LoadedSpec
from netsim.language.spec.reuse import CODE_KEYS
from netsim.language.spec.schema import FORMAT, REVISION


def written_out(loaded: LoadedSpec, given_data: Mapping[str, Any]) -> dict[str, Any]:
    """Data that was given in memory leaves no mark here, and has to be given again."""
    spec, places = loaded.spec, loaded.places
    data = {
        name: resolved_spec(name, entry, places, given_data.get(name))
        for name, entry in spec.data.items()
    }
    whole = spec.model_copy(update={"data": data}).model_dump(by_alias=True, exclude_defaults=True)
    for kind in ("groups", "synapses"):
        for name, body in whole.get(kind, {}).items():
            for key in body.keys() & CODE_KEYS:
                body[key] = _joined(body[key])
            for event, code in body.get("events", {}).items():
                body["events"][event] = _joined(code)
            files = [
                (("initial", key, "file"), given) for key, given in body.get("initial", {}).items()
            ]
            for keys, entry in (*files, (("connect", "graph"), body.get("connect"))):
                if isinstance(entry, dict) and keys[-1] in entry:
                    path = places.folder(kind, name, *keys) / entry[keys[-1]]
                    entry[keys[-1]] = str(path.absolute())
    return {"netsim": FORMAT, "revision": REVISION, **whole}


def _joined(code: str | list[str]) -> str:
    return code if isinstance(code, str) else "\n".join(piece.strip("\n") for piece in code)
