"""Writes a network back to YAML, with nothing borrowed and nothing relative left in it."""

import io
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from netsim.model.network import Network
from netsim.model.plain_spec import written_out

# The YAML writer takes about a second for this much; JSON, which is YAML too, is far quicker.
MAX_PRETTY_CHARACTERS = 300_000


def resolved_mapping(network: Network) -> dict[str, Any]:
    return written_out(network.loaded, network.given_data)


def data_in_memory(given_data: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: given
        for name, given in given_data.items()
        if not isinstance(given, str | os.PathLike)
    }


def resolved_text(
    network: Network, seed: int | None = None, made_with: Mapping[str, str] | None = None
) -> str:
    whole = resolved_mapping(network)
    if seed is not None:
        whole |= {"seed": seed, "made_with": dict(made_with or {})}
    return as_yaml(whole)


def as_yaml(whole: Mapping[str, Any]) -> str:
    if len(compact := json.dumps(whole, ensure_ascii=False)) > MAX_PRETTY_CHARACTERS:
        return _json_as_yaml(compact)
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.dump(_styled(whole), text)
    return text.getvalue()


def _json_as_yaml(text: str) -> str:
    """YAML spells infinity in its own way, and takes fewer characters unescaped."""
    text = re.sub(r'("(?:[^"\\]|\\.)*")|Infinity', lambda found: found[1] or ".inf", text)
    return re.sub(r"[^ -~]", lambda found: f"\\U{ord(found[0]):08x}", text) + "\n"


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
    if isinstance(value, str) and not value.isprintable():
        return DoubleQuotedScalarString(value)
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if is_whole else value
