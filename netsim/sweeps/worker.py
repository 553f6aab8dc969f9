"""A worker process: it reads a job and then points, and answers each with its outcome.

Its input is a line with the `source_digest` and the job's length, the job, and a line of JSON
for each point. Each answer is a line of JSON too.
"""

import os
import platform
import queue
import sys
import threading

from netsim.sweeps.points import Outcome, Point, as_line, source_digest


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not spoil an answer.
    source, length = sys.stdin.buffer.readline().decode().split()
    packed = sys.stdin.buffer.read(int(length))
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(lines,), daemon=True).start()
    from netsim.sweeps.job import Job  # Slow, so it waits until the pipes are looked after.

    job = Job(packed) if source == source_digest() else None
    del packed  # The job has its own copy of the data.
    foreign = Outcome("foreign", f"a worker on {platform.node()}")
    while line := lines.get():
        answers.write(as_line(job.outcome(Point.from_line(line)) if job else foreign))
        answers.flush()


def _listen(lines: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes however the sweep ends, so no worker outlives it."""
    for line in sys.stdin.buffer:
        lines.put(line)
    os._exit(0)


if __name__ == "__main__":
    serve()
