import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA

from netsim.errors import SpecError
from netsim.results.measures import check_outputs, measure
from netsim.results.measures.functions import FUNCTIONS
from tests.results import example
from tests.results.example import ANSWERS, LABELS, ORDER, PIXELS, TUNING, VOLTS, WEIGHTS, value

FLAT = PIXELS.reshape(6, 12)
SHOWN = FLAT[ORDER]
COVARIANCE = np.cov(ANSWERS.T, bias=True)
VALUES = {
    "mean(argmax(out.v, neuron) == data.label, trial)": 4 / 6,
    "data.pixels": SHOWN,
    "at(last(data.pixels, trial, 2), neuron, [5, 1])": SHOWN[-2:, [5, 1]],
    "first(first(data.pixels, trial), neuron)": SHOWN[0, 0],
    "digits.test.pixels": FLAT,
    "W.w": 2 * WEIGHTS,
    "state(W.w)": WEIGHTS,
    "bars.W.w": WEIGHTS,
    "final(bars.out.v)": TUNING,
    "sum(in.u)": 12,
    "S.w": [[0, 0, 2], [1, 0, 3]],
    "mean(synapses(S.w))": 2,
    "size(synapses(state(W.w)))": 36,
    "mean(out.u, time, neuron) / mV + data.label": VOLTS.mean((1, 2)) * 1e3 + LABELS[ORDER][::2],
    "argmax(first(last(out.u, time), trial), neuron)": 2,
    "argmax(mean(out.u, trial, neuron), time)": 3e-4,
    "between(out.u, time, 0.1 ms, 3 * 0.1ms)": VOLTS[:, 1:],
    "nearest(out.u, time, 0.22 ms)": VOLTS[:, 2],
    "count(-65 mV < out.u <= -0.0605 V)": ((VOLTS > -0.065) & (VOLTS <= -0.0605)).sum(),
    "at(out.v, neuron, data.label)": ANSWERS[range(6), LABELS[ORDER]],
    "keep(out.v, trial, data.label == 0)": ANSWERS[LABELS[ORDER] == 0],
    "every(out.v, trial, 4)": ANSWERS[::4],
    "sort(state(W.w), source)": np.sort(WEIGHTS),
    "sort([4, 5, 6], item, [3, 1, 2])": [5, 6, 4],
    "(1 > 0) + (2 > 0) - (not 1) + (0 or 2) + (1 and 0)": 3,
    "7 // 2 + 7 % 4 - 2**-1 + 1e-3 / 1 ms * tau": 5.51,
    "where(out.v > 1, out.v, 0)": np.where(ANSWERS > 1, ANSWERS, 0),
    "clip(maximum(out.v, 0.2), 0, 1)": ANSWERS.clip(0.2, 1),
    "normal_cdf(sqrt(2))": stats.norm.cdf(2**0.5),
    "[std(out.v), var(out.v), median(out.v)]": [ANSWERS.std(), ANSWERS.var(), np.median(ANSWERS)],
    "[any(out.v > 1), all(out.v > 1)]": [True, False],
    "quantile(out.v, 0.3, trial)": np.quantile(ANSWERS, 0.3, axis=0),
    "kurtosis(data.pixels, trial)": stats.kurtosis(FLAT),
    "entropy([0, 0.01, 1, 2], 0.5)": 1.5,
    "norm(state(W.w), source)": np.linalg.norm(WEIGHTS, axis=1),
    "rms([3, 4])": 12.5**0.5,
    "diff(out.v, trial)": np.diff(ANSWERS, axis=0),
    "cummean([1, 3, 8], item)": [1, 2, 4],
    "running_mean([1, 3, 8, 0], item, 2)": [1, 2, 5.5, 4],
    "running_mean([1, 0 / 0, 8, 0], item, 2)": [1, np.nan, np.nan, 4],
    "block_mean([1, 3, 8], item, 2)": [2, 8],
    "mean([1, 0 / 0])": np.nan,
    "argmax([1, 0 / 0], item)": np.nan,
    "mean_by(argmax(out.v, neuron) == data.label, data.label, trial)": [1, 0.5, 0.5],
    "state(W.w) @ data.pixels": SHOWN @ WEIGHTS.T,
    "out.v @ state(W.w)": ANSWERS @ WEIGHTS,
    "transpose(state(W.w)) @ out.v": ANSWERS @ WEIGHTS,
    "state(W.w) @ transpose(state(W.w))": WEIGHTS @ WEIGHTS.T,
    "dot(rename(state(W.w), source, neuron), data.pixels, neuron)": WEIGHTS @ SHOWN.T,
    "[angle([1, 0], [1, 1]), cosine([1, 0], [-3, 4])]": [45, -0.6],
    "correlation(first(out.v, neuron), data.label)": np.corrcoef(ANSWERS[:, 0], LABELS[ORDER])[
        0, 1
    ],
    "covariance(first(out.v, neuron), last(out.v, neuron), trial)": COVARIANCE[0, 2],
    "outer(out.v, data.pixels, trial)": ANSWERS.T @ SHOWN / 6,
    "off_diagonal(correlation_matrix(out.v, trial))": np.corrcoef(ANSWERS.T)[
        ~np.eye(3, dtype=bool)
    ],
    "diagonal(covariance_matrix(out.v, trial))": ANSWERS.var(0),
    "inverse(covariance_matrix(out.v, trial))": np.linalg.inv(COVARIANCE),
    "log_det(covariance_matrix(out.v, trial))": np.log(np.linalg.det(COVARIANCE)),
    "eigenvalues(covariance_matrix(out.v, trial))": PCA().fit(ANSWERS).explained_variance_ * 5 / 6,
    "eigenvectors(covariance_matrix(out.v, trial))": PCA().fit(ANSWERS).components_,
    "principal_components(digits.test.pixels, sample, 2)": PCA(2).fit(FLAT).components_,
    "least_squares(out.v, data.label, trial)": np.linalg.lstsq(ANSWERS, LABELS[ORDER])[:1],
    "unflatten(state(W.w))": WEIGHTS.reshape(3, 3, 4),
    "unflatten(reshape(state(W.w), source, 2, 6))": WEIGHTS.reshape(3, 2, 6),
    "flatten(out.v, point, trial, neuron)": ANSWERS.ravel(),
    "stack(neuron, out.v, 1)": np.column_stack([ANSWERS, np.ones(6)]),
    "stack(which, data.label, 2)": [LABELS[ORDER], [2] * 6],
    "roll(grid(s, 0, 1, 3), s, 1)": [1, 0, 0.5],
    "spectrum(1 + 2 * cos(pi * grid(s, 0, 3.5, 8)), s)": [1, 0, 2, 0, 0],
    "argmax(spectrum(sin(2 * pi * 50 Hz * grid(time, 0, 99 ms, 100)), time), frequency)": 50,
    "counts(out)": [[3, 0, 1], [1, 0, 0]],
    "mean(rates(out), trial)": [20, 0, 5],
    "first(first(rates(out, 30 ms), trial), neuron)": [2 / 0.03, 1 / 0.03, 0, 0],
    "population_rate(out)": [40 / 3, 10 / 3],
    "isi_cv(out)": [0.5, np.nan, np.nan],
    "4 mV**2 / mV**2": 4,
    "[9 ms == 0.009 s, 0.1 * 3 <= 0.3, 1 + 1e-14 > 1, inf > 1e300, inf == inf]": [True] * 5,
    "[count([1, 0 / 0]), any([0, 0 / 0]), not 0 / 0, 1 and 0 / 0, where(0 / 0, 1, 2)]": [np.nan]
    * 5,
    "entropy([1, 2, 3, 4], 2)": 1,
    "entropy(first(first(out.u, trial), neuron), 1 mV)": 2,
    "[correlation([0.1, 0.1, 0.1], [0.7, 0.7, 0.7]), kurtosis([0.1, 0.1, 0.1])]": [np.nan] * 2,
    "last(running_mean([1e30, 3e14, 7, 1, 2], item, 2), item)": 1.5,
    "mean_by([1, 0 / 0, 3, inf], [0, 1, 0, 2], item)": [2, np.nan, np.inf],
    "mean_by([1, 2], [0, 1], item) - mean_by([5, 7], [1, 2], item)": [-3],
    "at(out.u, neuron, argmax(out.u, neuron))": VOLTS.max(2),
    "at(last(out.v, trial, 5), trial, argmin(last(sum(out.v, neuron), trial, 5), trial))": ANSWERS[
        1
    ],
    "nearest(out.u, time, inf)": VOLTS[:, -1],
    "grid(s, 0, 2, 3) - grid(s, 2, 0, 3)": [0, 0, 0],
    "sum(counts(bars.out))": [[0, 0, 0], [0, 1, 1]],
}


