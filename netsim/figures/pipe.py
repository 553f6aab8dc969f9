"""Figures through a pipe: to the process that draws them, and back.

A message is a line of JSON, followed by the bytes whose lengths it lists.
"""

import contextlib
import gc
import json
import os
import queue
import socket
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any, cast

import numpy as np

from netsim.figures.figure import encoded, laid_out
from netsim.language.spec.outputs import FigureSpec
from netsim.results import FigureData
from netsim.results.deferred import Array, xr

# A figure's files by format, and the notes on what it could not draw.
Drawing = tuple[dict[str, bytes], list[str]]


def send_figure(pipe: IO[bytes], name: str, data: FigureData) -> None:
    parts: list[bytes] = []
    arrays = {key: _described(array, parts) for key, array in data.arrays.items()}
    spec = data.spec.model_dump_json(exclude_defaults=True)
    _send(pipe, {"name": name, "spec": spec, "arrays": arrays}, parts)


def receive_drawing(pipe: IO[bytes]) -> Drawing:
    header, parts = _receive(pipe)
    return dict(zip(header["formats"], parts, strict=True)), header["notes"]


def _described(array: Array, parts: list[bytes]) -> dict[str, Any]:
    """Adds the array's values and those of its coordinates to `parts`."""

    def variable(source: Array) -> list[Any]:
        parts.append(source.values.tobytes())
        return [source.dims, source.shape, source.dtype.str, source.attrs, len(parts) - 1]

    coords = {name: variable(line) for name, line in array.coords.items()}
    return {"name": array.name, "values": variable(array), "coords": coords}


def _rebuilt(description: dict[str, Any], parts: list[bytes]) -> Array:
    def variable(dims: list[str], shape: list[int], dtype: str, attrs: Any, part: int) -> Any:
        values = np.frombuffer(bytearray(parts[part]), dtype).reshape(shape)
        return xr.Variable(dims, values, attrs)

    coords = {name: variable(*line) for name, line in description["coords"].items()}
    return xr.DataArray(variable(*description["values"]), coords, name=description["name"])


def _send(pipe: IO[bytes], header: dict[str, Any], parts: list[bytes]) -> None:
    lengths = [len(part) for part in parts]
    line = json.dumps([header, lengths], default=lambda numbers: numbers.tolist())
    pipe.writelines([line.encode(), b"\n", *parts])
    pipe.flush()


def _receive(pipe: IO[bytes]) -> tuple[dict[str, Any], list[bytes]]:
    header, lengths = json.loads(pipe.readline())
    parts = [pipe.read(length) for length in lengths]
    if [len(part) for part in parts] != lengths:
        raise EOFError
    return header, parts


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Any fault ends the process. The asker then draws for itself, and meets the fault there."""
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _ending_process():
        _warm_up()
        threading.Thread(target=_listen, args=(requests, waiting)).start()
        while True:
            _answer(replies, *waiting.get())


def _answer(replies: IO[bytes], header: dict[str, Any], parts: list[bytes]) -> None:
    arrays = {key: _rebuilt(array, parts) for key, array in header["arrays"].items()}
    data = FigureData(FigureSpec.model_validate_json(header["spec"]), arrays)
    notes: list[str] = []
    files = _files(laid_out(header["name"], data, notes))
    _send(replies, {"formats": list(files), "notes": notes}, list(files.values()))


def _files(figure: Any) -> dict[str, bytes]:
    """Where it is safe to fork, a copy of this process makes the SVG meanwhile."""
    if sys.platform != "linux":
        return {"png": encoded(figure, "png"), "svg": encoded(figure, "svg")}
    near, far = socket.socketpair()
    with near, far:  # Each stays open until its file is closed.
        ours, theirs = (cast(IO[bytes], end.makefile("rwb")) for end in (near, far))
    if not os.fork():
        with _ending_process():
            ours.close()
            threading.Thread(target=_listen, args=(theirs, queue.SimpleQueue())).start()
            _send(theirs, {}, [encoded(figure, "svg")])
    theirs.close()
    with ours:
        png = encoded(figure, "png")
        _, (svg,) = _receive(ours)
    os.wait()
    return {"png": png, "svg": svg}


def _warm_up() -> None:
    """Loads the libraries and the fonts while the asker is still busy with its run."""
    line = xr.DataArray([0, 1], dims="trial")
    figure = laid_out("", FigureData(FigureSpec(curve="a", title="a"), {"0/curve/": line}), [])
    for kind in ("png", "svg"):
        encoded(figure, kind)
    gc.freeze()
    gc.enable()


def _listen(requests: IO[bytes], waiting: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the asker ends, and that ends this process even in mid-figure."""
    with _ending_process():
        while True:
            waiting.put(_receive(requests))


@contextlib.contextmanager
def _ending_process() -> Iterator[None]:
    """At once, whatever the other thread is doing."""
    try:
        yield
    finally:
        os._exit(0)
