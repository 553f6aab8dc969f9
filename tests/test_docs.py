"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import netsim
from netsim.cli import main
from tests.language.helper import parsed

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [it for it in PAGES if blocks(it, "yaml")], ids=lambda it: it.name)
def test_specs(page):
    """A block with groups and a protocol is a whole spec; any other must at least be YAML."""
    for spec in map(parsed, blocks(page, "yaml")):
        assert isinstance(spec, dict)
        if {"groups", "protocol"} <= spec.keys():
            # The README's is the full-size main job, which `make reproduce` runs.
            network = netsim.load(spec)
            assert (
                page.name == "README.md" or netsim.run(network, progress=False).status == "finished"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{it}.md" for it in ("python", "export", "sweeps", "report", "plausibility")),
    ],
)
def test_python(page, tmp_path, monkeypatch):
    """A page's examples run in order; `result` and runs/first are a small run of the main job."""
    monkeypatch.chdir(tmp_path)
    small = netsim.load("sparse_coding", {"patches": 200, "causes": 9, "patch": 8})
    names = {"netsim": netsim, "result": netsim.run(small, out="runs/first", figures=False)}
    examples = blocks(ROOT / page, "python")
    assert examples
    for example in examples:
        exec(example, names)


def test_the_architecture_shows_what_its_spec_becomes(tmp_path, capsys):
    page = ROOT / "docs/architecture.md"
    (tmp_path / "tiny.yaml").write_text(blocks(page, "yaml")[0])
    assert main(["check", str(tmp_path / "tiny.yaml"), "--program"]) == 0
    printed = capsys.readouterr().out
    assert blocks(page, "text")[1] in printed
    assert blocks(page, "python")[0] in printed
