import netsim


def test_a_step_serves_measures_and_figures_but_stays_out_of_the_result():
    measures = {"step": {"value": "2 * cells.v", "keep": False}, "total": "sum(step)"}
    spec = {
        "groups": {"cells": {"size": 3, "equations": "v : 1", "initial": {"v": "i"}}},
        "protocol": {"look": {"measures": measures}},
        "figures": {"doubled": {"bars": "step"}},
    }
    result = netsim.run(netsim.load(spec), progress=False)
    assert result["look"].measures == {"total": 6}
    assert [list(it.values) for it in result.figure_data["doubled"].arrays.values()] == [[0, 2, 4]]
