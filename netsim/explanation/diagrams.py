"""Draws the circuit: as SVG, TikZ and text, and for other programs as Mermaid, DOT and GraphML.

The names of groups and synapse sets hold only letters, digits and underscores.
"""

import html
import io
from collections.abc import Iterator
from dataclasses import asdict

from netsim.explanation.circuit import Arrow, Circuit
from netsim.explanation.layout import LABEL_HEIGHT, Box, Route, details, label_width, lay_out
from netsim.explanation.notation import clean, escape_latex

# Okabe and Ito's colours; the dashes tell the directions apart without them.
COLOURS = {"feedforward": "#0072B2", "feedback": "#C04F00", "recurrent": "#007F5D"}
_MONO = "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\""
_LEGEND_WIDTH, _LEGEND_ROW = 130, 22


def _kind(arrow: Arrow) -> str:
    return f"{arrow.direction}, {'plastic' if arrow.plastic else 'fixed'}"


def svg(circuit: Circuit, title: str) -> str:
    layout = lay_out(circuit)
    legend = list(_svg_legend(circuit, layout.width + 24))
    width = layout.width + (_LEGEND_WIDTH + 90) * bool(legend)
    height = max(layout.height, _LEGEND_ROW * (len(legend) + 1))
    heads = (
        f'<marker id="head-{name}" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="11" '
        f'markerHeight="11" markerUnits="userSpaceOnUse" orient="auto">'
        f'<path d="M0 0.5L10 5L0 9.5z" fill="{colour}"/></marker>'
        for name, colour in COLOURS.items()
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}" '
        f'height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}" '
        'font-family="Helvetica,Arial,sans-serif" text-anchor="middle">',
        f"<title>{html.escape(clean(title))}</title><defs>{''.join(heads)}</defs>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *map(_svg_box, layout.boxes),
        *(_svg_line(route.arrow, _path(route)) for route in layout.routes),
        *map(_svg_label, layout.routes),
    ]
    return "\n".join([*parts, *legend, "</svg>\n"])


def _svg_legend(circuit: Circuit, left: float) -> Iterator[str]:
    """A row for each kind of arrow that the circuit has."""
    style = 'font-size="12" fill="#555" text-anchor="start"'
    kinds = {_kind(arrow): arrow for arrow in circuit.arrows}.values()
    y = _LEGEND_ROW
    for arrow in sorted(kinds, key=lambda one: (list(COLOURS).index(one.direction), -one.plastic)):
        line = _svg_line(arrow, f"M{left:.0f} {y}h36")
        yield f'{line}\n<text x="{left + 46:.0f}" y="{y + 4}" {style}>{_kind(arrow)}</text>'
        y += _LEGEND_ROW
    if any(arrow.transposed for arrow in circuit.arrows):
        yield f'<text x="{left:.0f}" y="{y + 4}" {style}>ᵀ the same weights, backwards</text>'


def _path(route: Route) -> str:
    start, *rest = (f"{x:.1f} {y:.1f}" for x, y in route.points)
    return f"M{start}C{' '.join(rest)}"


def _svg_line(arrow: Arrow, path: str) -> str:
    dashes = ' stroke-dasharray="6 3"' * (arrow.direction == "feedback")
    return (
        f'<path d="{path}" fill="none" stroke="{COLOURS[arrow.direction]}" '
        f'stroke-width="{2.8 if arrow.plastic else 1.1}"{dashes} '
        f'marker-end="url(#head-{arrow.direction})"/>'
    )


def _svg_label(route: Route) -> str:
    arrow, (x, y) = route.arrow, route.label
    colour, width = COLOURS[arrow.direction], label_width(arrow)
    fill, ink = (colour, "#fff") if arrow.plastic else ("#fff", colour)
    raised = '<tspan dy="-4" font-size="9">T</tspan>' * arrow.transposed
    return (
        f'<rect x="{x - width / 2:.1f}" y="{y - LABEL_HEIGHT / 2:.1f}" width="{width:.1f}" '
        f'height="{LABEL_HEIGHT}" rx="9" fill="{fill}" stroke="{colour}"/>'
        f'<text x="{x:.1f}" y="{y + 4:.1f}" font-size="12" fill="{ink}" {_MONO}>'
        f"{arrow.synapses}{raised}</text>"
    )


def _svg_box(box: Box) -> str:
    spot = box.spot
    first = spot.y + 4 - 7 * len(box.details)
    lines = (
        f'<text x="{spot.x:.1f}" y="{first + 1 + 14 * n:.1f}" font-size="11" fill="#555">'
        f"{html.escape(clean(line))}</text>"
        for n, line in enumerate(box.details, start=1)
    )
    return (
        f'<rect x="{spot.x - spot.width / 2:.1f}" y="{spot.y - spot.height / 2:.1f}" '
        f'width="{spot.width:.1f}" height="{spot.height:.1f}" rx="7" '
        f'fill="{"#FFF6DC" if box.is_input else "#F3F5F7"}" stroke="#777"/>'
        f'<text x="{spot.x:.1f}" y="{first:.1f}" font-size="14" font-weight="bold" fill="#222" '
        f"{_MONO}>{box.name}</text>{''.join(lines)}"
    )


