import json
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

import netsim
from netsim.sweeps import cluster
from tests.sweeps.helper import DECAY, decayed, is_gone, python, wait_for, workers_of

pytest.importorskip("distributed")


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and the processes of its two workers."""
    file, started = tmp_path / "scheduler.json", []
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(role, *options):
        command = ["-m", f"distributed.cli.dask_{role}", *local, "--scheduler-file", file, *options]
        started.append(python(*command, cwd=tmp_path, stderr=subprocess.DEVNULL, stdout=None))

    try:
        start("scheduler", "--port", "0")
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"))
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        yield json.loads(file.read_text())["address"], started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_finishes_a_sweep_though_a_worker_is_killed_midway(dask, tmp_path):
    (address, workers), orphans, done_before = dask, [], []

    def kill_one():
        wait_for(lambda: list(tmp_path.glob("out/points/*.json")))
        busy = next(worker for worker in workers if workers_of(worker.pid))
        orphans.extend(workers_of(busy.pid))
        busy.kill()
        done_before.extend(tmp_path.glob("out/points/*.json"))

    (killer := threading.Thread(target=kill_one, daemon=True)).start()
    taus = np.arange(2, 10) / 1000
    grid = {"tau": [f"{tau} s" for tau in taus]}
    found = netsim.sweep(DECAY, grid, seeds=2, cluster=address, out=tmp_path / "out")
    killer.join()
    assert 0 < len(done_before) < 16
    np.testing.assert_allclose(found.table["go.x"], decayed(taus, np.ones(2)))
    wait_for(lambda: all(map(is_gone, orphans)))
    assert not any(workers_of(worker.pid) for worker in workers if worker.poll() is None)


def test_a_worker_with_other_source_under_the_same_version_is_refused(tmp_path):
    from distributed import LocalCluster

    other = tmp_path / "other" / "netsim"
    shutil.copytree(Path(netsim.__file__).parent, other)
    with (other / "program" / "lowering.py").open("a") as file:
        file.write("AMENDED = True\n")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=0, processes=False, **local) as scheduler:
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        worker = python(
            *["-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"],
            *options,
            env={"PYTHONPATH": str(other.parent)},
            cwd=tmp_path,
            stderr=subprocess.DEVNULL,
            stdout=None,
        )
        try:
            with pytest.raises(netsim.SpecError, match="another netsim"):
                netsim.sweep(DECAY, cluster=scheduler, out=tmp_path / "out", keep=True)
        finally:
            worker.kill()
            worker.wait()
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["sweep.json"]


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(netsim.SpecError, match="cannot reach the scheduler"):
            netsim.sweep(DECAY, cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
