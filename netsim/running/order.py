"""The order in which a stage presents its samples."""

import numpy as np

from netsim.equations.random import stream_key, uniform
from netsim.model.memory import require_memory
from netsim.model.stages import Stage


def sample_order(stage: Stage, seed: int, repeat: int) -> np.ndarray:
    """Each trial's index in the data. A repeat goes on where the last one stopped, or restarts."""
    require_memory(32 * stage.trials, "the order of the trials", stage.place, "Use fewer trials.")
    first = repeat * stage.trials
    if stage.epoch is None:
        return first + np.arange(stage.trials)
    if not stage.shuffle:
        start = 0 if stage.restart else first % stage.epoch
        return (start + np.arange(stage.trials)) % stage.epoch
    # Where each repeat covers the data, a new shuffle leaves nothing out.
    if stage.restart or stage.trials >= stage.epoch:
        return _shuffled(stage, seed, repeat, -(-stage.trials // stage.epoch))[: stage.trials]
    number, start = divmod(first, stage.epoch)
    order = _shuffled(stage, seed, number, 1)[start:]
    if len(order) < stage.trials:
        order = np.concatenate([order, _shuffled(stage, seed, number + 1, 1)])
    return order[: stage.trials].copy()


def _shuffled(stage: Stage, seed: int, number: int, epochs: int) -> np.ndarray:
    assert stage.epoch
    key = stream_key(seed, "order", stage.name, number)
    lots = uniform(key, np.arange(epochs * stage.epoch, dtype=np.uint64))
    return np.argsort(lots.reshape(epochs, stage.epoch), axis=1).ravel()
