"""Puts the report together."""

import base64
import hashlib
import html
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from netsim.explanation import Explanation, sections
from netsim.explanation.document import Block, Bullets, Heading, Paragraph, Table, element, to_html
from netsim.explanation.protocol import protocol_section
from netsim.explanation.subjects import network_of
from netsim.figures import save_figures
from netsim.model.network import Network
from netsim.plausibility import audit_of
from netsim.reporting.sliders import slider
from netsim.results import Result
from netsim.results.files import file_names, new_file
from netsim.results.private_paths import PrivatePaths, without_folders
from netsim.results.summary import describe

# A longer spec is mostly data, and lies beside the report anyway.
MAX_SPEC_CHARACTERS = 100_000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    result: Result, path: str | Path, network: Network | None = None, figures: Sequence[Path] = ()
) -> Path:
    """Write the report into a new file. The arguments after `path` are as for `report_html`.

    write_report(netsim.run("oja"), "oja.html")
    """
    page = report_html(result, network, figures)
    with new_file(Path(path)) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return Path(path)


def report_html(
    result: Result, network: Network | None = None, figures: Sequence[Path] = ()
) -> str:
    """The whole page. The result is enough, even without its data.

    To save time, give its `network`, and as `figures` the files that `save_figures` wrote.
    """
    paths = PrivatePaths(result.spec)
    network = _shareable(result, network, paths)
    written = dict(_sections(result, Explanation(network), figures, paths))
    links = "".join(f'<a href="#{name.lower()}">{name}</a>' for name in written)
    script, style = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("report.js", "report.css")
    )
    # The browser itself then refuses any other script, and any request.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_POLICY}; script-src 'sha256-{digest}'"
    run = f"Status: {result.status}. Seed {result.seed}, {result.engine} engine."
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<link rel="icon" href="data:,">{element("title", network.title)}',
            f"<style>{style}</style></head><body><nav>{links}</nav><main>",
            f"<header>{to_html([*sections.introduction(network), Paragraph(run)])}</header>",
            _notes(result, paths),
            *(f'<section id="{name.lower()}">{body}</section>' for name, body in written.items()),
            f"</main><script>{script}</script></body></html>\n",
        ]
    )


def _shareable(result: Result, network: Network | None, paths: PrivatePaths) -> Network:
    """The network with no folder in its prose or its comments."""
    if paths.are_in_prose():
        return network_of(
            replace(result, spec=paths.spec()), network.name if network else "network"
        )
    return network or network_of(result)


def _notes(result: Result, paths: PrivatePaths) -> str:
    notes = _joined(_note_blocks(result, paths))
    return notes and f'<aside id="notes">{notes}</aside>'


def _sections(
    result: Result, explanation: Explanation, figures: Sequence[Path], paths: PrivatePaths
) -> Iterator[tuple[str, str]]:
    network, circuit = explanation.network, explanation.circuit
    pictures = "".join(_figures(result, figures))  # First, as a fault in drawing adds a note.
    measures = _joined([Heading(2, "Results"), *_measure_table(result, paths)])
    yield "Results", f'{measures}<div class="figures">{pictures}</div>'
    yield "Circuit", _joined(sections.circuit_section(network, circuit))
    yield "Learning", slider(result, explanation, "learning")
    yield "Trial", slider(result, explanation, "trial")
    yield "Equations", _joined(sections.equations_section(network, circuit))
    yield "Parameters", _joined(sections.parameters_section(network))
    yield "Protocol", _joined(protocol_section(explanation.flow))
    audit = audit_of(network, result)
    yield "Audit", _joined([Heading(2, "Could a brain do this?"), *audit.blocks()])
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    if len(result.spec) > MAX_SPEC_CHARACTERS:
        spec = element("p", "It is too long to show. See spec.yaml in the run's folder.")
    else:
        spec = f"<pre>{html.escape(paths.spec())}</pre>"
    made = _joined([Heading(2, "Spec"), Paragraph(f"Made with {versions}.")])
    yield (
        "Spec",
        f"{made}<details><summary>The spec, with its types written out</summary>{spec}</details>",
    )


def _joined(blocks: Iterable[Block]) -> str:
    return to_html(list(blocks))


def measure_blocks(result: Result) -> Iterator[Block]:
    """The notes, which may cast doubt on the measures, and then those."""
    paths = PrivatePaths(result.spec)
    yield from _note_blocks(result, paths)
    yield from _measure_table(result, paths)


def _note_blocks(result: Result, paths: PrivatePaths) -> Iterator[Block]:
    if result.notes:
        yield Heading(3, "Notes")
        yield Bullets([paths.note(note) for note in result.notes])


def _measure_table(result: Result, paths: PrivatePaths) -> Iterator[Block]:
    rows = [
        [f"{stage}.{name}", describe(array), paths.note(str(array.attrs.get("about", "")))]
        for stage in result
        for name, array in result[stage].measures.items()
    ]
    columns = 3 if any(row[2] for row in rows) else 2
    if rows:
        yield Table(["Measure", "Value", "Meaning"][:columns], [row[:columns] for row in rows])


def _figures(result: Result, saved: Sequence[Path]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        ready = {path.name: path for path in saved or save_figures(result, scratch)}
        for stem, name in zip(file_names(result.figure_data), result.figure_data, strict=True):
            png = ready[f"{stem}.png"].read_bytes()
            # A PNG's width stands at bytes 16 to 19. Shown smaller, it is sharp on fine screens.
            width = round(int.from_bytes(png[16:20]) * 0.56)
            source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            title = html.escape(without_folders(result.figure_data[name].spec.title or name))
            yield f'<img alt="{title}" width="{width}" src="{source}">'
