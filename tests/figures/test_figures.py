import matplotlib
import numpy as np
import pytest
from pydantic import ValidationError
from scipy.io import wavfile

from netsim.errors import SpecError
from netsim.figures import draw, save_figures
from netsim.language.spec.outputs import FigureSpec
from netsim.results.measures import check_outputs
from tests.results import example
from tests.results.example import ANSWERS, VOLTS, WEIGHTS


def axes_of(**figure):
    result = example.measured(figures={"it": figure})
    drawn = draw(result)["it"]
    assert result.notes == []
    return drawn.axes[0]


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_traces_are_in_milliseconds_and_millivolts():
    axes = axes_of(curve="last(out.u, trial)", y_label="potential", reference={"rest": "-70 mV"})
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("time (ms)", "potential (mV)")
    assert legend(axes) == ["neuron 0", "neuron 2", "rest"]
    np.testing.assert_allclose(
        axes.lines[1].get_xydata().T, [[0, 0.1, 0.2, 0.3], VOLTS[-1, :, 1] * 1e3]
    )
    np.testing.assert_allclose(axes.lines[2].get_ydata(), -70)


def test_a_curve_against_an_expression_is_sorted_and_smoothed():
    axes = axes_of(curve="[1, 2, 6]", x="[30, 10, 20]", smooth=2)
    assert axes.lines[0].get_xydata().tolist() == [[10, 2], [20, 4], [30, 3.5]]


def test_a_swept_axis_is_labelled_with_its_unit():
    axes = axes_of(curve="mean(out.v)", x="length", stage="bars", log="x")
    assert (axes.get_xlabel(), axes.get_xscale()) == ("length (mm)", "log")
    assert legend(axes) == ["repeat 0", "repeat 1"]


def test_a_long_curve_is_binned_but_keeps_its_peaks():
    (line,) = axes_of(curve="grid(s, 0, 99999, 1e5) == 54321").lines
    assert len(line.get_xdata()) <= 4000
    assert line.get_xdata()[line.get_ydata().argmax()] == pytest.approx(54321, abs=50)


def test_a_mosaic_is_one_image_with_zero_at_mid_grey():
    (image,) = axes_of(mosaic="W.w").images
    second_tile = image.get_array()[:12:4, 17:33:4]
    wanted = 0.5 + WEIGHTS[1] / np.abs(WEIGHTS[1]).max() / 2
    np.testing.assert_allclose(second_tile, wanted.reshape(3, 4))


def test_scatter_with_classes_and_overlays():
    axes = axes_of(
        scatter="out.v",
        colour="data.label",
        ellipses={"centres": "[1, 2]", "variances": "[4, 9]"},
        boundary={"weights": "[1, 2]", "threshold": 3},
        arrows={"w": "[1, 2]"},
    )
    assert legend(axes) == ["ant", "bee", "cat", "w"]
    np.testing.assert_allclose(axes.collections[1].get_offsets(), ANSWERS[[3, 5], :2])
    ring = axes.lines[0].get_xydata()
    np.testing.assert_allclose(np.hypot(*((ring - [1, 2]) / [2, 3]).T), 1)
    line = axes.lines[-1]
    np.testing.assert_allclose(np.array([line.get_xy1(), line.get_xy2()]) @ [1, 2], 3)


def test_heat_map_histogram_bars_and_raster_show_their_values():
    np.testing.assert_allclose(axes_of(heatmap="state(W.w)").images[0].get_array(), WEIGHTS)
    counts = axes_of(histogram="state(W.w)", bins=5).patches[0].get_data().values
    np.testing.assert_equal(counts, np.histogram(WEIGHTS, 5)[0])
    bars = axes_of(bars="mean_by(data.label, data.label, trial)", reference=1)
    assert [bar.get_height() for bar in bars.patches] == [0, 1, 2]
    assert [text.get_text() for text in bars.get_xticklabels()] == ["ant", "bee", "cat"]
    raster = axes_of(raster="out", trial=0).lines[0].get_xydata()
    np.testing.assert_allclose(raster, [[10, 0], [20, 0], [50, 0], [60, 2]])


def test_defaults_show_what_was_learned_and_recorded():
    result = example.measured()
    assert set(draw(result)) == {
        *("W.w", "S.w", "test.out spikes", "test.out.u trace", "test.out.v", "bars.out spikes")
    }
    assert result.notes == []


def test_files_sounds_and_hostile_text(tmp_path):
    text = r"$\bad{$ <script>"
    tone = "sin(2 * pi * 440 Hz * grid(time, 0, 1 s, 8001))"
    figures = {"../up": {"sound": {text: tone}, "rate": "8 kHz", "title": text, "about": text}}
    before = dict(matplotlib.rcParams)
    result = example.measured(figures=figures)
    png, svg, wav = save_figures(result, tmp_path / "figures")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {png, svg, wav}
    assert png.read_bytes().startswith(b"\x89PNG")
    assert "<script>" not in svg.read_text()
    rate, samples = wavfile.read(wav)
    assert (rate, np.abs(np.fft.rfft(samples[:8000])).argmax()) == (8000, 440)
    assert dict(matplotlib.rcParams) == before
    draw(result)["../up"].savefig(tmp_path / "outside_the_style.png")


def test_a_panel_that_cannot_be_drawn_leaves_the_others():
    result = example.measured(figures={"it": {"panels": [{"heatmap": "out.u"}, {"mosaic": "W.w"}]}})
    assert len(draw(result)["it"].axes[1].images) == 1
    assert "needs two axes" in result.notes[0]


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"panels": [{"curve": {"a": "out.w"}}]}, "figures.it.panels: 'out.w' is not a known"),
        ({"bars": 1, "stage": "tset"}, "Did you mean 'test'"),
        ({"raster": "in"}, "does not record spikes"),
        ({"sound": "out.v"}, "no single rate"),
    ],
)
def test_refused_before_the_run(figure, message):
    with pytest.raises(SpecError, match=message):
        check_outputs(example.outline(figures={"it": figure}))


@pytest.mark.parametrize("keys", [{}, {"bars": 1, "curve": 1}, {"mosaic": "W.w", "smooth": 3}])
def test_a_figure_has_one_kind_and_only_its_options(keys):
    with pytest.raises(ValidationError):
        FigureSpec(**keys)


def test_series_in_different_units_are_not_labelled_with_one():
    axes = axes_of(bars={"potential": "-70 mV", "rate": "20 Hz"})
    assert axes.get_ylabel() == ""
    np.testing.assert_allclose([bar.get_height() for bar in axes.patches], [-0.07, 20])


def test_bars_stand_over_their_own_classes():
    axes = axes_of(
        bars={"a": "mean_by([1, 2], [0, 1], item)", "b": "mean_by([5, 7], [1, 2], item)"}
    )
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "1", "2"]
    heights = [bar.get_height() for bar in axes.patches]
    np.testing.assert_allclose(heights, [1, 2, np.nan, np.nan, 5, 7])
