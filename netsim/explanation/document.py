"""A page as a list of blocks, and its four spellings. The text in a block is never markup."""

import html
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from netsim.explanation import diagrams
from netsim.explanation.circuit import Circuit
from netsim.explanation.formulas import Formula, typeset
from netsim.explanation.notation import Latex, MathML, Notation, clean, escape_latex

WIDTH = 100


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Formulas:
    lines: Sequence[Formula]


@dataclass(frozen=True)
class Diagram:
    circuit: Circuit
    title: str


Block = Heading | Paragraph | Bullets | Table | Formulas | Diagram


def to_text(blocks: Sequence[Block]) -> str:
    pieces = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        opens = isinstance(before, Heading) and not isinstance(block, Heading)
        runs_on = isinstance(block, Formulas | Bullets) and isinstance(before, Paragraph)
        pieces += ["\n" if opens or runs_on else "\n\n", _text(block)]
    return "".join(pieces[1:]) + "\n"


def _text(block: Block) -> str:
    match block:
        case Heading(level, text):
            underline = {1: "=", 2: "-"}.get(level, "") * min(len(clean(text)), WIDTH)
            return f"{clean(text)}\n{underline}".strip()
        case Paragraph(text):
            return _wrapped(text, "  ", "  ")
        case Bullets(items):
            return "\n".join(_wrapped(item, "  - ", "    ") for item in items)
        case Table(header, rows):
            return _text_table([[clean(cell) for cell in row] for row in (header, *rows)])
        case Formulas(lines):
            texts = ["".join(typeset(line, Notation())) for line in lines]
            width = max((len(text) for text in texts if len(text) < 60), default=0)
            noted = zip(texts, lines, strict=True)
            return "\n".join(f"    {text:<{width}}   {line.note}".rstrip() for text, line in noted)
        case Diagram(circuit):
            return textwrap.indent(diagrams.text(circuit), "  ")


def _wrapped(text: str, first: str, later: str) -> str:
    return textwrap.fill(clean(text), WIDTH, initial_indent=first, subsequent_indent=later)


def _text_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def to_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _markdown(block: Block) -> str:
    def safe(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|$#&~]|^[-+]|(?<=^\d)\.(?= )", r"\\\g<0>", clean(text))

    match block:
        case Heading(level, text):
            return f"{'#' * level} {safe(text)}"
        case Paragraph(text):
            return safe(text)
        case Bullets(items):
            return "\n".join(f"- {safe(item)}" for item in items)
        case Table(header, rows):
            cells = [map(safe, header), ["---"] * len(header), *(map(safe, row) for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Formulas(lines):
            return f"$$\n\\begin{{aligned}}\n{_aligned(lines)}\n\\end{{aligned}}\n$$"
        case Diagram(circuit):
            return f"```mermaid\n{diagrams.mermaid(circuit)}\n```"


def _aligned(lines: Sequence[Formula]) -> str:
    rows = (
        " &".join(typeset(line, Latex())) + rf" && \text{{{escape_latex(line.note)}}}"
        for line in lines
    )
    return " \\\\\n".join(rows)


def to_latex(blocks: Sequence[Block]) -> str:
    opening = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{lmodern, amsmath, longtable, tikz}",
        r"\setlength{\parindent}{0pt}\setlength{\parskip}{6pt}\newsavebox{\held}",
        r"% Shrinks what is too large for the page.",
        r"\newcommand{\fit}[1]{\sbox{\held}{#1}%",
        r"  \ifdim\wd\held>\linewidth\sbox{\held}{\resizebox{\linewidth}{!}{\usebox{\held}}}\fi",
        r"  \ifdim\ht\held>.8\textheight\resizebox{!}{.8\textheight}{\usebox{\held}}%",
        r"  \else\usebox{\held}\fi}",
        r"\begin{document}",
    ]
    return "\n".join([*opening, "\n\n".join(map(_latex, blocks)), r"\end{document}", ""])


def _latex(block: Block) -> str:
    def safe(text: str) -> str:
        return escape_latex(clean(text))

    match block:
        case Heading(level, text):
            return rf"\{'sub' * (level - 1)}section*{{{safe(text)}}}"
        case Paragraph(text):
            return safe(text)
        case Bullets(items):
            lines = (rf"\item {safe(item)}" for item in items)
            return "\n".join([r"\begin{itemize}", *lines, r"\end{itemize}"])
        case Table(header, rows):
            first, *rest = (" & ".join(map(safe, row)) + r" \\" for row in (header, *rows))
            opening = rf"\begin{{longtable}}[l]{{{'l' * len(header)}}}"
            return "\n".join([opening, first + r" \hline", *rest, r"\end{longtable}"])
        case Formulas(formulas):
            body = f"$\\begin{{aligned}}\n{_aligned(formulas)}\n\\end{{aligned}}$"
            return rf"\fit{{{body}}}"
        case Diagram(circuit):
            return diagrams.tikz(circuit)


def to_html(blocks: Sequence[Block]) -> str:
    """A fragment, with no script and no style of its own."""
    return "\n".join(map(_html, blocks))


def element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(clean(text))}</{tag}>"


def _html(block: Block) -> str:
    match block:
        case Heading(level, text):
            return element(f"h{level}", text)
        case Paragraph(text):
            return element("p", text)
        case Bullets(items):
            return f"<ul>{''.join(element('li', item) for item in items)}</ul>"
        case Table(header, rows):
            cells = [[element("th", cell) for cell in header]]
            cells += [[element("td", cell) for cell in row] for row in rows]
            return _html_table("plain", cells)
        case Formulas(lines):
            return _html_table("formulas", [_html_formula(line) for line in lines])
        case Diagram(circuit, title):
            return f'<div class="diagram">{diagrams.svg(circuit, title)}</div>'


def _html_formula(formula: Formula) -> list[str]:
    left, right = typeset(formula, MathML())
    # A sign that opens a formula would be spaced as a prefix, but for an empty operand before it.
    right = right.replace("<mrow>", "<mrow><mi></mi>", 1) if formula.left else right
    sides = (f'<td><math displaystyle="true">{side}</math></td>' for side in (left, right))
    return [*sides, element("td", formula.note)]


def _html_table(kind: str, cells: list[list[str]]) -> str:
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    return f'<div class="wide"><table class="{kind}">{rows}</table></div>'
