"""Counter-based random numbers: a draw depends on its key and its index, and on nothing else.

So a run gives the same noise however it is cut into chunks, batches or threads, and a checkpoint
needs no generator state. The compiled engine compiles these same functions.
"""

import hashlib
from typing import Any

import numpy as np


def stream_key(seed: int, *names: object) -> np.uint64:
    """The key of the stream that belongs to these names."""
    text = "\0".join(str(part) for part in (seed, *names))
    return np.uint64(int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little"))


def scramble(key: Any, index: Any) -> Any:
    """Output number `index` of the SplitMix64 generator seeded with `key`; all are uint64."""
    bits = key + (index + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(key: Any, index: Any) -> Any:
    """Floats strictly between 0 and 1, one for each uint64 in `index`."""
    bits = scramble(key, index)
    # Two 32-bit conversions vectorise on processors that have no 64-bit one.
    high = np.int32(bits >> np.uint64(38))
    low = np.int32((bits >> np.uint64(12)) & np.uint64(2**26 - 1))
    return (high * 2.0**26 + low + 0.5) * 2.0**-52
