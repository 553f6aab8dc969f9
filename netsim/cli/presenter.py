"""What `run`, `apply` and `resume` print, and the order in which they draw and save."""

import argparse
import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from netsim.errors import DivergedError

if TYPE_CHECKING:
    from netsim.cli.painter import Painter
    from netsim.model.network import Network
    from netsim.results import Result


@contextlib.contextmanager
def presenting(options: argparse.Namespace) -> Iterator["Presenter"]:
    """Enter before anything heavy is imported, so that the painter starts beside that."""
    from netsim.cli.painter import Painter, hide_array_libraries

    painter = None
    if options.owns_process:
        hide_array_libraries()
        if _cores() > 1:
            with contextlib.suppress(OSError):
                painter = Painter()
    presenter = Presenter(painter)
    try:
        yield presenter
    except DivergedError:
        if presenter.folder:
            saved = f"What was recorded is saved in {presenter.folder}, marked as failed."
            print(saved, file=sys.stderr)
        raise
    except KeyboardInterrupt:
        atexit.register(gc.freeze)  # Collecting the libraries' objects would delay the exit.
        raise
    finally:
        if painter:
            painter.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Presenter:
    def __init__(self, painter: "Painter | None") -> None:
        self.folder: Path | None = None
        """Where the run saves itself. Set it when the run begins."""
        self._painter = painter
        self._printed: set[str] = set()

    @contextlib.contextmanager
    def illustrating(self, result: "Result", network: "Network", folder: Path) -> Iterator[None]:
        from netsim import api

        self._print_new_lines(result)  # Drawing may take longer than the run did.
        if self._painter:
            self._painter.begin(result.figure_data)
            yield
            api.illustrate(result, network, folder, self._painter.rendered)
        else:
            api.illustrate(result, network, folder)
            yield

    def conclude(self, result: "Result") -> None:
        """Print the rest of the result, and the files that there are to look at."""
        assert self.folder
        with result:
            self._print_new_lines(result)
        figures = sorted(path for path in self.folder.glob("figures/*") if path.suffix != ".svg")
        print(f"Saved in {self.folder}")
        for path in (*figures, *self.folder.glob("*.html")):
            print(f"  {path}")

    def _print_new_lines(self, result: "Result") -> None:
        lines = [line for line in str(result).splitlines() if line not in self._printed]
        self._printed.update(lines)
        if lines:
            print(*lines, sep="\n", flush=True)
