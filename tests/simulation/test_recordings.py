"""What streams to the disk, and what a run that diverges keeps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netsim
from netsim.cli import main
from netsim.simulation.tapes import FileTape, MemoryTape
from tests.simulation.example import SPIKING, assert_same_bits, written

# v grows by a factor of 1 + rate in each step, and passes the limit of 1e30 only if rate is 9.
GROWING = """
dt: 1 ms
parameters: {batch: 1, boost: 1}
data:
  rates: {values: {rate: [0.1, 0.2, 0.3, 0.4, 9, 0.5, 0.6]}}
groups:
  cell:
    size: 1
    equations: |
      dv/dt = boost * rate * v / ms : 1
      rate : 1
    initial: {v: 1}
protocol:
  before: {trial: [run: 3 ms], record: {trace: [cell.v]}}
  grow:
    data: rates
    present: {cell.rate: rate}
    batch: batch
    trial: [run: 100 ms]
    record: {trace: [cell.v], final: [cell.v], end: [cell.v]}
    measures: {size: mean(final(cell.v))}
  after: {trial: [run: 3 ms], record: {trace: [cell.v]}}
"""


def failed(network, **options):
    with pytest.raises(netsim.DivergedError, match="blew up") as caught:
        netsim.run(network, progress=False, figures=False, **options)
    assert caught.value.result.status == "failed"
    return caught.value.result


@pytest.mark.parametrize("batch", [1, 2])
def test_a_diverged_run_keeps_what_it_recorded(tmp_path, engine, batch):
    network = netsim.load(written(tmp_path, GROWING), {"batch": batch})
    result = failed(network, engine=engine, out=tmp_path / "run")
    assert list(result) == ["before", "grow"] and not result["grow"].measures
    assert "blew up" in result.notes[0]
    expected = np.array([1.1, 1.2, 1.3, 1.4, 10, np.nan])[: 4 + batch, None] ** np.arange(100)
    expected[4, 32:] = expected[5:] = np.nan
    np.testing.assert_allclose(result["grow"].trace["cell.v"][..., 0], expected)
    np.testing.assert_allclose(
        result["grow"].final["cell.v"][:4, 0], 0.1 * np.arange(11, 15) * expected[:4, -1]
    )
    assert result["grow"].final["cell.v"][4:].isnull().all()
    assert result["grow"].end["cell.v"].isnull().all()
    assert_same_bits(failed(network, engine=engine), result)
    with pytest.raises(netsim.DivergedError, match=r"has failed.*blew up"):
        netsim.resume(tmp_path / "run")
    with pytest.raises(netsim.SpecError, match="has failed"):
        netsim.apply(tmp_path / "run")


def test_axes_end_where_a_sweep_or_a_long_trial_diverged(tmp_path):
    swept = GROWING.replace("batch: batch", "sweep: {boost: [0, 1, 2]}")
    trace = failed(written(tmp_path, swept), out=tmp_path / "a")["grow"].trace["cell.v"]
    assert trace["boost"].values.tolist() == [0, 1]
    assert (trace[0] == 1).all() and trace[1, :4].notnull().all() and trace[1, 5:].isnull().all()
    endless = GROWING.replace("[0.1,", "[10,").replace("100 ms", "1000 s")
    trace = failed(written(tmp_path, endless), out=tmp_path / "b")["grow"].trace["cell.v"]
    np.testing.assert_allclose(trace.values, 11.0 ** np.arange(29).reshape(1, 29, 1))


def test_the_command_line_saves_a_diverged_run_with_figures(tmp_path, capsys):
    assert main(["run", str(written(tmp_path, GROWING)), "--out", str(tmp_path / "run")]) == 1
    assert "marked as failed" in capsys.readouterr().err
    assert netsim.open_result(tmp_path / "run").status == "failed"
    assert list((tmp_path / "run/figures").glob("*.png"))
    assert not (tmp_path / "run/checkpoint").exists()


def test_mapped_recordings_and_spikes_equal_those_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("netsim.simulation.tapes.MAX_READ_BYTES", 0)
    network = netsim.load(written(tmp_path, SPIKING), {"batch": 3})
    with netsim.run(network, out=tmp_path / "run", progress=False, figures=False) as result:
        assert result.open_files
        assert result["train"].spikes["cells"].sizes["spike"] > 20
        assert_same_bits(result, netsim.run(network, progress=False))


@given(st.permutations(range(8)), st.integers(0, 8))
def test_tapes_take_their_pieces_in_any_order(tmp_path_factory, order, count):
    path, expected = tmp_path_factory.mktemp("tape") / "tape", np.full((8, 3), np.nan, "f4")
    tapes = [MemoryTape(expected.dtype, 0), FileTape(expected.dtype, path)]
    for row in order[:count]:
        expected[row] = row + np.arange(3) / 4
        for tape in tapes:
            tape.write(3 * row, expected[row])
    tapes.append(FileTape(expected.dtype, path))
    assert tapes[2].take_up(tapes[1].stretches(), tapes[1].checksum)
    for tape in tapes:
        tape.fill_gaps(24)
        assert tape.stretches() == [(0, 24)]
        np.testing.assert_array_equal(tape.values(24), expected.ravel())
