"""Arrays whose values are fetched only for the part that is used."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# Gets an integer, a slice or a list of positions for each axis, as `xarray.Variable` does.
Fetch = Callable[[tuple[Any, ...]], np.ndarray]


def lazy_array(shape: tuple[int, ...], dtype: np.dtype, fetch: Fetch) -> Any:
    """Values for an `xarray.Variable`, in the way that xarray's guide to backends describes."""
    from xarray.core import indexing

    fetched = _backend_array_class()(shape, dtype, fetch)
    return indexing.MemoryCachedArray(indexing.LazilyIndexedArray(fetched))


@functools.cache
def _backend_array_class() -> type:
    """Made late, as its base class takes xarray's import."""
    from xarray.backends import BackendArray
    from xarray.core import indexing

    @dataclass
    class Fetched(BackendArray):
        shape: tuple[int, ...]
        dtype: np.dtype
        fetch: Fetch

        def __getitem__(self, key: Any) -> np.ndarray:
            support = indexing.IndexingSupport.OUTER
            return indexing.explicit_indexing_adapter(key, self.shape, support, self.fetch)

    return Fetched