@pytest.mark.parametrize("expression", VALUES)
def test_value(expression):
    found = value(expression)
    assert found.shape == np.shape(VALUES[expression])
    np.testing.assert_allclose(found, VALUES[expression], atol=1e-9)


@pytest.mark.parametrize(
    ("expression", "unit"),
    [
        ("mean(out.u)", "volt"),
        ("var(out.u)", "volt**2"),
        ("sqrt(mean(out.u**2))", "volt"),
        ("out.u / mV", "1"),
        ("out.u / tau", "volt / second"),
        ("1 / tau", "hertz"),
        ("rates(out)", "hertz"),
        ("argmax(out.u, time)", "second"),
        ("first(out.u, time)", "volt"),
        ("out.u > 0", "1"),
    ],
)
def test_unit(expression, unit):
    assert value(expression).attrs["units"] == unit


def test_repeat_and_swept_axes_survive_unless_named():
    assert value("mean(out.v)", "bars").dims == ("repeat", "length")
    np.testing.assert_allclose(
        value("mean(out.v * length, length)", "bars"),
        np.average(TUNING, 1, example.LENGTHS) * np.mean(example.LENGTHS),
    )
    assert value("argmax(mean(out.v), length)", "bars").attrs["units"] == "metre"
    assert value("sum(data.label)", "bars").values.tolist() == [[0, 1, 2], [0, 1, 2]]
    assert value("last(data.label, repeat)", "bars").shape == (3, 1)


