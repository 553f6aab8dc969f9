"""Evaluates a checked expression over named NumPy arrays, as generated data needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from netsim.errors import Place
from netsim.language.equations.quantities import Parameters, parameter_names, read_amount
from netsim.language.equations.translator import Scope, plain
from netsim.language.equations.tree import Expr, Name, evaluate


def evaluate_formula(
    raw: float | str,
    arrays: Mapping[str, Any],
    parameters: Parameters,
    place: Place,
    rng: np.random.Generator,
    shape: tuple[int, ...],
) -> np.ndarray:
    """Values in SI, of the given shape. Data carries no units, so none are checked."""
    names = parameter_names(parameters) | {name: plain(Name(name)) for name in arrays}
    formula = read_amount(raw, Scope(names, check_units=False), place).expr

    def value_of(node: Expr) -> Any:
        if isinstance(node, Name):
            return np.asarray(arrays[node.name], dtype=float)
        return 1 - rng.random(shape)

    return np.broadcast_to(evaluate(formula, value_of), shape)


def coordinates(shape: tuple[Any, ...], index: Any) -> dict[str, Any]:
    """Where a flat index lies: `col` along the last axis, `row` the one before, `module` the rest.

    `index` is an array or an expression, and the sizes are numbers or expressions to match.
    """
    columns = shape[-1] if shape else 1
    rows = shape[-2] if len(shape) > 1 else 1
    return {
        "i": index,
        "col": index % columns,
        "row": index // columns % rows,
        "module": index // columns // rows,
    }
