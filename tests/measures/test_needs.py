import pytest

from netsim.errors import SpecError
from netsim.results.measures import check_outputs
from tests.results import example


def outputs_needing(field):
    needs = {"needs": f"digits.{field}"}
    measures = {"it": {"value": f"mean(data.{field})", **needs}}
    return measures, {"spread": {"histogram": f"data.{field}", **needs}}


def test_outputs_are_made_when_the_data_has_what_they_need():
    result = example.measured(*outputs_needing("label"))
    assert (list(result["test"].measures), list(result.figure_data)) == (["it"], ["spread"])
    assert result.notes == []


def test_outputs_are_left_out_openly_when_it_does_not():
    check_outputs(example.outline(*outputs_needing("cause")))
    result = example.measured(*outputs_needing("cause"))
    assert not result["test"].measures and not result.figure_data
    assert result.notes == [
        "Left out, as there is no field 'digits.cause': the measure 'it', the figure 'spread'."
    ]


@pytest.mark.parametrize("needs", ["label", "digit.label", "digits.test.label"])
def test_needs_names_a_data_set_and_a_field(needs):
    with pytest.raises(SpecError, match=r"DATA\.FIELD"):
        check_outputs(example.outline({}, {"it": {"bars": 1, "needs": needs}}))
