"""The progress of a run: a bar on a terminal or in a notebook, and plain lines in a log."""

import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator

from tqdm import tqdm

from netsim.simulation.runner import Runner

QUIET_SECONDS = 1.0
SECONDS_BETWEEN_LINES = 10.0
# The first chunks are tiny and mostly overhead, so they say little about the rest.
SECONDS_TO_JUDGE = 0.5


class Forecast:
    """The time left, from the later half of the time spent running. Compiling is not counted."""

    def __init__(self, share: float) -> None:
        self._marks = deque([(0.0, share)])

    def add(self, seconds: float, share: float) -> None:
        """A chunk took so long, and `share` of the run is done."""
        spent = self._marks[-1][0] + seconds
        self._marks.append((spent, share))
        while len(self._marks) > 2 and self._marks[1][0] <= spent / 2:
            self._marks.popleft()

    @property
    def seconds_left(self) -> float | None:
        (then, done_then), (now, done) = self._marks[0], self._marks[-1]
        if now < SECONDS_TO_JUDGE or then == 0 or done <= done_then:
            return None
        return (1 - done) * (now - then) / (done - done_then)


@contextlib.contextmanager
def advancing(runner: Runner, shown: bool) -> Iterator[Callable[[], None]]:
    """Gives a function that runs one chunk and shows how far the run has come."""
    forecast, began = Forecast(runner.progress), time.monotonic()
    can_redraw = shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    next_line = began + QUIET_SECONDS
    with tqdm(
        total=1.0,
        initial=runner.progress,
        disable=not can_redraw,
        bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed} gone{postfix}",
        delay=QUIET_SECONDS,
        mininterval=0.2,
        miniters=0,
        leave=False,
    ) as bar:

        def advance() -> None:
            nonlocal next_line
            name = runner.visits[runner.position.visit].name
            is_opening = runner.position.block == 0
            runner.make_ready()
            started = time.monotonic()
            runner.advance()
            now, share = time.monotonic(), min(runner.progress, 1.0)
            # Opening a stage shuffles its data, which takes time but is no progress.
            forecast.add(0 if is_opening else now - started, share)
            seconds = forecast.seconds_left
            left = "" if seconds is None else f"{tqdm.format_interval(seconds)} left"
            if can_redraw:
                bar.set_description_str(name, refresh=False)
                bar.set_postfix_str(left, refresh=False)
                bar.update(share - bar.n)
            elif shown and left and now >= next_line and not runner.finished:
                gone = tqdm.format_interval(now - began)
                print(f"{name} {share:.0%}: {gone} gone, {left}", file=sys.stderr)
                next_line = now + SECONDS_BETWEEN_LINES

        yield advance if shown else runner.advance
