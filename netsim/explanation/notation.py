"""Three ways to write the pieces of a formula: plain text, LaTeX and MathML."""

import html
import re
import unicodedata

_GREEK = {
    name: unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}")
    for name in (
        *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "kappa", "lambda"),
        *("mu", "nu", "xi", "pi", "rho", "sigma", "tau", "phi", "chi", "psi", "omega"),
    )
}
MINUS, TIMES, DOT = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}", "\N{MIDDLE DOT}"
_LATEX_SIGNS = {
    MINUS: "-",
    TIMES: r"\times",
    DOT: r"\cdot",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "←": r"\leftarrow",
    "→": r"\to",
    "∞": r"\infty",
    "Σ": r"\textstyle\sum",
    "µ": r"\mu",
    "ᵀ": r"^\top",
    "+=": r"\mathrel{+}=",
    f"{MINUS}=": r"\mathrel{-}=",
    **{letter: f"\\{name}" for name, letter in _GREEK.items()},
}
_LATEX_FENCES = {"⌊⌋": [r"\lfloor", r"\rfloor"], "⌈⌉": [r"\lceil", r"\rceil"]}
_LATEX_TEXT = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "-": "-{}",
    "…": r"\dots{}",
    **{sign: f"${spelling}$" for sign, spelling in _LATEX_SIGNS.items() if len(sign) == 1},
}


