import neo
import numpy as np
import pint
import pytest
import quantities as pq
import xarray as xr
from numpy.testing import assert_allclose

import netsim
from netsim.errors import Place, SpecError
from netsim.language.equations.brian import brian2
from netsim.language.equations.dimension import Dimension
from netsim.language.equations.foreign_units import in_si
from tests.data.helper import everything, opened

b2, registry = brian2(), pint.UnitRegistry(system="cgs")


@pytest.mark.parametrize(
    ("given", "values", "unit"),
    [
        ([-70, -60] * pq.mV, [-0.07, -0.06], b2.volt),
        ([-70 * pq.mV, 0, -0.06 * pq.V], [-0.07, 0, -0.06], b2.volt),
        (pq.ms, 1e-3, b2.second),
        (3 * pq.uF / pq.cm**2, 0.03, b2.farad / b2.metre**2),
        (neo.AnalogSignal(np.int16([5]), "pA", sampling_period=pq.ms), [[5e-12]], b2.amp),
        (neo.SpikeTrain([1, 2], 3, "ms"), [1e-3, 2e-3], b2.second),
        ([1, 2] * b2.nS, [1e-9, 2e-9], b2.siemens),
        ([[1 * b2.kHz], [2 * b2.Hz]], [[1000], [2]], b2.Hz),
        (registry.Quantity([1, 2], "mV"), [1e-3, 2e-3], b2.volt),
        (registry.Quantity(37, "degC"), 310.15, b2.kelvin),
        (xr.DataArray([2], attrs={"units": "mV"}), [2e-3], b2.volt),
        (50 * pq.percent, 0.5, None),
        (180 * pq.deg, np.pi, None),
        (registry.Quantity(180, "degree"), np.pi, None),
    ],
)
def test_values_in_si(given, values, unit):
    found, dim = in_si(given, Place())
    assert not hasattr(found, "units")
    assert_allclose(found, values, rtol=1e-12)
    assert dim is (None if unit is None else Dimension.from_brian(unit.dim))


@pytest.mark.parametrize("given", [3, "3 ms", [[1, 2], [3]], np.ones(2), [np.ones(2)], {}, []])
def test_what_has_no_units_is_untouched(given):
    found, dim = in_si(given, Place())
    assert found is given
    assert dim is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [([pq.mV, pq.ms], "different units"), ([pq.mV, 1], "different units"), (pq.degC, "kelvin")],
)
def test_unclear_units_are_refused(given, cause):
    with pytest.raises(SpecError, match=cause):
        in_si(given, Place())


def recorded(values, period=1):
    return neo.AnalogSignal(values, units="mV", sampling_period=period * pq.ms)


def test_a_recorded_signal_is_presented_in_its_unit():
    def cell(unit):
        spec = {
            "data": {"s": {"values": {"u": [0, 0]}}},
            "groups": {"cell": {"size": 1, "equations": f"v : {unit}"}},
            "protocol": {
                "go": {"data": "s", "present": {"cell.v": "u"}, "record": {"final": ["cell.v"]}}
            },
        }
        return netsim.load(spec, data={"s": {"u": recorded([-70.0, -60.0])}})

    result = netsim.run(cell("volt"), progress=False)
    assert_allclose(result["go"].final["cell.v"].squeeze(), [-0.07, -0.06])
    with pytest.raises(SpecError, match="amp"):
        netsim.run(cell("amp"), progress=False)


def test_written_values_may_be_quantities():
    dataset = opened({"values": {"u": [-70 * pq.mV, -0.06 * pq.V]}})
    assert_allclose(everything(dataset, "u").ravel(), [-0.07, -0.06])
    assert dataset.fields["u"].dim is Dimension.from_brian(b2.volt.dim)


def test_each_signal_in_a_list_is_played_at_its_own_rate():
    dataset = opened({}, [recorded([1, 2, 3], 2), recorded([4, 5, 6], 2)])
    assert dataset.fields["inputs"].frame_duration == pytest.approx(0.002)
    assert_allclose(1000 * everything(dataset, "inputs")[..., 0], [[1, 2, 3], [4, 5, 6]])
    assert opened({}, recorded([1, 2], 2)).fields["inputs"].rate == pytest.approx(500)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([recorded([1, 2], 1), recorded([1, 2], 2)], "differ in their rates"),
        ([recorded([1, 2], 2)], "every 0.002 s"),
        (recorded([[1, 2], [3, 4]]), "time axis"),
        ({"x_train": [1] * pq.mV, "x_test": [1] * pq.ms}, "different units"),
    ],
)
def test_signals_that_do_not_fit_are_refused(given, cause):
    with pytest.raises(SpecError, match=cause):
        opened({"fields": {"inputs": {"frame_duration": "1 ms"}}}, given)
