"""The progress of a run: a bar on a terminal or in a notebook, and plain lines in a log."""

import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from netsim.simulation.runner import Runner

QUIET_SECONDS = 1.0
SECONDS_BETWEEN_BARS, SECONDS_BETWEEN_LINES = 0.2, 10.0
# The first chunks are tiny and mostly overhead, so they say little about the rest.
SECONDS_TO_JUDGE = 0.5


class Forecast:
    """The time left, from the later half of the time spent running. Compiling is not counted."""

    def __init__(self, share: float) -> None:
        self._history = deque([(0.0, share)])

    def add(self, seconds: float, share: float) -> None:
        """A chunk took so long, and `share` of the run is done."""
        spent = self._history[-1][0] + seconds
        self._history.append((spent, share))
        while len(self._history) > 2 and self._history[1][0] <= spent / 2:
            self._history.popleft()

    @property
    def seconds_left(self) -> float | None:
        (then, done_then), (now, done) = self._history[0], self._history[-1]
        if now < SECONDS_TO_JUDGE or then == 0 or done <= done_then:
            return None
        return (1 - done) * (now - then) / (done - done_then)


def can_redraw() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class _Display:
    """It shows nothing at first, so that a short run does without tqdm."""

    def __init__(self, runner: Runner) -> None:
        self.runner, self.forecast = runner, Forecast(runner.progress)
        self.began = time.monotonic()
        self.due = self.began + QUIET_SECONDS
        self.bar: Any = None

    def advance(self) -> None:
        runner = self.runner
        name, is_opening = runner.stage.name, runner.position.block == 0
        runner.make_ready()
        started = time.monotonic()
        runner.advance()
        now, share = time.monotonic(), min(runner.progress, 1.0)
        # Opening a stage shuffles its data, which takes time but is no progress.
        self.forecast.add(0 if is_opening else now - started, share)
        if now >= self.due and not runner.finished:
            self._show(name, share, now)

    def _show(self, name: str, share: float, now: float) -> None:
        from tqdm import tqdm

        seconds, gone = self.forecast.seconds_left, tqdm.format_interval(now - self.began)
        left = "" if seconds is None else f", {tqdm.format_interval(seconds)} left"
        if can_redraw():
            layout = f"{{desc}} {share:4.0%} |{{bar}}| {gone} gone{left}"
            if self.bar is None:
                self.bar = tqdm(desc=name, total=1, initial=share, bar_format=layout, leave=False)
            self.bar.bar_format, self.bar.n = layout, share
            self.bar.set_description_str(name)
            self.due = now + SECONDS_BETWEEN_BARS
        elif left:
            print(f"{name} {share:.0%}: {gone} gone{left}", file=sys.stderr)
            self.due = now + SECONDS_BETWEEN_LINES

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


@contextlib.contextmanager
def advancing(runner: Runner, shown: bool) -> Iterator[Callable[[], None]]:
    """Gives a function that runs one chunk and shows how far the run has come."""
    with contextlib.closing(_Display(runner)) as display:
        yield display.advance if shown else runner.advance
