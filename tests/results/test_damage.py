"""Any damage to a saved result is refused before a wrong value comes out."""

import numpy as np
import pytest
import xarray as xr

import netsim
from netsim.errors import SpecError
from netsim.results import Variables, open_result, writer
from netsim.results.reader import require_intact
from tests.results import example
from tests.results.test_results import everything, full_result


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return (full_result().save(tmp_path_factory.mktemp("sound")) / "results.nc").read_bytes()


def flipped(content, position, bit=0):
    changed = bytearray(content)
    changed[position] ^= 1 << bit
    return changed


def read_everything(path):
    with open_result(path) as opened:
        for _, array in everything(opened):
            array.load()


def test_a_flipped_bit_anywhere_is_refused(sound, tmp_path):
    rng = np.random.default_rng(0)
    anywhere, ending = rng.integers(len(sound), size=150), range(len(sound) - 24, len(sound))
    for position in [*range(16), *anywhere, *ending]:
        path = tmp_path / f"{position}.nc"
        path.write_bytes(flipped(sound, position, rng.integers(8)))
        with pytest.raises(SpecError, match="damaged"):
            read_everything(path)
        with pytest.raises(SpecError, match="damaged"):
            require_intact(path)
        path.unlink()


def test_a_file_of_any_other_length_is_refused(sound, tmp_path):
    lengths = [*np.linspace(0, len(sound) - 1, 30, dtype=int), len(sound) - 20, len(sound) - 500]
    contents = [sound[:length] for length in lengths] + [sound + b"\n", sound[:900] + sound[901:]]
    for number, content in enumerate(contents):
        (path := tmp_path / f"{number}.nc").write_bytes(content)
        with pytest.raises(SpecError, match="damaged"):
            open_result(path)


def test_just_the_reads_that_touch_a_wiped_chunk_are_refused(tmp_path, monkeypatch):
    """HDF5's own checksum takes a chunk of zeros for a sound one."""
    monkeypatch.setattr(writer, "CHUNK_VALUES", 4)
    values = np.random.default_rng(1).random((5, 10))
    result = example.result()
    result.state = Variables({"W.w": xr.DataArray(values, dims=["target", "source"])})
    path = result.save(tmp_path) / "results.nc"
    content = path.read_bytes()
    start = content.index(values[3, 4:8].tobytes())
    path.write_bytes(content[:start] + bytes(36) + content[start + 36 :])
    wiped = xr.DataArray(np.zeros(values.shape, bool))
    wiped[3, 4:8] = True
    choices = [-2, [4, 1], *np.s_[::-1, ::8, 4:, 2:2]]
    for key in ((row, column) for row in choices for column in choices):
        with open_result(path) as opened:
            part = opened.state["W.w"][key]
            if wiped[key].any():
                with pytest.raises(SpecError, match=r"W\.w/values fails its checksum"):
                    part.load()
            else:
                np.testing.assert_array_equal(part, xr.DataArray(values)[key])


def test_a_changed_parameter_in_the_stored_spec_is_refused(tmp_path):
    spec = {
        "parameters": {"gain": 1234567},
        "groups": {"G": {"size": 1, "equations": "r = gain : 1"}},
        "protocol": {"go": {"record": {"final": ["G.r"]}}},
    }
    stored = netsim.run(spec, progress=False).save(tmp_path) / "results.nc"
    stored.write_bytes(stored.read_bytes().replace(b"1234567", b"3234567"))
    with pytest.raises(SpecError, match="damaged"):
        netsim.apply(tmp_path)
