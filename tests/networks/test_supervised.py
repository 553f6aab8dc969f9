import numpy as np
import pytest
from PIL import Image

import netsim
from netsim.figures import draw
from reproductions.claims import Trial
from reproductions.networks import supervised
from tests.networks.agreement import assert_engines_agree

TINY = {
    "perceptron": {"epochs": 3},
    "xor": {"epochs": 5, "side": 3},
    "face_detector": {"pictures": 40},
    "delta_rule": {"steps": 20},
    "rbf": {"steps": 30, "units": 3},
    "steering": {"frames": 24, "hidden_units": 2},
}


def run(name, data=None, **changes):
    return netsim.run(netsim.load(name, changes, data), progress=False)


@pytest.mark.parametrize("name", TINY)
def test_claims(name, tmp_path):
    for claim in getattr(supervised, name)(Trial(0, tmp_path)):
        assert claim.low <= float(claim.measured) <= claim.high, claim.text


@pytest.mark.parametrize("columns", [2, 4])
def test_perceptron_draws_a_line_that_separates_a_table(columns, tmp_path):
    labels = np.arange(30) % 3
    points = np.random.default_rng(0).normal(50, 3, (30, columns))
    points[:, -1] += 30 * (labels == 1)
    rows = [f"{','.join(map(str, u))},{'abc'[y]}" for u, y in zip(points, labels, strict=True)]
    header = ",".join(f"length_{n}" for n in range(columns)) + ",kind"
    (tmp_path / "table.csv").write_text("\n".join([header, *rows]))
    result = run("perceptron", {"examples": tmp_path / "table.csv"}, against=1)
    assert result["test"].measures["accuracy"] == 1
    axes = draw(result)["boundary"].axes[0]
    (line,) = axes.lines
    start, along = np.array(line.get_xy1()), np.subtract(line.get_xy2(), line.get_xy1())
    normal = [along[1], -along[0]]
    a, b, c = (set(np.sign((it.get_offsets().data - start) @ normal)) for it in axes.collections)
    assert a == c == {-side for side in b}
    assert len(b) == 1


def test_wired_xor_is_the_formula_over_the_whole_plane():
    answers = run("xor", epochs=1, side=8)["map"].final["wired.r"].values.ravel()
    x, y = np.reshape(np.meshgrid(np.linspace(-1.5, 1.5, 8), np.linspace(1.5, -1.5, 8)), (2, -1))
    total = x + y + 2 * np.where(-x - y - 1.5 >= 0, 1, -1)
    # On the boundary itself a threshold unit answers +1, as Theta(0) does.
    np.testing.assert_array_equal(answers > 0, total >= -1)


def test_face_detector_reads_a_folder_with_two_classes(tmp_path):
    random = np.random.default_rng(0)
    for name, band in (("face", np.s_[2]), ("other", np.s_[:, 2])):
        (tmp_path / name).mkdir()
        for number in range(15):
            picture = random.integers(0, 100, (6, 8), np.uint8)
            picture[band] += 150
            Image.fromarray(picture).save(tmp_path / name / f"{number}.png")
    assert run("face_detector", {"faces": tmp_path}, pictures=500)["test"].measures["accuracy"] == 1


def test_delta_rule_fits_a_table_in_its_own_units(tmp_path):
    s = np.linspace(1900, 2000, 60)
    np.savetxt(tmp_path / "t.csv", np.c_[s, 40 * np.sin(s / 15)], delimiter=",", header="")
    measures = run("delta_rule", {"examples": tmp_path / "t.csv"})["test"].measures
    assert measures["best_error"] <= measures["error"] < 1.1 * measures["best_error"] < 4


def test_rbf_steps_down_the_gradient_in_two_dimensions():
    """Each step is compared with a complex-step derivative of the squared error."""
    random = np.random.default_rng(0)
    data = {"examples": {"x": random.normal(size=(12, 2)), "y": random.normal(size=12)}}
    names = ("weights.v", "means.w", "hidden.log_sigma")
    watched = {"record": {"final": [*names, "input.x", "output.y", "output.out"]}, "batch": 1}
    spec = {"extends": "rbf", "protocol": {"train": watched}}
    final = run(spec, data, steps=5, units=3)["train"].final
    x, y = final["input.x"].values[0], final["output.y"].values[0, 0]
    before = [final[name].values[0] for name in names]

    def cost(v, means, log_sigma):
        h = np.exp(-np.mean((x - means) ** 2, axis=1) / (2 * np.exp(log_sigma) ** 2))
        return (y - v[0] @ h) ** 2 / 2

    for position, (name, rate) in enumerate(zip(names, (0.1, 0.02, 0.02), strict=True)):
        for index in np.ndindex(before[position].shape):
            nudged = [it.astype(complex) for it in before]
            nudged[position][index] += 1e-20j
            step = final[name].values[1][index] - before[position][index]
            assert step == pytest.approx(-rate * cost(*nudged).imag / 1e-20, rel=1e-6, abs=1e-14)


def test_steering_takes_colour_frames_of_another_size_and_angles_in_degrees():
    angles = np.random.default_rng(0).uniform(-20, 20, 200)
    images = np.zeros((200, 12, 48, 3))
    images[..., 2] = np.exp(-((np.arange(48) - 24 - angles[:, None, None]) ** 2) / 50)
    result = run("steering", {"roads": {"images": images, "steering": angles}}, frames=4000)
    centres = result["test"].final["output.centre"].values.ravel()
    assert np.corrcoef(centres, angles[-40:])[0, 1] > 0.98


@pytest.mark.parametrize("name", TINY)
def test_engines_agree(name):
    random = np.random.default_rng(0)
    few = {
        "face_detector": {
            "faces": {"pixels": random.random((10, 3, 3)), "label": np.arange(10) % 2}
        },
        "delta_rule": {"examples": {"s": random.random(8), "h": random.random(8)}},
        "rbf": {"examples": {"x": random.random((12, 2)), "y": random.random(12)}},
        "steering": {
            "roads": {"pixels": random.random((10, 30, 32)), "steering": random.random(10)}
        },
    }
    assert_engines_agree(name, few.get(name), **TINY[name])
