"""The manual's examples of stepping and of a new protocol."""

import re
from pathlib import Path

import numpy as np
import pytest

import netsim
from tests.simulation.example import written

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text())


def test_the_closed_loop_holds_its_rate():
    names = {}
    exec(examples("using-a-trained-network.md", "python")[-1], names)
    assert names["rate"] == pytest.approx(50, abs=10)


def test_the_new_protocol_measures_a_tuning_curve(tmp_path):
    trained = netsim.run(written(tmp_path, examples("language.md", "yaml")[0]), progress=False)
    [protocol] = examples("using-a-trained-network.md", "yaml")
    result = netsim.apply(trained, protocol=written(tmp_path, protocol, "tuning.yaml"))
    expected = np.arange(9) / 4 * trained.state["W.w"].sum().item()
    np.testing.assert_allclose(result["tuning"].final["output.v"].squeeze(), expected, rtol=1e-4)