def tikz(circuit: Circuit) -> str:
    layout = lay_out(circuit)
    lines = [rf"\definecolor{{{name}}}{{HTML}}{{{colour[1:]}}}" for name, colour in COLOURS.items()]
    lines += [
        r"\begin{center}\fit{%",
        r"\begin{tikzpicture}[x=0.8pt, y=-0.8pt, >=stealth, font=\footnotesize]",
    ]
    for box in layout.boxes:
        spot, fill = box.spot, "yellow!15" if box.is_input else "black!4"
        name = rf"\textbf{{{escape_latex(box.name)}}}"
        text = r"\\".join([name, *map(escape_latex, box.details)])
        lines.append(
            rf"\node[draw, rounded corners, fill={fill}, align=center, inner sep=1pt, "
            f"minimum width={0.8 * spot.width:.1f}pt, minimum height={0.8 * spot.height:.1f}pt] "
            f"at ({spot.x:.1f},{spot.y:.1f}) {{{text}}};"
        )
    for route in layout.routes:
        arrow, (start, *rest) = route.arrow, (f"({x:.1f},{y:.1f})" for x, y in route.points)
        curves = " ".join(
            ".. controls {} and {} .. {}".format(*rest[n : n + 3]) for n in range(0, len(rest), 3)
        )
        style = ", very thick" * arrow.plastic + ", dashed" * (arrow.direction == "feedback")
        lines.append(rf"\draw[->, {arrow.direction}{style}] {start} {curves};")
    for route in layout.routes:
        arrow, (x, y) = route.arrow, route.label
        fill, ink = (arrow.direction, "white") if arrow.plastic else ("white", arrow.direction)
        lines.append(
            rf"\node[draw={arrow.direction}, fill={fill}, text={ink}, rounded corners, "
            f"inner sep=2pt] at ({x:.1f},{y:.1f}) {{{escape_latex(arrow.label)}}};"
        )
    return "\n".join([*lines, r"\end{tikzpicture}}\end{center}"])


def text(circuit: Circuit) -> str:
    """The highest level first. Under each group stand the arrows that join it to those below."""
    lines, levels = [], circuit.levels

    def upper_end(arrow: Arrow) -> str:
        return max(arrow.sender, arrow.receiver, key=levels.__getitem__)

    width = max((len(arrow.label) for arrow in circuit.arrows), default=0)
    for name in sorted(circuit.groups, key=lambda name: -levels[name]):
        lines.append(f"[ {name} ]  {'; '.join(details(circuit, name))}")
        own = [arrow for arrow in circuit.arrows if upper_end(arrow) == name]
        for arrow in sorted(own, key=lambda arrow: arrow.direction, reverse=True):
            sign, other = {
                "recurrent": ("↻", "onto itself"),
                "feedforward": ("↑", f"from {arrow.sender}"),
                "feedback": ("↓", f"to {arrow.receiver}"),
            }[arrow.direction]
            lines.append(f"    {sign} {arrow.label:<{width}}  {other} ({_kind(arrow)})")
    return "\n".join(lines)


def mermaid(circuit: Circuit) -> str:
    # A group may be called `end`, which Mermaid reserves.
    ids = {name: f"g{number}" for number, name in enumerate(circuit.groups)}
    lines = ["flowchart BT"]
    lines += [f'  {ids[name]}["{name}<br>{details(circuit, name)[0]}"]' for name in ids]
    for arrow in circuit.arrows:
        line = "-.->" if arrow.direction == "feedback" else "==>" if arrow.plastic else "-->"
        label = arrow.label + ", plastic" * arrow.plastic
        lines.append(f'  {ids[arrow.sender]} {line}|"{label}"| {ids[arrow.receiver]}')
    return "\n".join(lines)


def dot(circuit: Circuit) -> str:
    lines = ["digraph network {", "  rankdir=BT;", "  node [shape=box, style=rounded];"]
    for name in circuit.groups:
        lines.append(f'  "{name}" [label="{name}\\n{details(circuit, name)[0]}"];')
    for arrow in circuit.arrows:
        style = ", style=dashed, constraint=false" * (arrow.direction == "feedback")
        lines.append(
            f'  "{arrow.sender}" -> "{arrow.receiver}" [label="{arrow.label}", '
            f'color="{COLOURS[arrow.direction]}", penwidth={3 if arrow.plastic else 1}{style}];'
        )
    return "\n".join([*lines, "}\n"])


def graphml(circuit: Circuit) -> str:
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for name, group in circuit.groups.items():
        shape, level = " ".join(map(str, group.shape)), circuit.levels[name]
        graph.add_node(name, size=group.size, shape=shape, spikes=group.spikes, level=level)
    for number, arrow in enumerate(circuit.arrows):
        facts = asdict(arrow)
        graph.add_edge(facts.pop("sender"), facts.pop("receiver"), key=f"e{number}", **facts)
    nx.write_graphml(graph, written := io.BytesIO(), named_key_ids=True)
    return written.getvalue().decode()