def test_long_sums_in_single_precision_do_not_drift():
    tenths = example.array(np.full((100_000, 2), 0.1, np.float32), "trial neuron")
    np.testing.assert_allclose(FUNCTIONS["mean"].compute(tenths, "trial"), 0.1, rtol=1e-7)


@given(st.lists(st.floats(0, 1e30), min_size=1, max_size=20), st.integers(1, 25))
def test_a_running_mean_is_the_mean_of_each_window(values, width):
    found = FUNCTIONS["running_mean"].compute(example.array(values, "trial"), "trial", width)
    expected = [np.mean(values[max(0, end - width) : end]) for end in range(1, len(values) + 1)]
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-300)


def test_least_squares_ignores_the_rounding_of_dependent_inputs():
    random = np.random.default_rng(0)
    inputs = (random.normal(size=(3000, 2)) @ random.normal(size=(2, 9)) + 30) - 30
    outputs = random.normal(size=(3000, 1))
    arrays = (example.array(values, "trial neuron") for values in (inputs, outputs))
    found = FUNCTIONS["least_squares"].compute(*arrays, "trial")
    np.testing.assert_allclose(found, np.linalg.lstsq(inputs, outputs)[0].T, atol=1e-12)


def test_names_of_classes_follow_a_selection():
    means = value("at(mean_by(data.label, data.label, trial), label, [2, 1, 0])")
    assert means["label"].attrs["classes"] == ("cat", "bee", "ant")


def test_shapes_follow_their_axes():
    assert value("out.v @ W.w - data.pixels").attrs["shape"] == (3, 4)
    assert value("transpose(W.w)").attrs["target_shape"] == (3, 4)
    assert value("eigenvectors(covariance_matrix(data.pixels, trial))").attrs["shape"] == (3, 4)
    assert "shape" not in value("first(data.pixels, neuron, 3)").attrs


