"""Writes a network back to YAML, with nothing borrowed and nothing relative left in it."""

import io
import json
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import LiteralScalarString

from netsim.data import resolved_spec
from netsim.model.network import Network
from netsim.spec.reuse import CODE_KEYS
from netsim.spec.schema import FORMAT

# The YAML writer takes about a second for this much; JSON, which is YAML too, is far quicker.
MAX_PRETTY_CHARACTERS = 300_000


def resolved_mapping(network: Network) -> dict[str, Any]:
    spec, places = network.loaded.spec, network.loaded.places
    data = {
        name: resolved_spec(name, entry, places, network.given_data.get(name))
        for name, entry in spec.data.items()
    }
    whole = spec.model_copy(update={"data": data}).model_dump(by_alias=True, exclude_defaults=True)
    for kind in ("groups", "synapses"):
        for name, body in whole.get(kind, {}).items():
            for key in body.keys() & CODE_KEYS:
                body[key] = _joined(body[key])
            body |= (
                {"events": {k: _joined(v) for k, v in body["events"].items()}}
                if "events" in body
                else {}
            )
            files = [(("initial", key, "file"), it) for key, it in body.get("initial", {}).items()]
            for keys, entry in (*files, (("connect", "graph"), body.get("connect"))):
                if isinstance(entry, dict) and keys[-1] in entry:
                    entry[keys[-1]] = str(
                        (places.folder(kind, name, *keys) / entry[keys[-1]]).absolute()
                    )
    return {"netsim": FORMAT, **whole}


def resolved_text(
    network: Network, seed: int | None = None, made_with: Mapping[str, str] | None = None
) -> str:
    whole = resolved_mapping(network)
    if seed is not None:
        whole |= {"seed": seed, "made_with": dict(made_with or {})}
    if len(compact := json.dumps(whole)) > MAX_PRETTY_CHARACTERS:
        return compact + "\n"
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.dump(_styled(whole), text)
    return text.getvalue()


def _joined(code: str | list[str]) -> str:
    return code if isinstance(code, str) else "\n".join(piece.strip("\n") for piece in code)


def _styled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _styled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = CommentedSeq(map(_styled, value))
        if not any(isinstance(item, dict) for item in value):
            items.fa.set_flow_style()
        return items
    if isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable():
        return LiteralScalarString(value)
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if is_whole else value
