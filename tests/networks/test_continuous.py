import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import fsolve

import netsim
from tests.networks.agreement import assert_engines_agree

PAGE = Path(__file__).parents[2] / "docs" / "predictive-coding.md"


def run(name, **changes):
    return netsim.run(netsim.load(name, changes), progress=False)


@pytest.fixture(scope="module")
def tutorial():
    return run("free_energy")


def test_both_kinds_of_inference_reach_the_posteriors_peak(tutorial):
    peak = np.roots([2, 0, -3, -3]).real.max()
    for way in ("by_gradient", "by_error_neurons"):
        assert tutorial["infer"].measures[way] == pytest.approx(peak, abs=1e-8)


def test_error_neurons_are_still_on_their_way_after_five_time_constants(tutorial):
    trace = tutorial["infer"].trace
    state = [trace[name][0, 500, 0] for name in ("guess.phi", "prior_error.e", "light_error.e")]
    np.testing.assert_allclose(state, [1.552420, -1.430506, -0.441673], atol=1e-6)


def test_the_interneuron_learns_the_variance(tutorial):
    assert tutorial["train"].measures["learned_variance"] == pytest.approx(2, abs=0.3)
    wider = run("free_energy", true_variance=4, eta=0.03)["train"].measures["learned_variance"]
    assert wider == pytest.approx(4, abs=0.6)


def test_streaming_aligns_the_matrices_and_orients_the_fields():
    measures = run("always_on", patch=8, causes=32, loops=1, patches=50_000)["train"].measures
    assert measures["misalignment"] < 5
    assert measures["gabor_share"] > 0.5


def test_the_difference_between_the_matrices_only_decays():
    result = run("always_on", precision="double", patch=4, causes=5, loops=1, patches=50, decay=1)
    final = result["train"].final
    gaps = final["up.w"].values - final["down.w"].values.transpose(0, 2, 1)
    shrinking = (1 - 1 / 2000) ** (40 * np.arange(50))
    np.testing.assert_allclose(gaps, shrinking[:, None, None] * gaps[0], atol=1e-12)


@pytest.mark.parametrize("gain", [2, 4])
def test_oscillation_starts_where_the_characteristic_equation_has_an_imaginary_root(gain):
    def residual(unknown):
        s, delay = 1j * unknown[0], unknown[1]
        value = (1 + 20 * s) * (1 + 5 * s) + gain * np.exp(-s * delay)
        return value.real, value.imag

    critical = fsolve(residual, [0.035 * gain, 40 / gain])[1] / 1000
    small = {"patch": 2, "causes": 1, "patches": 1}
    result = run("always_on", gain=gain, dt="0.05 ms", spacing="1 ms", loops=25, **small)
    assert result["delays"].measures["predicted_onset"] == pytest.approx(critical)
    assert result["delays"].measures["onset"] == pytest.approx(critical, abs=1e-3)


def test_the_engines_agree_on_free_energy():
    assert_engines_agree("free_energy", trials=2, dt="0.5 ms")


def test_the_engines_agree_on_always_on():
    assert_engines_agree("always_on", patch=3, causes=4, loops=2, patches=5, dt="2 ms")


def test_the_guides_specs_show_what_it_says(tmp_path):
    results = []
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)):
        (path := tmp_path / f"{number}.yaml").write_text(text)
        results.append(run(path))
    unit, loop, learning, hierarchy, modules = results
    assert unit["look"].final["error.e"] == 0.5
    assert loop["look"].final["cause.x"].item() == pytest.approx(1.2)
    assert learning["train"].measures["unexplained"] < 0.01
    assert hierarchy["test"].measures["missed"] < 0.05
    assert modules.state.synapses("U1.w").size == 3 * 16 * 64
    assert modules["train"].measures["late"] < modules["train"].measures["early"] / 2
