"""Writes out `$name`, `$(expression)` and `each`, so that depth can be a parameter."""

import itertools
import re
from collections.abc import Iterator, Mapping

from netsim.errors import SpecError
from netsim.language.equations import brian
from netsim.language.equations.quantities import Parameters, Quantity, read_count
from netsim.language.equations.syntax import NAME, check_name
from netsim.language.spec.document import MAX_ENTRIES, NOTHING, Entry
from netsim.language.spec.reuse import merged

MAX_COPIES = 10_000
_HOLE = re.compile(rf"\$(?:({NAME})|\(([^()$]*)\))")
_ANY_INTEGER = -(2**53)


class Templates:
    def __init__(self, parameters: Parameters, choices: Mapping[str, str]) -> None:
        self.parameters, self.choices = parameters, choices
        self.used: set[str] = set()
        self.chosen: set[str] = set()
        """The choices that some text stands for."""
        self.entries = 0

    def fill(self, entry: Entry, counters: Parameters) -> Entry:
        self.entries += bool(counters) * (1 + len(str(entry.value)) // 20 if _is_text(entry) else 1)
        if self.entries > MAX_ENTRIES:
            raise SpecError(entry.place, f"`each` makes over {MAX_ENTRIES:,} entries")
        if isinstance(entry.value, list):
            return Entry([self.fill(item, counters) for item in entry.value], entry.place)
        if isinstance(entry.value, dict):
            return Entry(self._table(entry.value, counters), entry.place)
        return (
            Entry(self._text(entry.value, counters, entry), entry.place)
            if _is_text(entry)
            else entry
        )

    def _table(self, table: dict[str, Entry], counters: Parameters) -> dict[str, Entry]:
        """An entry written by name amends the copy of that name which `each` made."""
        made: dict[str, Entry] = {}
        written: dict[str, Entry] = {}
        for key, entry in table.items():
            if key in ("title", "about"):
                written[key] = entry
            elif isinstance(entry.value, dict) and _has_counters(entry.value):
                body = dict(entry.value)
                for values in self._counts(body.pop("each"), counters):
                    name = self._text(key, values, entry)
                    if name in made:
                        cause = f"`each` makes '{name}' twice"
                        raise SpecError(entry.place, cause, "Put every counter in the name.")
                    made[name] = self.fill(Entry(body, entry.place), values)
                    written.setdefault(name, NOTHING)
            else:
                name = self._text(key, counters, entry)
                written[name] = merged(written.get(name, NOTHING), self.fill(entry, counters))
        return {
            name: made[name]
            if entry is NOTHING and name in made
            else merged(made.get(name, NOTHING), entry)
            for name, entry in written.items()
        }

    def _counts(self, each: Entry, counters: Parameters) -> Iterator[Parameters]:
        ranges, copies = {}, 1
        for name, entry in each.table("each").items():
            check_name(name, entry.place)
            if len(entry.items()) != 2:
                raise SpecError(entry.place, "`each` needs two ends", "Write {k: [first, last]}.")
            first, last = (
                self._count(end.scalar("an end"), counters, end) for end in entry.items()
            )
            ranges[name] = range(first, last + 1)
            copies *= max(len(ranges[name]), 1)
        if copies > MAX_COPIES:
            raise SpecError(each.place, f"`each` may make {MAX_COPIES:,} copies at most")
        for values in itertools.product(*ranges.values()):
            numbers = (Quantity(value, brian.dimensionless()) for value in values)
            yield {**counters, **dict(zip(ranges, numbers, strict=True))}

    def _count(self, raw: float | str, counters: Parameters, entry: Entry) -> int:
        self.used |= set(re.findall(NAME, str(raw)))
        return read_count(raw, {**self.parameters, **counters}, entry.place, least=_ANY_INTEGER)

    def _text(self, text: str, counters: Parameters, entry: Entry) -> str:
        def replace(hole: re.Match[str]) -> str:
            word = hole[1] or hole[2]
            if word in self.choices:
                self.chosen.add(word)
                return self.choices[word]
            if hole[1] and word not in self.parameters and word not in counters:
                return hole[0]
            count = self._count(word, counters, entry)
            return str(count) if count >= 0 else f"({count})"

        return _HOLE.sub(replace, text)


def _has_counters(table: dict[str, Entry]) -> bool:
    """Not so a table that only has something called "each" in it."""
    counters = table.get("each", NOTHING).value
    return isinstance(counters, dict) and all(
        isinstance(entry.value, list) for entry in counters.values()
    )


def _is_text(entry: Entry) -> bool:
    return isinstance(entry.value, str)
