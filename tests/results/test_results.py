import csv
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

from netsim.errors import SpecError
from netsim.figures import draw
from netsim.results import Variables, open_result, to_neo
from tests.results import example
from tests.results.example import array

FIXTURE = Path(__file__).parent / "format_1"


def full_result():
    measures = {"accuracy": "mean(argmax(out.v, neuron) == data.label)", "good": "accuracy > 0.5"}
    measures |= {"by class": "mean_by(out.v, data.label, trial)", "rest": "min(out.u)"}
    figures = {"fields": {"mosaic": "W.w"}, "a/b": {"panels": [{"raster": "out"}, {"bars": 1}]}}
    return example.measured(measures, figures)


def everything(result):
    yield from result.state.stored.items()
    for stage in result.stages.values():
        for arrays in (stage.trace, stage.final, stage.end, stage.measures, stage.spikes):
            yield from arrays.items()
        yield stage.data, xr.DataArray(stage.order)
    for figure in result.figure_data.values():
        yield from figure.arrays.items()
    yield from ((name, xr.DataArray(values)) for name, values in result.extras.items())


def assert_same(opened, made):
    for key in ("spec", "seed", "engine", "versions", "notes", "title", "status"):
        assert getattr(opened, key) == getattr(made, key)
    for (name, found), (wanted_name, wanted) in zip(
        everything(opened), everything(made), strict=True
    ):
        assert name == wanted_name
        xr.testing.assert_allclose(found, wanted)
        assert found.attrs == wanted.attrs
        assert getattr(found, "dtype", None) == getattr(wanted, "dtype", None)
    assert [f.spec for f in opened.figure_data.values()] == [
        f.spec for f in made.figure_data.values()
    ]


def test_a_saved_result_opens_unchanged_and_can_be_saved_again(tmp_path):
    made = full_result()
    made["bars"].spikes["silent"] = example.spikes([], [], [])
    made.save(tmp_path / "a")
    with open_result(tmp_path / "a") as opened:
        opened.save(tmp_path / "b")
    with open_result(tmp_path / "b") as opened:
        assert_same(opened, made)
    assert sorted(path.name for path in (tmp_path / "a").iterdir()) == ["results.nc", "spec.yaml"]


def test_format_1_still_opens_and_draws():
    with open_result(FIXTURE) as opened:
        np.testing.assert_allclose(opened.state["W.w"], example.WEIGHTS)
        np.testing.assert_allclose(opened["test"].trace["out.u"], example.VOLTS)
        assert opened.state["S.w"].values.tolist() == [[0, 0, 2], [1, 0, 3]]
        assert opened["test"].measures["accuracy"] == pytest.approx(4 / 6)
        assert list(draw(opened)) == ["fields", "a/b"]
        assert opened.notes == []


def test_xarray_opens_the_file_by_itself():
    with xr.open_datatree(FIXTURE / "results.nc") as tree:
        np.testing.assert_allclose(tree["stages/test/final/out.v/values"], example.ANSWERS)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_other_readers_of_netcdf_find_every_axis_and_value(tmp_path, engine):
    made = full_result()
    made["bars"].spikes["silent"] = example.spikes([], [], [])
    made.save(tmp_path)
    with xr.open_datatree(tmp_path / "results.nc", engine=engine, decode_timedelta=False) as tree:
        for name, values in made.state.stored.items():
            xr.testing.assert_equal(tree[f"state/{name}/values"], values)
        for name, stage in made.stages.items():
            for key, trace in stage.trace.stored.items():
                xr.testing.assert_equal(tree[f"stages/{name}/trace/{key}/values"], trace)
            for key, spikes in stage.spikes.items():
                xr.testing.assert_equal(tree[f"stages/{name}/spikes/{key}"].to_dataset(), spikes)
        assert tree["stages/test/measures/good/values"].dtype == bool


def test_an_opened_result_outlasts_the_renaming_of_its_folder(tmp_path):
    full_result().save(tmp_path / "a")
    with open_result(tmp_path / "a") as opened:
        (tmp_path / "a").rename(tmp_path / "b")
        np.testing.assert_allclose(opened.state["W.w"], example.WEIGHTS)


@pytest.mark.parametrize("name", ["results.nc", "spec.yaml"])
def test_nothing_is_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(SpecError, match="never overwritten"):
        example.result().save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_failed_save_leaves_nothing(tmp_path):
    result = example.result()
    result.extras["bad"] = np.array([object()])
    with pytest.raises(TypeError):
        result.save(tmp_path)
    assert list(tmp_path.iterdir()) == []


def truncate(path):
    path.write_bytes(path.read_bytes()[:5000])


