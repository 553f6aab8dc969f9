"""A sweep never mixes outcomes of other data, and never trusts a damaged file."""

import os
from dataclasses import replace

import numpy as np
import pytest

import netsim
from netsim.sweeps.folder import SweepFolder
from netsim.sweeps.job import Job, packed_job
from netsim.sweeps.plan import make_plan
from netsim.sweeps.points import Outcome, digest
from tests.simulation.test_resuming import delayed_by_graph
from tests.sweeps.helper import DECAY


@pytest.fixture
def plan_of_files(tmp_path):
    for name, value in (("a", 1.0), ("b", 2.0)):
        np.save(tmp_path / f"{name}.npy", [value])
    group = {"size": 1, "equations": "x : 1", "initial": {"x": {"file": f"{tmp_path}/$start.npy"}}}
    spec = {
        "choices": {"start": ["a", "b"]},
        "groups": {"G": group},
        "protocol": {"go": {"measures": {"x": "mean(G.x)"}}},
    }
    return lambda: make_plan(spec, {"start": ["a", "b"]}, None, {}, {}, {})


def test_a_worker_refuses_other_files_but_not_other_dates(plan_of_files, tmp_path):
    plan = plan_of_files()
    os.utime(tmp_path / "a.npy", (0, 0))
    np.save(tmp_path / "b.npy", [50.0])
    os.utime(tmp_path / "b.npy", (0, 0))
    job = Job(packed_job(plan, "compiled", None).partition(b"\n")[2])
    touched, rewritten = map(job.outcome, plan.points)
    assert touched.measures["go.x"]["data"] == 1
    assert rewritten.status == "refused" and "differ" in rewritten.message


def test_a_point_runs_again_if_a_file_that_the_grid_chose_has_changed(plan_of_files, tmp_path):
    plan = plan_of_files()
    for point in plan.points:
        SweepFolder(tmp_path / "out", plan, "compiled").store(point, Outcome("finished"))
    np.save(tmp_path / "b.npy", [50.0])
    folder = SweepFolder(tmp_path / "out", plan_of_files(), "compiled")
    assert [folder.outcome(point) for point in plan.points] == [Outcome("finished"), None]


@pytest.mark.parametrize("before, after", [((2, 2), (3, 3)), ((1, 3), (3, 1))])
def test_a_folder_is_refused_once_a_graphs_delays_have_changed(tmp_path, before, after):
    def opened(delays):
        spec = delayed_by_graph(tmp_path / "g.graphml", *delays)
        return SweepFolder(tmp_path / "out", make_plan(spec, {}, None, {}, {}, {}), "compiled")

    opened(before)
    with pytest.raises(netsim.SpecError, match="the data has changed"):
        opened(after)
    assert opened(before).path.is_dir()


def test_a_folder_of_the_first_revision_goes_on(tmp_path):
    plan = make_plan(DECAY, {}, None, {}, {}, {})
    early = {key: entry for key, entry in plan.base.items() if key != "revision"}
    early_point = replace(plan.points[0], spec=digest(early))
    folder = SweepFolder(tmp_path, replace(plan, base=early), "compiled")
    folder.store(early_point, Outcome("finished"))
    assert SweepFolder(tmp_path, plan, "compiled").outcome(plan.points[0]) is None
    assert folder.outcome(early_point) == Outcome("finished")


def test_no_flipped_bit_changes_a_stored_outcome(tmp_path):
    plan = make_plan(DECAY, {}, None, {}, {}, {})
    folder, point = SweepFolder(tmp_path, plan, "compiled"), plan.points[0]
    outcome = Outcome("finished", "a note", {"go.x": {"data": [0.125, 3.0], "units": "volt"}})
    folder.store(point, outcome)
    (path,) = (tmp_path / "points").iterdir()
    sound = path.read_bytes()
    for position in range(len(sound)):
        damaged = bytearray(sound)
        damaged[position] ^= 1 << position % 8
        path.write_bytes(damaged)
        assert folder.outcome(point) in (None, outcome)


def test_a_damaged_kept_result_is_named(tmp_path):
    options = {"out": tmp_path, "keep": True, "workers": 1, "progress": False}
    netsim.sweep(DECAY, **options)
    (path,) = tmp_path.glob("runs/*/results.nc")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(netsim.SpecError, match=r"damaged.*Remove the folder"):
        netsim.sweep(DECAY, **options)
