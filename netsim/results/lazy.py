"""Arrays whose values are fetched only for the part that is used."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from xarray.core import indexing

# Gets an integer, a slice or a list of positions for each axis, as `xarray.Variable` does.
Fetch = Callable[[tuple[Any, ...]], np.ndarray]


def lazy_array(shape: tuple[int, ...], dtype: np.dtype, fetch: Fetch) -> Any:
    """Values for an `xarray.Variable`, in the way that xarray's guide to backends describes."""
    return indexing.MemoryCachedArray(indexing.LazilyIndexedArray(_Fetched(shape, dtype, fetch)))


@dataclass
class _Fetched(xr.backends.BackendArray):
    shape: tuple[int, ...]
    dtype: np.dtype
    fetch: Fetch

    def __getitem__(self, key: Any) -> np.ndarray:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.fetch)
