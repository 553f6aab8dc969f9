"""The JSON Schema with which editors complete and check specs."""

from typing import Any

from netsim.language.spec.schema import Spec

_EACH = {
    "description": "Make a copy for each value of a counter: {k: [1, depth]}. $k is the value.",
    "type": "object",
}


def json_schema() -> dict[str, Any]:
    """It describes a spec as written, which may get its required keys from elsewhere."""
    schema = Spec.model_json_schema(by_alias=True)
    del schema["required"]
    for name in ("GroupSpec", "SynapsesSpec", "Loop"):
        del schema["$defs"][name]["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_amendable(schema)}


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
