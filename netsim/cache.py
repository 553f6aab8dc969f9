"""Keeps what is slow to work out in the user's cache folder. A fault here costs only time."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

_SEAL_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("NETSIM_CACHE") or platformdirs.user_cache_dir("netsim"))


def cached_bytes(kind: str, name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives. The name must change whenever that would."""
    path = cache_folder() / kind / f"{name}.bin"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        if seal == _seal(name, content):
            return content
    content = make()
    with contextlib.suppress(OSError):
        _write_whole(path, _seal(name, content) + content)
    return content


def _seal(name: str, content: bytes) -> bytes:
    """It covers the name too, so one entry's file cannot pass for another's."""
    return hashlib.sha256(name.encode() + content).digest()


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(os.urandom(16).hex())
    try:
        scratch.write_bytes(content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
