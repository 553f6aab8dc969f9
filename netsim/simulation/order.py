"""The order in which a stage presents its samples."""

import numpy as np

from netsim.language.equations.random import stream_key, uniform
from netsim.model.memory import require_memory
from netsim.model.stages import Stage


def sample_order(stage: Stage, seed: int, repeat: int) -> np.ndarray:
    """Each trial's index in the data. A repeat goes on where the last one stopped, or restarts."""
    require_memory(32 * stage.trials, "the order of the trials", stage.place, "Use fewer trials.")
    first = repeat * stage.trials
    if stage.epoch is None:
        return first + np.arange(stage.trials)
    starts_afresh = stage.restart or stage.trials % stage.epoch == 0
    earlier_epochs, start = (0, 0) if starts_afresh else divmod(first, stage.epoch)
    if not stage.shuffle:
        return (start + np.arange(stage.trials)) % stage.epoch
    epochs = -(-(start + stage.trials) // stage.epoch)
    key = stream_key(seed, "order", stage.name, repeat if starts_afresh else 0)
    numbers = earlier_epochs * stage.epoch + np.arange(epochs * stage.epoch)
    lots = uniform(key, numbers.astype(np.uint64))
    order = np.argsort(lots.reshape(epochs, stage.epoch), axis=1).ravel()
    return order[start : start + stage.trials].copy()
