"""A place in one data set's spec, with what is needed to read its amounts and report on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations.formulas import evaluate_formula
from netsim.language.equations.quantities import Quantity, read_count, read_number
from netsim.language.spec.base import Amount, Keys, Places

MAX_BYTES = 4 << 30


@dataclass(frozen=True)
class Entry:
    keys: Keys
    parameters: Mapping[str, Quantity]
    places: Places
    notes: list[str] = field(default_factory=list)

    def at(self, *keys: str | int) -> "Entry":
        return replace(self, keys=self.keys + keys)

    @property
    def place(self) -> Place:
        return self.places(*self.keys)

    def error(self, cause: str, way_out: str = "") -> SpecError:
        return SpecError(self.place, cause, way_out)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def number(self, raw: Amount) -> float:
        return read_number(raw, self.parameters, self.place)

    def positive(self, raw: Amount) -> float:
        if (number := self.number(raw)) <= 0:
            raise self.error(f"this must be above 0, but is {number:g}")
        return number

    def count(self, raw: Amount) -> int:
        return read_count(raw, self.parameters, self.place)

    def shape(self, raw: Amount | list[Amount]) -> tuple[int, ...]:
        return tuple(map(self.count, raw if isinstance(raw, list) else [raw])) or (1,)

    def rows_and_cols(self, raw: Amount | list[Amount]) -> tuple[int, int]:
        shape = self.shape(raw)
        if len(shape) > 2:
            raise self.error(f"this has {len(shape)} sides", "Give one side, or [rows, cols].")
        return shape[0], shape[-1]

    def evaluate(
        self,
        formula: Amount,
        arrays: Mapping[str, np.ndarray],
        rng: np.random.Generator,
        shape: tuple[int, ...],
    ) -> np.ndarray:
        with np.errstate(all="ignore"):
            values = evaluate_formula(formula, arrays, self.parameters, self.place, rng, shape)
        if not np.isfinite(values).all():
            raise self.error("the formula is infinite or not a number in places")
        return values

    def check_bytes(self, size: float, what: str, way_out: str = "Use a part of it.") -> None:
        if size > MAX_BYTES:
            raise self.error(
                f"{what} would take {size / 2**30:.1f} GiB; the limit is {MAX_BYTES >> 30} GiB",
                way_out,
            )


def listed(names: Iterable[object], most: int = 8) -> str:
    quoted = [f"'{str(name)[:60]}'" for name in names]
    return ", ".join(quoted[:most]) + (", ..." if len(quoted) > most else "")
