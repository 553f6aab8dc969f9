import base64
import io
import re

import pytest
from PIL import Image

import netsim
from tests.notebook.helper import leaky

MARKUP = '"><script>alert(1)</script><b>$\\nonsense$'


def test_a_network_shows_its_diagram_and_equations():
    page = netsim.load("oja")._repr_html_()
    assert all(it in page for it in ("<svg", "<mfrac>", "first principal component", "500 ms"))


def test_a_result_shows_its_measures_and_figures(tmp_path):
    netsim.run(leaky()).save(tmp_path)
    with netsim.open_result(tmp_path) as result:
        page = result._repr_html_()
    assert f"<td>go.reached</td><td>{2 * (1 - 0.9**50):.5g}</td>" in page
    pictures = [
        Image.open(io.BytesIO(base64.b64decode(it))) for it in re.findall('64,(.*?)"', page)
    ]
    assert [it.convert("L").getextrema()[0] < 100 for it in pictures] == [True, True]


@pytest.mark.parametrize("make", [netsim.load, netsim.run])
def test_markup_stays_text(make):
    spec = leaky(title=MARKUP, about=MARKUP, figures={"f": {"curve": "cell.v", "title": MARKUP}})
    spec["protocol"]["go"]["measures"] = {"m": {"value": "1", "about": MARKUP}}
    page = make(spec)._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<b>" not in page


def test_styles_leave_the_rest_of_the_notebook_alone():
    style = re.search("(?s)<style>(.*?)</style>", netsim.load(leaky())._repr_html_())[1]
    selectors = re.split("[,\n]", re.sub("{.*?}", "", style).strip())
    assert all(it.strip().startswith(".netsim") for it in selectors)
