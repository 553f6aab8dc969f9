"""The JSON Schema with which editors complete and check specs."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from netsim.language.spec.base import Section
from netsim.language.spec.schema import Spec

_EACH = {
    "description": "Make a copy for each value of a counter: {k: [1, depth]}. $k is the value.",
    "type": "object",
}


def json_schema() -> dict[str, Any]:
    """It describes a spec as written, which may get its required keys from elsewhere."""
    schema = Spec.model_json_schema(by_alias=True)
    definitions = {"Spec": schema, **schema["$defs"]}
    for section in _sections(Section):
        _describe(definitions.get(section.__name__, {}), _descriptions(section))
    del schema["required"]
    for name in ("GroupSpec", "SynapsesSpec", "Loop"):
        del schema["$defs"][name]["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_amendable(schema)}


def _describe(definition: dict[str, Any], descriptions: dict[str, str]) -> None:
    for form in definition.get("anyOf", [definition]):
        for key in form.get("properties", {}).keys() & descriptions:
            form["properties"][key]["description"] = descriptions[key]


def _sections(base: type[Section]) -> Iterator[type[Section]]:
    for section in base.__subclasses__():
        yield section
        yield from _sections(section)


def _descriptions(section: type[Section]) -> dict[str, str]:
    """The docstring below each key. Pydantic can read these too, but does so at every start-up."""
    parent = section.__mro__[1]
    found = _descriptions(parent) if issubclass(parent, Section) else {}
    definition: Any = ast.parse(inspect.getsource(section)).body[0]
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str() as text)):
                found[section.model_fields[name].alias or name] = inspect.cleandoc(text)
    return found


def _amendable(schema: Any) -> Any:
    """`null` removes any entry of an extended spec, and a loop may look like a stage."""
    if isinstance(schema, list):
        return [_amendable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    found = {"anyOf" if key == "oneOf" else key: _amendable(item) for key, item in schema.items()}
    if isinstance(found.get("additionalProperties"), dict):
        found["additionalProperties"] = _or_null(found["additionalProperties"])
    if found.get("type") == "object" and "properties" in found:
        found["properties"] = {key: _or_null(item) for key, item in found["properties"].items()}
        found["properties"].setdefault("each", _EACH)
    return found


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    described: dict[str, Any] = {
        key: schema[key] for key in ("description", "default") if key in schema
    }
    rest = {key: item for key, item in schema.items() if key not in ("title", *described)}
    choices = rest["anyOf"] if rest.keys() == {"anyOf"} else [rest]
    null = {"type": "null"}
    return {**described, "anyOf": choices if null in choices else [*choices, null]}
