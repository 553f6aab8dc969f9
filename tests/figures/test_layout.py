"""Whatever the labels and values, all text lies inside the figure and clear of other text."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from netsim.figures import draw
from netsim.figures.layout import lay_out
from tests.results import example


def random_panel(rng):
    scale = 10.0 ** rng.integers(-7, 9)
    named = {"a rather long name" if n else "b": f"[1, 2, {n}] * {scale}" for n in range(4)}
    kinds = [
        {"curve": f"[-1, 2, 6] * {scale}", "x": f"[1, 2, 3] * {scale}"},
        {"curve": f"[1, 20, 60] * {scale}", "log": "y"},
        {"curve": named},
        {"bars": named},
        {"heatmap": f"state(W.w) * {scale}"},
        {"scatter": f"out.v * {scale}", "arrows": {"w": f"[1, 2] * {scale}"}},
        {"mosaic": "W.w"},
        {"raster": "out"},
    ]
    panel = kinds[rng.integers(len(kinds))]
    panel["title"] = str(rng.choice(["", "Short", "A title that is long enough to need two lines"]))
    if "mosaic" not in panel:
        panel["y_label"] = str(rng.choice(["", "rate", "two\nlines"]))
    return panel


@pytest.mark.parametrize("seed", range(12))
def test_text_fits(seed):
    rng = np.random.default_rng(seed)
    columns = int(rng.integers(1, 3))
    panels = [random_panel(rng) for _ in range(rng.integers(2, 5))]
    spec = {"panels": panels, "columns": columns, "title": "Heading", "about": "A caption."}
    result = example.measured(figures={"grid": spec})
    figure = draw(result)["grid"]
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    lay_out(figure, columns)
    figure.canvas.draw()
    assert result.notes == []
    boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.texts)]
    for box in boxes:
        assert figure.bbox.contains(*box.p0)
        assert figure.bbox.contains(*box.p1)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_label_text():
                label = axis.label.get_window_extent()
                ticks = [tick.get_window_extent() for tick in axis.get_ticklabels()]
                assert not any(map(label.overlaps, ticks))
