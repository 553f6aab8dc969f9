"""How a network or a result shows itself in a notebook, without importing what draws it."""

from collections.abc import Callable
from typing import Any, Literal

Kind = Literal["network", "result"]
# The package fills this in when it is imported.
VIEWS: dict[Kind, Callable[[Any], str]] = {}


def as_html(kind: Kind, shown: Any) -> str:
    return VIEWS[kind](shown)
