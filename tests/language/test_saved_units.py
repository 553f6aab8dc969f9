"""A variable of an earlier run fits by its dimension, however that run spelled the unit."""

import pytest

import netsim
from netsim.errors import Place, SpecError
from netsim.language.equations import brian
from netsim.language.equations.quantities import is_unit_of

UNITS = ["1", "volt", "volt/second", "siemens/meter**2", "second**-0.5", "mmolar", "meter**3"]


@pytest.mark.parametrize("declared", UNITS)
def test_a_name_fits_only_its_own_dimension(declared):
    dim, _ = brian.declared_unit(declared, Place())
    for other in UNITS:
        name = brian.unit_name(brian.declared_unit(other, Place())[0])
        assert is_unit_of(dim, f"({name})") == (other == declared)
    assert not is_unit_of(dim, "")


@pytest.mark.parametrize(
    ("unit", "fits"), [("metre ** 2 * kilogram * second ** -4 * amp ** -1", True), ("volt", False)]
)
def test_a_run_hands_on_a_variable_in_any_spelling(tmp_path, unit, fits):
    def spec(start):
        cell = {
            "size": 1,
            "equations": "slope : volt/second (learned)",
            "initial": {"slope": start},
        }
        return {"groups": {"cell": cell}, "protocol": {"go": {"record": {"end": "cell.slope"}}}}

    earlier = netsim.run(spec("3 * volt/second"))
    earlier.state["cell.slope"].attrs["units"] = unit
    earlier.save(tmp_path)
    for go_on in (
        lambda: netsim.run(spec({"file": str(tmp_path)})),
        lambda: netsim.apply(tmp_path, stages="go"),
    ):
        if fits:
            assert go_on().state["cell.slope"].item() == 3
        else:
            with pytest.raises(SpecError, match="unit"):
                go_on()
