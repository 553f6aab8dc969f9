"""Compiles a kernel's source, with a cache on disk that is keyed by that source alone."""

import contextlib
import functools
import hashlib
import inspect
import math
import os
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba import types
from numba.extending import register_jitable

from netsim.engines.compiled.kernels import context, intrinsics, maths
from netsim.equations import random
from netsim.program import counters

_SIGNATURE = types.void(types.CPointer(types.int64), types.CPointer(types.int64))
_HELPERS = (counters, context, random, intrinsics, maths)


def cache_folder() -> Path:
    return Path(os.environ.get("NETSIM_CACHE") or platformdirs.user_cache_dir("netsim")) / "kernels"


@functools.cache
def _namespace() -> dict[str, Any]:
    for module in (counters, context, random):
        for function in vars(module).values():
            if inspect.isfunction(function) and function.__module__ == module.__name__:
                register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)
    modules = {"c": counters, "share": context, "random": random, "maths": maths}
    return {
        **vars(intrinsics),
        **maths.FUNCTIONS,
        **modules,
        "math": math,
        "np": np,
        "__name__": __name__,
    }


@functools.cache
def _helpers_digest() -> str:
    """Numba's cache does not notice a change to what a kernel calls, so its name must."""
    sources = (Path(str(module.__file__)).read_bytes() for module in _HELPERS)
    return hashlib.sha256(b"".join(sources) + Path(__file__).read_bytes()).hexdigest()


@functools.cache
def compile_kernel(body: str, reorders: bool) -> Any:
    """`reorders` lets sums be added in any order, which vectorises them."""
    name = (
        "kernel_" + hashlib.sha256(f"{_helpers_digest()}{reorders}{body}".encode()).hexdigest()[:32]
    )
    source, path = f"def {name}(arguments, context):\n{body}\n", cache_folder() / f"{name}.py"
    namespace = dict(_namespace())
    # This is netsim's own text, with none of the user's in it. The file is never read back.
    exec(compile(source, path, "exec"), namespace)
    # Full fastmath would also assume that nothing is NaN, and hide blow-ups.
    flags = {"contract", "reassoc", "nsz"} if reorders else {"contract"}
    options = {"error_model": "numpy", "fastmath": flags, "_nrt": False}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError), path.open("x") as file:
            file.write(source)
        return numba.cfunc(_SIGNATURE, cache=True, **options)(namespace[name])
    except Exception:  # A read-only or damaged cache can fail in any way, and must cost only time.
        with contextlib.suppress(OSError):
            for stale in path.parent.glob(f"__pycache__/{name}.*"):
                stale.unlink()
        return numba.cfunc(_SIGNATURE, **options)(namespace[name])
