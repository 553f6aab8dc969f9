import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from netsim.errors import SpecError
from tests.data.helper import everything, opened

RNG = np.random.default_rng(2)
CLOUD = RNG.normal(size=(200, 4)) @ RNG.normal(size=(4, 4)) + [5, -3, 0, 100]


def prepared(steps, values=CLOUD, **options):
    return opened({"fields": {"u": {"from": "inputs", **steps}}, **options}, values)


def test_values_take_quantities_parameters_and_labels():
    values = {"v": [["10 mV", 0], ["2 * step", "1 V"]], "n": [1, "k"], "pet": ["dog", "cat"]}
    dataset = opened({"values": values}, step="3 mV", k=4)
    assert_allclose(everything(dataset, "v"), [[0.01, 0], [0.006, 1]])
    assert everything(dataset, "n").tolist() == [[1], [4]]
    assert dataset.fields["pet"].labels == ("cat", "dog")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({}, "no source"),
        ({"values": {"u": [[1, 2], [3]]}}, "differ in shape"),
        ({"values": {"u": [1, 2], "y": [1]}}, "1 samples"),
        ({"values": {"u": ["1 mV", "1 ms"]}}, "different units"),
        ({"values": {"u": []}}, "no values"),
        ({"values": {"u": [None]}}, "not a number"),
        ({"values": {"u": [1]}, "split": {"test": 0.5}}, "nothing to train on"),
        ({"values": {"u": [1]}, "fields": {"v": {"from": "uu"}}}, "Did you mean 'u'"),
        ({"values": {"u": [1]}, "fields": {"v": "u + w"}}, "'w'"),
        ({"values": {"u": [1]}, "fields": {"u": {"mix": [[1, 2]]}}}, "each row"),
        ({"values": {"u": [1]}, "patch": 2}, "needs pictures"),
        ({"bundled": "iris", "fields": {"y": {"from": "label", "classes": 2}}}, "2 classes"),
        ({"bundled": "iris", "fields": {"y": {"formula": "inputs", "shape": 3}}}, "own size"),
        ({"samples": 1e12, "generate": {"u": 1}}, "limit"),
        ({"samples": 1e6, "generate": {"u": {"formula": "rand()", "shape": 1e6}}}, "limit"),
    ],
)
def test_faults_show_when_the_set_opens(spec, cause):
    with pytest.raises(SpecError, match=cause):
        opened(spec)


def test_a_formula_that_is_not_finite_is_refused():
    with pytest.raises(SpecError, match="infinite"):
        opened({"samples": 2, "generate": {"u": "1 / sample"}}).draw(0)


def test_a_drifting_grating():
    grating = {
        "shape": [2, 3],
        "frames": 4,
        "frame_duration": "10 ms",
        "formula": "sin(phase + col + 2 * row - t / tau)",
    }
    dataset = opened({"samples": 5, "generate": {"phase": "sample / 2", "u": grating}}, tau="20 ms")
    field = dataset.fields["u"]
    assert (field.shape, field.frames, field.frame_duration) == ((2, 3), 4, 0.01)
    sample, frame, row, col = np.indices((5, 4, 2, 3))
    expected = np.sin(sample / 2 + col + 2 * row - frame / 2).reshape(5, 4, 6)
    assert_allclose(everything(dataset, "u"), expected, atol=1e-12)


def test_random_fields_are_independent_and_reused_as_drawn():
    generate = {"a": "randn()", "b": "randn()", "u": {"shape": 2, "formula": "a + randn()"}}
    dataset = opened({"samples": 20000, "generate": generate})
    joint = np.hstack([everything(dataset, name) for name in generate])
    expected = [[1, 0, 1, 1], [0, 1, 0, 0], [1, 0, 2, 1], [1, 0, 1, 2]]
    assert_allclose(np.cov(joint.T), expected, atol=0.07)
    assert len(np.unique(joint)) == joint.size
    assert not (everything(dataset, "a", seed=1) == joint[:, :1]).any()


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.integers(0, 10**7), min_size=1, max_size=6), st.sampled_from([None, 10**8]))
def test_a_sample_does_not_depend_on_its_company(indices, limit):
    spec = {"patch": 3, "limit": limit, "fields": {"noisy": "pixels + randn()"}}
    dataset = opened(spec, CLOUD.reshape(2, 20, 20))
    together = dataset.draw(3).take("", "noisy", np.array(indices), np.float32)
    alone = [dataset.draw(3).take("", "noisy", np.array([k]), np.float32)[0] for k in indices]
    assert together.flags.c_contiguous and together.dtype == np.float32
    assert_array_equal(together, alone)


def test_the_first_axis_can_be_time():
    dataset = prepared({"frame_duration": "5 ms", "centre": "feature"}, CLOUD.reshape(20, 10, 4))
    assert (dataset.fields["u"].frames, dataset.fields["u"].shape) == (10, (4,))
    assert_allclose(everything(dataset, "u"), (CLOUD - CLOUD.mean(axis=0)).reshape(20, 10, 4))


