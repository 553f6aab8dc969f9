"""xarray, imported when it is first used. Checking a spec's measures makes no array."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "Dataset", "xr"]


class _Xarray:
    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("xarray"), name)


if TYPE_CHECKING:
    import xarray as xr
    from xarray import DataArray as Array
    from xarray import Dataset
else:
    xr = _Xarray()
    Array = Dataset = Any  # These two are only for annotations.