def clean(text: str) -> str:
    """On one line, and with no escape sequence for a terminal to obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX_TEXT))


def pieces(name: str) -> tuple[str, list[str]]:
    """`tau_m_post` is the letter tau with the subscripts m and post, and `w1` is w with 1."""
    stem, *rest = filter(None, name.split("_"))
    if (numbered := re.fullmatch(r"(\D+)(\d+)", stem)) and _is_letter(numbered[1]):
        stem, rest = numbered[1], [numbered[2], *rest]
    if _is_letter(stem):
        return _GREEK.get(stem, stem), rest
    sided = rest[-1:] in (["pre"], ["post"])
    return (name.rpartition("_")[0], rest[-1:]) if sided else (name, [])


def _is_letter(word: str) -> bool:
    return len(word) == 1 or word in _GREEK


class Notation:
    """Plain text, which the others amend."""

    stacks = False
    """Whether fractions and powers group their parts without brackets."""

    def name(self, name: str) -> str:
        stem, underscore, rest = name.partition("_")
        return _GREEK.get(stem, stem) + underscore + rest

    def word(self, word: str) -> str:
        return word

    def number(self, digits: str) -> str:
        return digits

    def sign(self, sign: str) -> str:
        """Between two operands."""
        return f"{sign} " if sign == "," else f" {sign} "

    def prefix(self, sign: str) -> str:
        return sign + " " * (sign != MINUS)

    def space(self) -> str:
        return " "

    def row(self, *parts: str) -> str:
        return "".join(parts)

    def fenced(self, inner: str, fences: str = "()") -> str:
        return fences[0] + inner + fences[1]

    def fraction(self, above: str, below: str) -> str:
        return f"{above} / {below}"

    def derivative(self, name: str) -> str:
        return f"d{name}/dt"

    def power(self, base: str, exponent: str) -> str:
        return base + {"2": "²", "3": "³"}.get(exponent, f"^{exponent}")

    def root(self, inner: str) -> str:
        return f"√({inner})"

    def cases(self, condition: str, yes: str, no: str) -> str:
        return f"({yes} if {condition}, else {no})"


class Latex(Notation):
    stacks = True

    def name(self, name: str) -> str:
        stem, subscripts = pieces(name)
        letter = _LATEX_SIGNS.get(stem, stem)
        letter = letter if len(stem) == 1 else rf"\mathit{{{escape_latex(stem)}}}"
        return f"{{{letter}}}_{{{self.word(','.join(subscripts))}}}" if subscripts else f"{letter} "

    def word(self, word: str) -> str:
        return rf"\mathrm{{{escape_latex(word)}}}"

    def number(self, digits: str) -> str:
        return f"{_LATEX_SIGNS.get(digits, digits)} "

    def sign(self, sign: str) -> str:
        return rf"\;{self.word(sign)}\;" if sign.isalpha() else f" {_LATEX_SIGNS.get(sign, sign)} "

    def prefix(self, sign: str) -> str:
        return f"{_LATEX_SIGNS[sign]} " if sign in _LATEX_SIGNS else self.word(sign) + r"\;"

    def space(self) -> str:
        return r"\,"

    def fenced(self, inner: str, fences: str = "()") -> str:
        left, right = _LATEX_FENCES.get(fences, list(fences))
        return rf"\left{left} {inner}\right{right} "

    def fraction(self, above: str, below: str) -> str:
        return rf"\frac{{{above}}}{{{below}}}"

    def derivative(self, name: str) -> str:
        name = self.space() * (r"\mathit" in name) + name
        return self.fraction(rf"\mathrm{{d}}{name}", r"\mathrm{d}t")

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def root(self, inner: str) -> str:
        return rf"\sqrt{{{inner}}}"

    def cases(self, condition: str, yes: str, no: str) -> str:
        rows = rf"{yes} & \text{{if }} {condition} \\ {no} & \text{{otherwise}}"
        return rf"\begin{{cases}} {rows} \end{{cases}}"


class MathML(Notation):
    """Each piece is one element, so that any can be the part of another."""

    stacks = True

    def name(self, name: str) -> str:
        stem, subscripts = pieces(name)
        letter = f'<mi class="name">{stem}</mi>' if len(stem) > 1 else f"<mi>{stem}</mi>"
        return f"<msub>{letter}{self.word(','.join(subscripts))}</msub>" if subscripts else letter

    def word(self, word: str) -> str:
        return f"<mtext>{html.escape(word)}</mtext>"

    def number(self, digits: str) -> str:
        return f"<mn>{digits}</mn>"

    def sign(self, sign: str) -> str:
        wide = ' lspace="0.28em" rspace="0.28em"' * (len(sign) > 1)
        return f'<mo stretchy="false"{wide}>{html.escape(sign)}</mo>'

    def prefix(self, sign: str) -> str:
        if sign == "Σ":
            return "<mo>\N{N-ARY SUMMATION}</mo>"
        return f"<mo>{sign}</mo>" + self.space() * (sign != MINUS)

    def space(self) -> str:
        return '<mspace width="0.22em"></mspace>'

    def row(self, *parts: str) -> str:
        return f"<mrow>{''.join(parts)}</mrow>"

    def fenced(self, inner: str, fences: str = "()") -> str:
        tall = "true" if "<mfrac>" in inner or "<mtable" in inner else "false"
        left, right = (f'<mo stretchy="{tall}" lspace="0" rspace="0">{end}</mo>' for end in fences)
        return self.row(left, inner, right)

    def fraction(self, above: str, below: str) -> str:
        return f"<mfrac>{above}{below}</mfrac>"

    def derivative(self, name: str) -> str:
        name = self.space() * ('class="name"' in name) + name
        return self.fraction(self.row(self.word("d"), name), self.row(self.word("d"), "<mi>t</mi>"))

    def power(self, base: str, exponent: str) -> str:
        return f"<msup>{base}{exponent}</msup>"

    def root(self, inner: str) -> str:
        return f"<msqrt>{inner}</msqrt>"

    def cases(self, condition: str, yes: str, no: str) -> str:
        rows = ((yes, self.word("if") + self.space() + condition), (no, self.word("otherwise")))
        cells = "".join(f"<mtr><mtd>{value}</mtd><mtd>{when}</mtd></mtr>" for value, when in rows)
        return self.row("<mo>{</mo>", f"<mtable>{cells}</mtable>")
