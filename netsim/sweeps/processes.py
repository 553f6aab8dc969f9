"""Runs points in worker processes on this machine.

multiprocessing would import the user's script again, which needs a main guard and fails in a
notebook; and its pools lose every running point when one process dies.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from netsim.sweeps.points import Outcome, Point, as_line

# A worker may die through no fault of its point, so each point gets a second go.
ATTEMPTS = 2
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NETSIM_THREADS")

Outcomes = Generator[tuple[Point, Outcome], None, None]


class Workers:
    """A process for each thread that calls `evaluate`, replaced if it dies."""

    def __init__(self, job: bytes) -> None:
        self._job = job
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock, self._closed = threading.Lock(), False

    def evaluate(self, point: bytes) -> bytes:
        """From a point's line to its outcome's."""
        thread, code = threading.get_ident(), 0
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                if is_new := thread not in self._processes:
                    self._processes[thread] = _start()
                process = self._processes[thread]
            assert process.stdin and process.stdout
            with contextlib.suppress(OSError, ValueError):
                process.stdin.writelines([self._job, point] if is_new else [point])
                process.stdin.flush()
                if (answer := process.stdout.readline()).endswith(b"\n"):
                    return answer
            with self._lock:
                self._processes.pop(thread, None)
            code = _end(process)
        ending = f"signal {-code}" if code < 0 else f"status {code}"
        message = f"Its worker died with {ending}. Is there enough memory?"
        return as_line(Outcome("crashed", message))

    def close(self) -> None:
        with self._lock:
            self._closed, running = True, list(self._processes.values())
        for process in running:
            _end(process)


def _start() -> "subprocess.Popen[bytes]":
    paths = os.pathsep.join(path for path in sys.path if path)
    return subprocess.Popen(
        # -P keeps files in the working directory from standing in for modules.
        [sys.executable, "-P", "-m", "netsim.sweeps.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONPATH": paths},
        start_new_session=True,  # Ctrl-C is for the sweep, which then ends its workers.
    )


def _end(process: "subprocess.Popen[bytes]") -> int:
    process.kill()
    with contextlib.suppress(OSError), process:  # Leaving the block closes the pipes.
        pass
    return process.wait()


def run_locally(job: bytes, points: Sequence[Point], count: int) -> Outcomes:
    workers, threads = Workers(job), ThreadPoolExecutor(count)
    try:
        futures = {threads.submit(workers.evaluate, as_line(point)): point for point in points}
        for future in as_completed(futures):
            yield futures[future], Outcome.from_line(future.result())
    finally:
        workers.close()
        threads.shutdown(cancel_futures=True)
