"""A figure that is used again shows nothing of its earlier values."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation

from netsim.figures.figure import encoded, laid_out
from netsim.figures.kept_figure import KeptFigure
from tests.results import example

BOUNDARY = {"weights": "[1, 2]", "threshold": 3}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"curve": "grid(s, 1, 1e7, 99)"}, {"curve": "[3, 1, 2]"}),
        ({"curve": "[1, 1e5]", "log": "y"}, {"curve": "[2, 3]", "log": "y"}),
        ({"curve": 1}, {"curve": "last(out.u, trial)"}),
        ({"curve": "last(out.u, trial)"}, {"curve": 1}),
        ({"bars": "grid(s, 0.1, 0.2, 19)"}, {"bars": "[1, 2]"}),
        ({"histogram": "state(W.w)"}, {"histogram": "[-1000, 5, 7]"}),
        ({"heatmap": "unflatten(first(W.w, target))"}, {"heatmap": "out.v"}),
        ({"mosaic": "W.w"}, {"mosaic": "first(W.w, target)"}),
        ({"raster": "out", "trial": 0}, {"raster": "out"}),
        (
            {"scatter": "out.v * 9", "colour": "data.label * 3", "arrows": {"w": "[9, 2]"}},
            {"scatter": "out.v", "colour": "data.label", "arrows": {"w": "[1, 2]"}},
        ),
        (
            {"scatter": "out.v * 9", "boundary": BOUNDARY},
            {"scatter": "out.v", "boundary": BOUNDARY},
        ),
    ],
)
def test_it_gives_the_same_picture_as_a_new_one(before, after):
    figures = example.measured(figures={"before": before, "after": after}).figure_data
    wanted = KeptFigure(50).png("a", figures["after"], [])
    kept = KeptFigure(50)
    assert kept.png("a", replace(figures["before"], spec=figures["after"].spec), []) != wanted
    assert kept.png("a", figures["after"], []) == wanted


def test_kept_text_lies_within_a_pixel_of_where_matplotlib_puts_it():
    figure = {"curve": {"Ångström (gyp)": "[3, 1, 2]", "Ω": "[1, 2, 3]"}, "title": "Éjà_vu"}
    data = example.measured(figures={"a": figure}).figure_data["a"]
    pngs = KeptFigure(96).png("a", data, []), encoded(laid_out("a", data, [], 96), "png")
    kept, plain = (np.array(Image.open(io.BytesIO(png)).convert("L")) for png in pngs)
    for one, other in ((kept, plain), (plain, kept)):
        near_ink = binary_dilation(other < 230, np.ones((3, 3)))
        assert near_ink[one < 128].all()
