"""Small data sets inside scikit-image and scikit-learn, read without importing either."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from netsim.data.entry import Entry
from netsim.data.readers.pictures import read_pictures
from netsim.data.source import Array, Source
from netsim.language.spec.data import DataSpec

BUNDLED_PICTURES = ("photos", "digits", "faces", "portraits")
_PHOTOS = (
    *("camera.png", "grass.png", "gravel.png", "chelsea.png"),
    *("astronaut.png", "coffee.png", "rocket.jpg"),
)
# The releases known to hold the files; pyproject.toml has the same bounds.
_RELEASES = {"skimage": "scikit-image>=0.25,<0.27", "sklearn": "scikit-learn>=1.6,<1.10"}
_TABLES = {
    "iris": ("iris.csv", "sepal_length sepal_width petal_length petal_width species"),
    "wine": (
        "wine_data.csv",
        "alcohol malic_acid ash alcalinity magnesium phenols flavanoids nonflavanoid_phenols "
        "proanthocyanins colour_intensity hue od280_od315 proline cultivar",
    ),
}


def read_bundled(name: str, spec: DataSpec, entry: Entry) -> Source:
    origin = f"the bundled {name}"
    if name == "photos":
        photos = [_installed("skimage", f"data/{photo}", entry) for photo in _PHOTOS]
        return read_pictures(dict.fromkeys(photos, ()), spec, entry)
    if name in ("faces", "portraits"):
        pixels = np.load(_installed("skimage", "data/lfw_subset.npy", entry))
        is_face = (np.arange(len(pixels)) < 100).astype(np.uint8)
        if name == "portraits":
            return Source(origin, {"pixels": Array(pixels[is_face == 1])})
        return Source(origin, {"pixels": Array(pixels), "label": Array(is_face)})
    if name == "digits":
        path = _installed("sklearn", "datasets/data/digits.csv.gz", entry)
        rows = np.loadtxt(path, np.uint8, delimiter=",")
        pixels = rows[:, :-1].reshape(-1, 8, 8)
        return Source(origin, {"pixels": Array(pixels), "label": Array(rows[:, -1])})
    file, columns = _TABLES[name]
    first, *lines = _installed("sklearn", f"datasets/data/{file}", entry).read_text().splitlines()
    *features, codes = np.loadtxt(lines, delimiter=",").T
    classes = np.array(first.split(",")[2:])[codes.astype(int)]
    arrays = dict(zip(columns.split(), map(Array, [*features, classes]), strict=True))
    return Source(origin, arrays, is_table=True)


def _installed(package: str, file: str, entry: Entry) -> Path:
    found = find_spec(package)
    if found and found.origin and (path := Path(found.origin).parent / file).is_file():
        return path
    raise entry.error(
        f"this data is the file {file} of {package}, which is not installed or lacks it",
        f"Run pip install '{_RELEASES[package]}', or give your own data with --data.",
    )
