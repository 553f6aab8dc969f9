"""Compiles a kernel's source, with a cache on disk that is keyed by that source alone."""

import functools
import hashlib
import inspect
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import register_jitable

from netsim.engines.compiled.kernels import context, intrinsics, lanes, maths
from netsim.engines.compiled.kernels.cache import CachedKernel
from netsim.equations import random
from netsim.program import counters

_SIGNATURE = types.void(types.CPointer(types.int64), types.CPointer(types.int64))
_HELPERS = (counters, context, random, intrinsics, lanes, maths)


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
        **vars(lanes),
        **maths.FUNCTIONS,
        **modules,
        "math": math,
        "np": np,
        "__name__": __name__,
    }


@functools.cache
def _helpers_digest() -> str:
    """The cache does not notice a change to what a kernel calls, so its name must."""
    sources = (Path(str(module.__file__)).read_bytes() for module in _HELPERS)
    return hashlib.sha256(b"".join(sources) + Path(__file__).read_bytes()).hexdigest()


@functools.cache
def compile_kernel(body: str, reorders: bool) -> Any:
    """`reorders` lets sums be added in any order, which vectorises them."""
    name = (
        "kernel_" + hashlib.sha256(f"{_helpers_digest()}{reorders}{body}".encode()).hexdigest()[:32]
    )
    source = f"def {name}(arguments, context):\n{body}\n"
    namespace = dict(_namespace())
    # This is netsim's own text, with none of the user's in it.
    exec(compile(source, f"<{name}>", "exec"), namespace)
    # Full fastmath would also assume that nothing is NaN, and hide blow-ups.
    flags = {"contract", "reassoc", "nsz"} if reorders else {"contract"}
    options = {"error_model": "numpy", "fastmath": flags, "_nrt": False}
    kernel: Any = CFunc(namespace[name], (_SIGNATURE.args, _SIGNATURE.return_type), {}, options)
    kernel._cache = cached = CachedKernel(cache_folder(), name)
    with cached.turn():
        kernel.compile()
    return kernel
