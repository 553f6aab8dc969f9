"""Defers the signals that would end a run, until its state can be saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any, Self

_ENDING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class DeferredSignals:
    """Within its block a signal is only noted. On leaving, it goes to its usual handler."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._usual: dict[int, Any] = {}
        self._wakes = False

    def __enter__(self) -> Self:
        # Python gives signals to the main thread alone.
        for number in _ENDING if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                self._usual[number] = signal.signal(number, self._note)
        return self

    def _note(self, number: int, frame: object) -> None:
        self.received = self.received or number
        if number == signal.SIGINT:
            signal.signal(number, self._usual[number])  # A second Ctrl-C waits for nothing.
        if self._wakes:
            self._wakes = False
            raise KeyboardInterrupt  # It ends in `breaking_off`.

    @contextlib.contextmanager
    def breaking_off(self) -> Iterator[None]:
        """A signal ends this block at once."""
        self._wakes = True
        try:
            yield
        except BaseException:
            # A library may have turned the interruption into an error of its own.
            if not self.received:
                raise
        finally:
            self._wakes = False

    def __exit__(self, *_: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)
        if self.received:
            signal.raise_signal(self.received)
            if self._usual[self.received] is signal.SIG_DFL:
                # The system spares a container's first process from the signal.
                raise SystemExit(128 + self.received)