def test_only_the_selected_trials_are_taken_from_the_data():
    sizes = []

    def take(part, field, indices):
        sizes.append(len(indices))
        return example.take(part, field, indices)

    outline = example.outline({"it": "first(data.pixels, trial, 2)"})
    measure(example.result(), outline, take, example.UNSAVED)
    assert max(sizes) == 2


def test_measures_build_on_earlier_ones():
    result = example.measured(
        {"a": {"value": "1 + 1", "about": "Two."}, "b": "a * test.a", "c": "a"}
    )
    assert result["test"].measures["b"] == 4
    assert [m.attrs.get("about") for m in result["test"].measures.values()] == ["Two.", None, None]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("maen(out.v)", "Did you mean 'mean'"),
        ("out.vv", "Did you mean 'out.v'"),
        ("data.lable", "Did you mean 'data.label'"),
        ("mean(out.v, trail)", "Did you mean 'trial'"),
        ("trace(out.v)", "does not record the trace"),
        ("mean(in.u, trial)", "is not recorded"),
        ("mean(argmax(in.u, neuron) == data.label)", "is not recorded"),
        ("mean(W.w, trial)", "is not recorded"),
        ("rates(in)", "does not record spikes"),
        ("argmax(out.v)", "Write argmax(x, axis)"),
        ("mean(out.v, axis=0)", "wrong arguments"),
        ("it + 1", "before it is made"),
        ("trial", "coordinate(ARRAY, trial)"),
        ("out.v[0]", "at(x, AXIS, INDEX)"),
        ("out.v ^ 2", "A power is written"),
        ("__import__('os')", "not a function"),
        ("out.v.__class__()", "not part of the language"),
        ("'text'", "not part of the language"),
        ("mean(", "cannot be read"),
        ("-" * 100 + "1", "nested"),
        ("1+" * 3000 + "1", "longer than"),
    ],
    ids=lambda text: text[:30],
)
def test_refused_before_the_run(expression, message):
    with pytest.raises(SpecError, match=rf"protocol\.test\.measures\.it: .*{re.escape(message)}"):
        check_outputs(example.outline({"it": expression}))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("out.v - data.pixels", "3 and 12 values along 'neuron'"),
        ("out.u > -50", "units 'volt' and '1' do not match"),
        ("mean(out.v, source)", "no axis 'source'"),
        ("first(out.v, trial, 2) - last(out.v, trial, 2)", "no trial in common"),
        ("at(out.v, neuron, 3)", "from 0 to 2"),
        ("grid(a, 0, 1, 1e5) * grid(b, 0, 1, 1e5)", "the limit is"),
        ("entropy(out.u, 1)", "units 'volt' and '1' do not match"),
        ("inverse(covariance_matrix(data.pixels, trial))", "ingular"),
        ("eigenvalues(correlation_matrix(0 * out.v + 0.1, trial))", "holds a NaN"),
        ("nearest(out.u, time, 0 / 0)", "is NaN"),
        ("keep([1, 2], item, [1, 0 / 0])", "holds a NaN"),
        ("mean_by([1, 2], [1, 0 / 0], item)", "label is NaN"),
        ("eigenvalues(outer(out.v, out.v**2, trial))", "symmetric"),
    ],
)
def test_a_failure_after_the_run_costs_only_that_measure(expression, message):
    result = example.measured({"bad": expression, "next": "bad + 1", "good": 1})
    assert list(result["test"].measures) == ["good"]
    assert message in result.notes[0]
    assert "needs 'test.bad'" in result.notes[1]


WORDS = st.sampled_from(
    [*FUNCTIONS, "out.v", "data.label", "trial", "1", "1e999", "ms", "in", "if"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(WORDS | st.sampled_from(list("((()))[],,.*-@<'\0 ")) | st.text(max_size=2), max_size=9)
)
def test_any_text_is_accepted_or_refused_with_its_place(pieces):
    try:
        check_outputs(example.outline({"it": "".join(pieces)}))
    except SpecError as error:
        assert error.place.keys == "protocol.test.measures.it"


def test_every_function_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "measures-and-figures.md").read_text()
    assert [name for name in FUNCTIONS if not re.search(rf"`{name}[`(]", page)] == []
