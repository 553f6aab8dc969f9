"""The text of an array expression, as a syntax tree of limited size."""

import ast
import keyword
import re
import warnings

from netsim.errors import SpecError
from netsim.results.units import SPELLINGS

MAX_LENGTH = 4000
MAX_DEPTH = 60
# No name in a spec ends like this, so these marks cannot clash with one.
UNIT_MARK = "__unit"
_KEYWORD_MARK = "__name"
_NUMBER_AND_WORD = re.compile(
    r"(?<![\w.])((?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)) *([A-Za-z]+)\b"
    r"( *\*\* *-?\d+(?:\.\d+)?(?![\w.]))?"
)
_OPERATOR_WORDS = ("and", "or", "not", "if", "else", "True", "False")
_KEYWORDS = re.compile(rf"\b({'|'.join(k for k in keyword.kwlist if k not in _OPERATOR_WORDS)})\b")


def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise _too_large(f"is longer than {MAX_LENGTH} characters")
    source = _NUMBER_AND_WORD.sub(_with_unit, " ".join(text.split()))
    # Groups may be called `in` or `lambda`.
    source = _KEYWORDS.sub(rf"\1{_KEYWORD_MARK}", source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        cause = f"'{text}' cannot be read: {getattr(error, 'msg', error)}"
        raise SpecError(None, cause, "An example is mean(out.v**2, trial).") from None
    except (RecursionError, MemoryError):
        raise _too_large("is nested too deeply") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise _too_large(f"is nested more than {MAX_DEPTH} deep")
    return tree


def dotted(node: ast.expr) -> tuple[str, ...]:
    """The parts of a name such as `train.out.v`; empty for anything else."""
    if isinstance(node, ast.Name):
        return (node.id.removesuffix(_KEYWORD_MARK),)
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return (*owner, node.attr.removesuffix(_KEYWORD_MARK))
    return ()


def unparse(node: ast.expr) -> str:
    return ast.unparse(node).replace(_KEYWORD_MARK, "").replace(UNIT_MARK, "")


def _with_unit(match: re.Match[str]) -> str:
    """A power after the unit is the unit's alone, as in 4 mV**2."""
    number, word, power = match.groups("")
    return f"({number} * {word}{UNIT_MARK}{power})" if word in SPELLINGS else match[0]


def _too_large(fault: str) -> SpecError:
    return SpecError(None, f"The expression {fault}", "Split it into several measures.")
