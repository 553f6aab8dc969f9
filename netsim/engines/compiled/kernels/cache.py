"""A compiled kernel on disk: one file, written whole, with a checksum.

Numba's own cache has no checksum, and would run machine code with a flipped bit in it.
"""

import contextlib
import hashlib
import pickle
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

# A killed process drops its lock at once; this wait is for one that is suspended or stuck.
MAX_WAIT_SECONDS = 20
_SEAL_BYTES = 32


class CachedKernel:
    """Takes the place of the cache of a Numba `CFunc`. Whatever fails here costs only time."""

    def __init__(self, folder: Path, name: str) -> None:
        # The machines of a cluster may share a folder, and differ in their processors.
        processor = cpu_target.target_context.codegen().magic_tuple()
        machine = repr((processor, numba.__version__, sys.version)).encode()
        self.path = folder / f"{name}-{hashlib.sha256(machine).hexdigest()[:12]}.bin"

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for any process that is compiling this kernel, and make others wait."""
        with contextlib.ExitStack() as held:
            if self._intact_content() is None:
                from filelock import FileLock

                with contextlib.suppress(OSError, NotImplementedError):  # A timeout is an OSError.
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    held.enter_context(FileLock(self.path.with_suffix(".lock"), MAX_WAIT_SECONDS))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (content := self._intact_content()) is None:
            return None
        # Not `context.refresh()`, which would also import all that Numba needs only to compile.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        content, scratch = dumps(compiled._reduce()), self.path.with_name(uuid.uuid4().hex)
        with contextlib.suppress(OSError):
            try:
                scratch.write_bytes(self._seal(content) + content)
                scratch.replace(self.path)
            finally:
                scratch.unlink(missing_ok=True)

    def _intact_content(self) -> bytes | None:
        try:
            stored = self.path.read_bytes()
        except OSError:
            return None
        seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        return content if seal == self._seal(content) else None

    def _seal(self, content: bytes) -> bytes:
        """It covers the name too, so one kernel's file cannot pass for another's."""
        return hashlib.sha256(self.path.name.encode() + content).digest()