@pytest.mark.parametrize(("scope", "axis"), [("feature", 0), ("sample", 1), ("all", None)])
def test_scaling_by_scope(scope, axis):
    along = {"axis": axis, "keepdims": True}
    centred = CLOUD - CLOUD.mean(**along)
    unit = (CLOUD - CLOUD.min(**along)) / np.ptp(CLOUD, **along)
    for steps, expected in (
        ({"centre": scope}, centred),
        ({"standardise": scope}, centred / CLOUD.std(**along)),
        ({"range": [-1, 3], "range_of": scope}, 4 * unit - 1),
    ):
        assert_allclose(everything(prepared(steps), "u"), expected, atol=1e-10)
    flat = prepared({"standardise": scope}, np.full((7, 3), 0.1))
    assert_allclose(everything(flat, "u"), 0, atol=1e-12)


def test_dividing_length_and_mixing():
    assert_allclose(everything(prepared({"divide": 4}), "u"), CLOUD / 4)
    assert_allclose(np.linalg.norm(everything(prepared({"length": 2}), "u"), axis=1), 2)
    assert_allclose(everything(prepared({"mix": [[1, 0, 0, 2]]}), "u").T, [CLOUD @ [1, 0, 0, 2]])
    assert_allclose(everything(prepared({"mix": "int(i <= j)"}), "u"), CLOUD.cumsum(axis=1))


@pytest.mark.parametrize("values", [CLOUD, CLOUD.reshape(10, 80)], ids=["tall", "wide"])
def test_pca_matches_scikit_learn(values):
    from sklearn.decomposition import PCA

    ours = everything(prepared({"whiten": "pca", "components": 3}, values), "u")
    theirs = PCA(3, whiten=True, svd_solver="full").fit_transform(values)
    assert_allclose(ours, theirs / theirs.std(axis=0), atol=1e-8)


def test_zca_is_the_inverse_square_root_and_ignores_empty_directions():
    from scipy.linalg import sqrtm

    expected = (CLOUD - CLOUD.mean(axis=0)) @ np.linalg.inv(sqrtm(np.cov(CLOUD.T, bias=True)))
    padded = np.column_stack([CLOUD, np.full(200, 0.3)])
    result = everything(prepared({"whiten": "zca"}, padded), "u")
    assert_allclose(result, np.column_stack([expected, np.zeros(200)]), atol=1e-8)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(5, 60), st.integers(0, 2**32), st.booleans())
def test_parts_share_out_the_samples(count, seed, in_order):
    split = {"test": 0.3, "validation": 2}
    dataset = opened({"split": split, "in_order": in_order}, np.arange(count))
    parts = [
        everything(dataset, "inputs", p, seed).ravel() for p in ("train", "validation", "test")
    ]
    assert [len(part) for part in parts[1:]] == [2, round(0.3 * count)]
    joined = np.concatenate(parts)
    assert_array_equal(joined if in_order else np.sort(joined), np.arange(count))


def test_validation_is_carved_from_a_files_training_part():
    arrays = {"x_train": np.arange(10), "x_test": np.arange(10, 14)}
    dataset = opened({"split": {"test": 0.5, "validation": 0.2}, "limit": {"train": 5}}, arrays)
    assert dataset.parts == {"": 11, "train": 5, "validation": 2, "test": 4}
    assert everything(dataset, "x", "test").ravel().tolist() == [10, 11, 12, 13]
    assert everything(dataset, "x", "validation").max() < 10


def test_statistics_come_from_the_training_part_alone():
    dataset = prepared({"standardise": "feature"}, split={"test": 50})
    train, test = (everything(dataset, "inputs", part) for part in ("train", "test"))
    assert_allclose(everything(dataset, "u", "test"), (test - train.mean(0)) / train.std(0))


def test_an_earlier_preparation_applies_to_new_data():
    fields = {"x": {"centre": "feature", "whiten": "zca"}, "t": {"from": "label", "one_hot": True}}
    labels = np.array(["a", "b", "c", "c"] * 50)
    first = opened({"fields": fields}, {"x": CLOUD, "y": labels})
    earlier = first.draw(0).preparation()
    assert not any(value.dtype.hasobject for value in earlier.values())
    few = {"x": CLOUD[1:3], "y": labels[1:3]}
    later = opened({"fields": fields}, few, earlier)
    for name in fields:
        assert_allclose(everything(later, name), everything(first, name)[1:3])
    with pytest.raises(SpecError, match="2 classes here"):
        opened({"fields": fields}, few).draw(0, earlier)
    with pytest.raises(SpecError, match="'z' is not among"):
        opened({"fields": fields}, {"x": CLOUD[:1], "y": ["z"]}, earlier)
    with pytest.raises(SpecError, match="same columns"):
        opened({"fields": fields}, {"x": CLOUD[:, :2], "y": labels}).draw(0, earlier)


def test_class_order_and_computed_classes():
    fields = {
        "sign": {"from": "label", "classes": ["yes", "no"], "range": [1, -1]},
        "hot": {"formula": "2 * label", "classes": 3, "one_hot": True},
    }
    dataset = opened({"values": {"label": ["no", "yes"]}, "fields": fields})
    assert everything(dataset, "sign").tolist() == [[-1], [1]]
    assert everything(dataset, "hot").tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_rate_makes_samples_playable():
    assert prepared({}, rate="8 kHz").fields["u"].rate == 8000
    for wrong in ("8 ms", "0 Hz"):
        with pytest.raises(SpecError):
            prepared({}, rate=wrong)
