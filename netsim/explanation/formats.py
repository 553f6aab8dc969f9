"""A network's explanation, in any of its formats."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from netsim.errors import Place, SpecError, suggest
from netsim.explanation import diagrams, document, sections
from netsim.explanation.circuit import circuit_of
from netsim.explanation.protocol import protocol_section
from netsim.explanation.subjects import Subject, opened
from netsim.model.dependencies import Flow
from netsim.model.network import Network
from netsim.results.files import new_file

# Each format by the ending of its files.
FORMATS = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".svg": "svg",
    ".graphml": "graphml",
    ".dot": "dot",
    ".gv": "dot",
}


class Explanation:
    """Print it for the terminal, or ask for another format with `to` or `save`."""

    def __init__(self, network: Network) -> None:
        self.network, self.flow = network, Flow(network)
        self.circuit = circuit_of(self.flow)

    @cached_property
    def blocks(self) -> list[document.Block]:
        network = self.network
        return [
            *sections.introduction(network),
            *sections.circuit_section(network, self.circuit),
            *sections.equations_section(network, self.circuit),
            *sections.parameters_section(network),
            *protocol_section(self.flow),
        ]

    def to(self, format: str) -> str:
        """`text`, `markdown` and `latex` hold it all; `svg`, `graphml` and `dot` the circuit."""
        writers: dict[str, Callable[[], str]] = {
            "text": lambda: document.to_text(self.blocks),
            "markdown": lambda: document.to_markdown(self.blocks),
            "latex": lambda: document.to_latex(self.blocks),
            "svg": lambda: diagrams.svg(self.circuit.bundled(), self.network.title),
            "graphml": lambda: diagrams.graphml(self.circuit),
            "dot": lambda: diagrams.dot(self.circuit),
        }
        if format.lower() not in writers:
            cause = f"there is no format '{format}'"
            raise SpecError(Place("--format"), cause, suggest(format, writers))
        return writers[format.lower()]()

    def save(self, path: str | Path, format: str | None = None) -> Path:
        """Write a new file, by default in the format that its ending names."""
        path = Path(path)
        if not (format := format or FORMATS.get(path.suffix.lower())):
            way_out = f"End it with one of {', '.join(FORMATS)}, or give the format."
            raise SpecError(Place(str(path)), "the file's ending names no format", way_out)
        text = self.to(format)
        with new_file(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
        return path

    def __str__(self) -> str:
        return self.to("text")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return document.to_html(self.blocks)


def explain(subject: Subject) -> Explanation:
    """Explain a network, a spec, a shipped network's name, a result or a run's folder.

    >>> "Equations" in explain("oja").to("markdown")
    True
    """
    with opened(subject) as (network, _):
        return Explanation(network)
