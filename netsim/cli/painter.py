"""A second process that draws a command's figures.

It loads matplotlib while the command loads and runs the network, and draws while that saves.
"""

import contextlib
import gc
import os
import subprocess
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from netsim.figures.pipe import Drawing
    from netsim.results import FigureData

# A larger figure is not worth copying, and its own drawing outlasts loading matplotlib.
MAX_SENT_VALUES = 5_000_000
_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "PYDANTIC_DISABLE_PLUGINS": "__all__"}


def hide_array_libraries() -> None:
    """xarray imports these wherever they are installed, only to see that an array is not theirs."""
    for name in ("dask", "pint", "cupy", "sparse"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


class Painter:
    """What it fails to draw, for whatever reason, is drawn in the command's own process."""

    def __init__(self) -> None:
        self._drawings: dict[str, Drawing] = {}
        self._courier = threading.Thread()
        self._process = subprocess.Popen(
            # The same modules as here, and no others from the working folder.
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | _SETTINGS | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def begin(self, figures: dict[str, "FigureData"]) -> None:
        """Has the figures drawn, without waiting for them."""
        from netsim.figures import pipe

        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        small = {name: data for name, data in figures.items() if _size(data) <= MAX_SENT_VALUES}

        def exchange() -> None:
            with contextlib.suppress(Exception):
                for name, data in small.items():
                    pipe.send_figure(requests, name, data)
                for name in small:
                    self._drawings[name] = pipe.receive_drawing(replies)
            self._process.kill()

        if self._courier.ident is None:
            self._courier = threading.Thread(target=exchange, daemon=True)
            self._courier.start()

    def rendered(self, name: str, data: "FigureData", notes: list[str]) -> dict[str, bytes]:
        """As `netsim.figures.figure.rendered`, after `begin`."""
        from netsim.figures.figure import rendered

        self._courier.join()
        if name not in self._drawings:
            return rendered(name, data, notes)
        files, faults = self._drawings[name]
        notes += [fault for fault in faults if fault not in notes]
        return files

    def close(self) -> None:
        self._process.kill()
        if self._courier.is_alive():
            self._courier.join()
        with contextlib.suppress(OSError), self._process:
            pass  # Leaving the block closes the pipes and waits for the process.


def _size(data: "FigureData") -> int:
    return sum(array.size for array in data.arrays.values())


if __name__ == "__main__":
    gc.disable()
    hide_array_libraries()
    sys.modules["mpl_toolkits.mplot3d"] = None  # type: ignore[assignment]  # No figure is 3D.
    import matplotlib.artist

    # Writing the tables of properties in its docstrings is a third of matplotlib's import.
    matplotlib.artist.kwdoc = lambda artist: ""
    from netsim.figures.pipe import serve

    serve(sys.stdin.buffer, sys.stdout.buffer)
