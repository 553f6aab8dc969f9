"""The order in which a stage presents its samples."""

import numpy as np

from netsim.equations.random import stream_key, uniform
from netsim.model.memory import require_memory
from netsim.model.stages import Stage


def sample_order(stage: Stage, seed: int, repeat: int) -> np.ndarray:
    """Each trial's index in the data. Endless data goes on where the last repeat stopped."""
    require_memory(32 * stage.trials, "the order of the trials", stage.place, "Use fewer trials.")
    if stage.epoch is None:
        return repeat * stage.trials + np.arange(stage.trials)
    if not stage.shuffle:
        return np.resize(np.arange(min(stage.epoch, stage.trials)), stage.trials)
    epochs = -(-stage.trials // stage.epoch)
    key = stream_key(seed, "order", stage.name, repeat)
    lots = uniform(key, np.arange(epochs * stage.epoch, dtype=np.uint64))
    return np.argsort(lots.reshape(epochs, stage.epoch), axis=1).ravel()[: stage.trials]
