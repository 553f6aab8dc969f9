import re

import numpy as np
from PIL import Image

from netsim.catalogue import shipped
from reproductions.gallery import MAX_BYTES, write_gallery


def test_the_gallery_lists_every_network_and_shrinks_a_kept_runs_figures(tmp_path):
    run, docs = tmp_path / "runs" / "td_learning", tmp_path / "docs"
    (run / "figures").mkdir(parents=True)
    (run / "results.nc").touch()
    noise = np.random.default_rng(0).integers(0, 256, (400, 1200, 3), np.uint8)
    Image.fromarray(noise).save(run / "figures" / "error.png")
    write_gallery(["td_learning"], run.parent, docs)
    page = (docs / "gallery.md").read_text(encoding="utf-8")
    assert re.findall(r"^## (.*)", page, re.MULTILINE) == list(shipped())
    assert re.findall(r"\]\((gallery/.*)\)", page) == ["gallery/td_learning-error.png"]
    assert (docs / "gallery" / "td_learning-error.png").stat().st_size <= MAX_BYTES
