"""What every part of the typed description shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from netsim.errors import Place, suggest

# A number, or text such as "10 ms" or "2 * tau"; `read_quantity` gives it a value and a unit.
Amount = float | str
Keys = tuple[str | int, ...]


class Section(BaseModel):
    """An immutable mapping with fixed keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        keys = {field.alias or name for name, field in cls.model_fields.items()}
        for key in given if isinstance(given, dict) else ():
            if key not in keys:
                context = {"key": key, "way_out": suggest(str(key), keys)}
                raise PydanticCustomError("unknown_key", "there is no key '{key}'", context)
        return given


@dataclass(frozen=True)
class Places:
    """Finds the file and line of any entry of a spec from the keys that lead to it."""

    known: Mapping[Keys, Place] = field(default_factory=dict)

    def __call__(self, *keys: str | int) -> Place:
        """The entry's place; for one that the user left out, that of the nearest parent."""
        nearest = keys
        while nearest and nearest not in self.known:
            nearest = nearest[:-1]
        found = self.known.get(nearest) or Place()
        return Place(found.file, found.line, ".".join([k for k in keys if isinstance(k, str)]))

    def folder(self, *keys: str | int) -> Path:
        """What a relative path in that entry starts from: its own file's folder."""
        file = self(*keys).file
        return Path(file).parent if file else Path()
