"""Writes docs/gallery.md, with what each shipped network is and the figures that it draws."""

import argparse
import io
import tempfile
from pathlib import Path

from PIL import Image

import netsim
from netsim.catalogue import shipped
from netsim.errors import Place
from netsim.language.spec.loader import load_spec
from netsim.language.spec.schema import Spec
from netsim.results.files import file_names

DOCS = Path(__file__).parent.parent / "docs"
MAX_BYTES = 60_000
# Widths in pixels with sizes of palette, best first.
REDUCTIONS = [(900, 64), (900, 24), (720, 24), (600, 16), (480, 16), (360, 16), (280, 8)]
HEADING = """# Gallery

Every shipped network, with the figures that it draws by default.
`python -m reproductions.gallery` writes this page.
"""


def small_png(path: Path) -> bytes:
    with Image.open(path) as original:
        picture = original.convert("RGB")
    for width, colours in REDUCTIONS:
        smaller, saved = picture.copy(), io.BytesIO()
        smaller.thumbnail((width, 4 * width // 3), Image.Resampling.LANCZOS)
        # Unlike the default method, this keeps the colour of a thin line on a white page.
        palette = smaller.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1)
        palette.save(saved, "PNG", optimize=True)
        if saved.tell() <= MAX_BYTES:
            break
    return saved.getvalue()


def copy_figures(name: str, run: Path, pictures: Path) -> None:
    """Replaces the network's pictures by those of its run, which is made if need be."""
    if not (run / "results.nc").exists():
        netsim.run(name, out=run)
    if not (figures := list((run / "figures").glob("*.png"))):
        raise netsim.SpecError(Place(str(run)), "this run has no figures", "Move it away.")
    for stale in pictures.glob(f"{name}-*.png"):
        stale.unlink()
    for figure in figures:
        (pictures / f"{name}-{figure.name}").write_bytes(small_png(figure))


def _prose(text: str) -> str:
    """Plain text on one line, with Markdown's marks escaped."""
    return "".join(f"\\{char}" if char in "\\*<>[]|$" else char for char in " ".join(text.split()))


def section(name: str, spec: Spec, pictures: Path) -> str:
    parts = [f"## {name}", f"**{_prose(spec.title)}**", _prose(spec.about)]
    parts += [f"Source: {_prose(spec.source)}"] if spec.source else []
    parts.append(f"```sh\nnetsim run {name}\n```")
    for stem, (key, figure) in zip(file_names(spec.figures), spec.figures.items(), strict=True):
        if (picture := pictures / f"{name}-{stem}.png").exists():
            parts.append(f"![{_prose(figure.title or key)}]({pictures.name}/{picture.name})")
    return "\n\n".join(parts) + "\n"


def write_gallery(names: list[str], runs: Path, docs: Path) -> None:
    """Renews the pictures of `names`. The page has every network, with the pictures at hand."""
    (pictures := docs / "gallery").mkdir(parents=True, exist_ok=True)
    for name in names:
        copy_figures(name, runs / name, pictures)
    specs = {name: load_spec(path, {}).spec for name, path in shipped().items()}
    rows = (f"| [`{name}`](#{name}) | {_prose(spec.title)} |\n" for name, spec in specs.items())
    index = "| Network | What it is |\n|---|---|\n" + "".join(rows)
    sections = (section(name, spec, pictures) for name, spec in specs.items())
    (docs / "gallery.md").write_text("\n".join([HEADING, index, *sections]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m reproductions.gallery", description=__doc__)
    parser.add_argument(
        "networks", nargs="*", metavar="NETWORK", help="whose figures to renew; default: all"
    )
    parser.add_argument(
        "--runs", type=Path, metavar="DIR", help="keep runs in DIR/NETWORK, and reuse those there"
    )
    parser.add_argument("--docs", type=Path, default=DOCS, metavar="DIR", help="default: docs/")
    options = parser.parse_args()
    if unknown := set(options.networks) - set(shipped()):
        parser.error(f"no shipped network is called {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            names = options.networks or list(shipped())
            write_gallery(names, options.runs or Path(scratch), options.docs)
        except netsim.NetsimError as error:
            parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