def edit(change):
    def apply(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return apply


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (Path.unlink, "no results.nc"),
        (truncate, "damaged"),
        (lambda path: path.write_text("hello"), "not a netsim result"),
        (edit(lambda file: file.attrs.pop("netsim_format")), "not a netsim result"),
        (edit(lambda file: file.attrs.create("netsim_format", 2)), "has format 2"),
        (edit(lambda file: file["state"].pop("W.w")), "damaged"),
        (edit(lambda file: file.update(x=h5py.ExternalLink("other.nc", "/"))), "other files"),
    ],
)
def test_bad_files_are_refused(tmp_path, damage, message):
    (tmp_path / "results.nc").write_bytes((FIXTURE / "results.nc").read_bytes())
    damage(tmp_path / "results.nc")
    with pytest.raises(SpecError, match=message):
        open_result(tmp_path)


def test_a_flipped_bit_is_noticed_when_the_array_is_read(tmp_path):
    path = example.result().save(tmp_path) / "results.nc"
    content = bytearray(path.read_bytes())
    content[content.index(example.VOLTS.tobytes())] ^= 1
    path.write_bytes(content)
    with open_result(tmp_path) as opened, pytest.raises(SpecError, match="damaged"):
        opened["test"].trace["out.u"].mean()


def test_big_arrays_are_neither_copied_to_save_nor_read_to_open(tmp_path):
    open_result(FIXTURE).close()  # imports
    big = np.lib.format.open_memmap(tmp_path / "w.npy", "w+", np.float32, (4000, 4000))
    big[5, 7] = 1
    result = example.result()
    result.state = Variables({"W.w": array(big.T, "target source")})
    tracemalloc.start()
    with open_result(result.save(tmp_path / "run")) as opened:
        assert opened.state["W.w"][7, 5] == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < big.nbytes / 2


def test_synapses_as_matrix_and_as_list():
    state = example.result().state
    assert state["S.w"].dims == ("target", "source")
    listed = state.synapses("W.w")
    np.testing.assert_equal(listed.values, example.WEIGHTS[listed["target"], listed["source"]])
    assert np.shares_memory(listed.values, example.WEIGHTS)
    huge = state.synapses("S.w").assign_attrs(target_shape=(10**5,), source_shape=(10**5,))
    assert "S.w" in Variables({"S.w": huge})
    with pytest.raises(SpecError, match=r"synapses\('S.w'\)"):
        Variables({"S.w": huge})["S.w"]


def test_misspelt_names_get_a_suggestion():
    with pytest.raises(KeyError, match=r"Did you mean 'out\.v'"):
        example.result()["test"].final["out.V"]
    with pytest.raises(KeyError, match="Did you mean 'test'"):
        example.result()["tset"]


def test_summary():
    result = full_result()
    result.notes.append("\x1b[2JCareful")
    lines = [" ".join(line.split()) for line in str(result).splitlines()]
    assert {"test.accuracy 0.66667", "test.good true", "test.rest -70 mV"} <= set(lines)
    assert lines[-1] == "Note: [2JCareful"


def test_exports(tmp_path):
    result = full_result()
    result["test"].measures["../x"] = array([-1.0], "=name", coords={"=name": ["=1+1"]})
    tables = {
        path.name: list(csv.reader(path.read_text().splitlines()))
        for path in result.to_csv(tmp_path)
    }
    assert tables["test_trace_out.u.csv"][:2] == [
        ["trial", "time (second)", "neuron", "value (volt)"],
        ["0", "0.0", "0", "-0.07"],
    ]
    assert tables["test_measures_.._x.csv"] == [["'=name", "value"], ["'=1+1", "-1.0"]]
    with np.load(result.to_npz(tmp_path / "all.npz"), allow_pickle=False) as archive:
        np.testing.assert_equal(archive["test/trace/out.u"], example.VOLTS)
        assert dict(archive)["state/S.w/source"].tolist() == [0, 2, 2]


@pytest.mark.filterwarnings("ignore")
def test_elephant_agrees_on_rates_and_regularity():
    statistics = pytest.importorskip("elephant.statistics")
    trains = to_neo(example.result()["test"].spikes["out"])
    rates = [float(statistics.mean_firing_rate(train)) if len(train) else 0 for train in trains]
    np.testing.assert_allclose(rates, example.value("rates(out)")[0])
    assert statistics.cv(statistics.isi(trains[0])) == pytest.approx(
        example.value("isi_cv(out)")[0].item()
    )
    swept = example.result()["bars"].spikes["out"]
    assert list(map(len, to_neo(swept, repeat=1, length=0.004))) == [0, 1, 0]
    with pytest.raises(SpecError, match="every 'repeat'"):
        to_neo(swept)
