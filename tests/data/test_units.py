import neo
import numpy as np
import pint
import pytest
import quantities as pq
from numpy.testing import assert_allclose

from netsim.equations.brian import brian2
from netsim.equations.foreign_units import in_si
from netsim.errors import Place, SpecError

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
        (50 * pq.percent, 0.5, None),
        (180 * pq.deg, np.pi, None),
        (registry.Quantity(180, "degree"), np.pi, None),
    ],
)
def test_values_in_si(given, values, unit):
    found, dim = in_si(given, Place())
    assert not hasattr(found, "units")
    assert_allclose(found, values, rtol=1e-12)
    assert dim is getattr(unit, "dim", None)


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
