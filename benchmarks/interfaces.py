"""Times reading data beside the usual library's call, and the calls that a user waits for."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.io import wavfile

import netsim
from benchmarks.harness import SPECS, best_of, show


def read_with_netsim(path: Path, field: str) -> np.ndarray:
    spec = {"data": {"given": {"file": str(path)}}, "groups": {"unused": {"size": 1}}}
    dataset = netsim.load(spec | {"protocol": {"unused": {}}}).datasets["given"]
    return dataset.draw(0).take("", field, np.arange(dataset.parts[""]), np.float32)


def read_pictures(folder: Path) -> list[np.ndarray]:
    return [np.asarray(Image.open(it).convert("L"), np.float32) for it in folder.iterdir()]


def files(folder: Path):
    """A title, the path, its field and the plain way to read it."""
    rng = np.random.default_rng(0)
    tables = {
        "A CSV table of 200,000 x 30 measurements": rng.normal(size=(200_000, 30)).round(6),
        "A CSV table of 10,000 x 784 pixels": rng.integers(0, 256, (10_000, 784)),
    }
    for number, (title, values) in enumerate(tables.items()):
        pd.DataFrame(values).add_prefix("x").to_csv(path := folder / f"{number}.csv", index=False)
        yield title, path, "inputs", pd.read_csv
    sheet = pd.DataFrame(rng.normal(size=(10_000, 20))).add_prefix("x")
    sheet.to_excel(path := folder / "sheet.xlsx", index=False)
    yield "An Excel sheet of 10,000 x 20", path, "inputs", pd.read_excel
    np.save(path := folder / "array.npy", rng.random((100_000, 784), np.float32))
    yield "A NumPy array of 314 MB", path, "inputs", np.load
    wavfile.write(path := folder / "sound.wav", 44_100, rng.integers(-999, 999, 44_100 * 300, "i2"))
    yield (
        "Five minutes of sound",
        path,
        "inputs",
        lambda it: wavfile.read(it)[1] / np.float32(2**15),
    )
    for count, shape, suffix in ((5000, (64, 64), "png"), (20, (3000, 4000, 3), "jpg")):
        (path := folder / suffix).mkdir()
        picture = Image.fromarray(rng.integers(0, 256, (32, 32, *shape[2:]), np.uint8))
        picture = picture.resize(shape[1::-1])
        for number in range(count):
            picture.save(path / f"{number}.{suffix}")
        title = f"{count:,} {suffix.upper()} pictures of {shape[0]:,} x {shape[1]:,}"
        yield title, path, "pixels", read_pictures


def calls(folder: Path):
    """A title, the job, and into how many calls its time divides."""
    for size in (10, 1000):
        simulation = netsim.Simulation(netsim.load(SPECS / "recurrent.yaml", {"n": size}))

        def closed_loop(simulation=simulation):
            for _ in range(500):
                simulation["cells.u"] = simulation["cells.x"][::-1] + 1
                simulation.step()

        yield f"`Simulation`: read, write and step {size:,} neurons", closed_loop, 500
    for name in ("oja", "cuba", "rao_ballard"):
        network = netsim.load(name)
        result = netsim.run(network, progress=False)
        yield f"`netsim.run` of `{name}`", lambda it=name: netsim.run(it, progress=False), 1
        yield "Showing its network in a notebook", network._repr_html_, 1
        yield "Showing its result in a notebook", result._repr_html_, 1
    traced = {"protocol": {"go": {"record": {"trace": ["cells.x"]}}}}
    spec = {"extends": str(SPECS / "recurrent.yaml"), "parameters": {"steps": 50_000}} | traced
    result = netsim.run(spec, progress=False)
    yield "Saving 400 MB of traces", lambda: result.save(tempfile.mkdtemp(dir=folder)), 1
    saved = result.save(folder / "traced")
    yield "Opening them", lambda: netsim.open_result(saved).close(), 1
    yield "Reading them whole", lambda: netsim.open_result(saved)["go"].trace["cells.x"].values, 1
    yield "Showing them in a notebook", result._repr_html_, 1


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print("| Reading | netsim | pandas, NumPy, SciPy or Pillow |\n|---|---|---|")
        for title, path, field, plain in files(Path(name)):
            ours = best_of(lambda: read_with_netsim(path, field), 2)[0]  # noqa: B023
            theirs = best_of(lambda: plain(path), 2)[0]  # noqa: B023
            print(f"| {title} | {show(ours)} | {show(theirs)} |", flush=True)
        print("\n| From Python | Time |\n|---|---|")
        for title, job, count in calls(Path(name)):
            print(f"| {title} | {show(best_of(job, 2)[0] / count)} |", flush=True)


if __name__ == "__main__":
    main()
