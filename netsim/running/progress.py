"""The progress bar of a run."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from tqdm import tqdm

from netsim.running.runner import Runner


@contextlib.contextmanager
def advancing(runner: Runner, shown: bool) -> Iterator[Callable[[], None]]:
    """Gives a function that runs one chunk and moves the bar."""
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left"
    # A log file cannot redraw a line, so it gets few of them.
    pause = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10
    options = {"bar_format": layout, "delay": 1, "mininterval": pause, "leave": False}
    with tqdm(total=1.0, initial=runner.progress, disable=not shown, **options) as bar:

        def advance() -> None:
            if runner.position.block == 0:
                runner.make_ready()
                bar.unpause()  # Compiling says nothing about the time left.
            bar.set_description_str(runner.visits[runner.position.visit].name, refresh=False)
            runner.advance()
            bar.update(min(runner.progress, 1.0) - bar.n)

        yield advance
