"""Splits blocks of equations and statements into their parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.syntax import MAX_LENGTH, NAME, shorten

FLAGS = (
    *("learned", "transient", "summed", "max", "constant", "shared", "constant over dt"),
    *("unless refractory", "event-driven", "clock-driven"),
)
Kind = Literal["differential", "subexpression", "stored"]

_HEAD = re.compile(rf"(?:d(?P<rate_of>{NAME}) ?/ ?dt|(?P<name>{NAME})) ?(?:=(?!=)(?P<text>.*))?")
_FLAGS = re.compile(r"(?P<unit>.*[^*/ ]) ?\((?P<flags>[A-Za-z ,-]*)\)")
_STATEMENT = re.compile(rf"({NAME}) ?((?:[-+*/%]|\*\*|//)?=)(?!=)(.*)")


@dataclass(frozen=True)
class Equation:
    name: str
    kind: Kind
    text: str
    unit: str
    flags: frozenset[str]
    place: Place


@dataclass(frozen=True)
class Statement:
    target: str
    operator: str
    text: str
    place: Place


def _lines(block: str, place: Place) -> Iterator[tuple[str, Place]]:
    for number, line in enumerate(block.splitlines()):
        if code := " ".join(line.partition("#")[0].rstrip().removesuffix("\\").split()):
            yield code, place.below(number)


def split_equations(block: str, place: Place) -> Iterator[Equation]:
    """As in Brian2, an equation may run over several lines and ends with its unit."""
    text, start = "", place
    for line, here in _lines(block, place):
        if text and (re.search(r"(?<![<>=!])=(?!=)", line) or len(text) > MAX_LENGTH):
            break
        text, start = (f"{text} {line}", start) if text else (line, here)
        if ":" in text:
            yield _equation(text, start)
            text = ""
    if text:
        raise SpecError(
            start, f"'{shorten(text)}' has no unit", "End it with ': 1', ': volt' or the like."
        )


def _equation(line: str, place: Place) -> Equation:
    left, _, right = (part.strip() for part in line.partition(":"))
    head = _HEAD.fullmatch(left)
    if not head or (head["rate_of"] and not head["text"]):
        raise SpecError(
            place,
            f"cannot read the equation '{shorten(line)}'",
            "Write 'dx/dt = ... : unit', 'x = ... : unit' or 'x : unit'.",
        )
    flagged = _FLAGS.fullmatch(right) if len(right) < 200 else None
    flags = [flag.strip() for flag in flagged["flags"].split(",")] if flagged else []
    for flag in flags:
        if flag == "linked":
            way_out = "Sum the value into it through a `one_to_one` synapse set."
            raise SpecError(place, "netsim has no linked variables", way_out)
        if flag not in FLAGS:
            raise SpecError(place, f"there is no flag '{flag}'", suggest(flag, FLAGS))
    kind: Kind = "stored" if head["text"] is None else "subexpression"
    return Equation(
        name=head["rate_of"] or head["name"],
        kind="differential" if head["rate_of"] else kind,
        text=(head["text"] or "").strip(),
        unit=flagged["unit"] if flagged else right,
        flags=frozenset(flags),
        place=place,
    )


def split_statements(block: str, place: Place) -> Iterator[Statement]:
    for line, here in _lines(block, place):
        for part in filter(None, map(str.strip, line.split(";"))):
            if not (found := _STATEMENT.fullmatch(part)):
                raise SpecError(
                    here,
                    f"cannot read the statement '{shorten(part)}'",
                    "Write one 'name = expression' a line; +=, -=, *= and /= work too.",
                )
            target, operator, text = found[1], found[2], found[3].strip()
            if operator in ("%=", "**=", "//="):
                operator, text = "=", f"{target} {operator[:-1]} ({text})"
            yield Statement(target, operator, text, here)
