"""Where neurons lie, and which pairs of them a `connect` rule joins."""

import numpy as np

from .expressions import quantity


def grid(shape):
    """Any shape as (modules, rows, columns)."""
    *modules, rows, columns = (1, 1, *shape)
    return int(np.prod(modules)), rows, columns


def neuron_coordinates(shape):
    count = int(np.prod(shape))
    module, row, col = np.unravel_index(np.arange(count), grid(shape))
    return {"i": np.arange(count), "N": count, "module": module, "row": row, "col": col}


def pair_coordinates(source_shape, target_shape, sources, targets):
    names = {"i": sources, "j": targets}
    for side, shape, neurons in ("pre", source_shape, sources), ("post", target_shape, targets):
        for name, value in neuron_coordinates(shape).items():
            names[f"{name}_{side}"] = value[neurons] if np.ndim(value) else value
    names["N_incoming"] = np.bincount(targets)[targets]
    names["N_outgoing"] = np.bincount(sources)[sources]
    if source_shape == target_shape:
        _, rows, columns = grid(source_shape)
        down = np.abs(names["row_pre"] - names["row_post"])
        across = np.abs(names["col_pre"] - names["col_post"])
        names["distance"] = np.hypot(down, across)
        names["ring_distance"] = np.hypot(
            np.minimum(down, rows - down), np.minimum(across, columns - across)
        )
    return {name: 1.0 * value for name, value in names.items()}


def connect(rule, source_shape, target_shape, parameters):
    """The source and the target of each synapse."""
    sources, targets = np.indices((np.prod(source_shape), np.prod(target_shape))).reshape(2, -1)
    names = pair_coordinates(source_shape, target_shape, sources, targets)
    rule = {rule: True} if isinstance(rule, str) else rule
    stride = np.broadcast_to(rule.get("stride", 1), 2)
    kept = np.ones(len(sources), bool)
    for key, value in rule.items():
        match key:
            case "all" | "stride":
                pass
            case "one_to_one":
                kept &= sources == targets
            case "modules":
                source_module = sources // np.prod(source_shape[1:])
                kept &= source_module == targets // np.prod(target_shape[1:])
            case "where":
                kept &= quantity(value, parameters | names) != 0
            case "p":
                probability = quantity(value, parameters | names)
                assert np.isin(probability, (0, 1)).all(), "the oracle draws nothing"
                kept &= probability == 1
            case "pairs":
                listed = {tuple(pair) for pair in value}
                kept &= np.array([pair in listed for pair in zip(sources, targets, strict=True)])
            case "field":
                for axis, width, step in zip(("row", "col"), value, stride, strict=True):
                    offset = names[f"{axis}_pre"] - step * names[f"{axis}_post"]
                    kept &= (offset >= 0) & (offset < width)
            case "patches":
                across = (source_shape[-1] - target_shape[-1]) // stride[1] + 1
                window_row, window_col = np.divmod(names["module_post"], across)
                kept &= names["row_pre"] == window_row * stride[0] + names["row_post"]
                kept &= names["col_pre"] == window_col * stride[1] + names["col_post"]
            case _:
                raise NotImplementedError(key)
    return sources[kept], targets[kept]
