import re
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from tests.data.helper import everything, opened

PAGE = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")


def test_the_formula_examples_do_what_the_page_says():
    (block,) = re.findall(r"```yaml\n(roads:.*?)```", PAGE, re.DOTALL)
    sets = {name: opened(spec) for name, spec in YAML(typ="safe").load(block).items()}
    peak = everything(sets["roads"], "target").argmax(axis=1)
    assert (peak == np.round(14.5 * (everything(sets["roads"], "steering").ravel() + 1))).all()
    laplace = everything(sets["sources"], "s")
    np.testing.assert_allclose([abs(laplace).mean(), laplace.var()], [1, 2], rtol=0.1)
    assert everything(sets["gratings"], "pixels").shape == (8, 20, 256)
