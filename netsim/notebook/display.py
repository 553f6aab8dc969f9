"""Networks and results as HTML for a cell's output, with no script."""

import base64
import html
import json
from dataclasses import replace

from netsim.explanation import Explanation, sections
from netsim.explanation.document import Heading, Paragraph, to_html
from netsim.explanation.protocol import protocol_section
from netsim.figures.figure import encoded, laid_out
from netsim.language.spec.loader import load_spec
from netsim.model.network import Network, build_network
from netsim.model.spec_text import resolved_mapping
from netsim.reporting import measure_blocks
from netsim.results import Result
from netsim.results.private_paths import PrivatePaths, without_folders

DPI = 96
# A notebook is one page, so every rule is kept to netsim's own outputs.
_STYLE = """<style>
.netsim { background: #fff; color: #222; padding: 4px 12px; }
.netsim h1 { font-size: 1.3em; margin: 0.5em 0; }
.netsim h2, .netsim h3 { font-size: 1em; font-weight: bold; margin: 0.8em 0 0.3em; }
.netsim p { max-width: 60em; margin: 0.3em 0; }
.netsim .wide, .netsim .diagram { overflow: auto hidden; padding: 2px 0; }
.netsim .wide table { margin: 0; table-layout: auto; color: inherit; }
.netsim .wide table tr { background: none; }
.netsim .wide table td, .netsim .wide table th { text-align: left; padding: 2px 16px 2px 0; }
.netsim .wide .formulas td { vertical-align: baseline; padding-right: 0; }
.netsim .wide .formulas td:first-child { text-align: right; }
.netsim .wide .formulas td:last-child { padding-left: 32px; color: #5c646c; }
.netsim img { max-width: 100%; margin: 8px 16px 0 0; vertical-align: top; }
.netsim summary { display: list-item; color: #0072b2; cursor: pointer; }
</style>"""


def framed(fragment: str) -> str:
    """The two other classes stop MathJax from reading a user's dollar signs as TeX."""
    return f'<div class="netsim tex2jax_ignore mathjax_ignore">{_STYLE}{fragment}</div>'


def network_html(network: Network) -> str:
    """The diagram and the equations, with the parameters and the protocol folded away."""
    network = _shareable(network)
    explanation = Explanation(network)
    shown = [
        *sections.introduction(network),
        *sections.circuit_section(network, explanation.circuit),
        *sections.equations_section(network, explanation.circuit),
    ]
    folded = to_html([*sections.parameters_section(network), *protocol_section(explanation.flow)])
    return framed(
        f"{to_html(shown)}<details><summary>Parameters and protocol</summary>{folded}</details>"
    )


def _shareable(network: Network) -> Network:
    """The network with no folder in its prose or its comments."""
    paths = PrivatePaths(json.dumps(resolved_mapping(network)))
    if not paths.are_in_prose():
        return network
    loaded = replace(load_spec(paths.with_clear_prose(), {}), name=network.name)
    return build_network(loaded, network.given_data, datasets=network.datasets)


def result_html(result: Result) -> str:
    """The measures, the notes and every figure."""
    pictures = "".join(_image(result, name) for name in result.figure_data)  # May add notes.
    run = f"Status: {result.status}. Seed {result.seed}, {result.engine} engine."
    blocks = [Heading(1, result.title or "Result"), Paragraph(run), *measure_blocks(result)]
    return framed(to_html(blocks) + pictures)


def _image(result: Result, name: str) -> str:
    title = html.escape(without_folders(result.figure_data[name].spec.title or name))
    figure = laid_out(name, result.figure_data[name], result.notes, DPI)
    source = base64.b64encode(encoded(figure, "png")).decode()
    return f'<img alt="{title}" src="data:image/png;base64,{source}">'
