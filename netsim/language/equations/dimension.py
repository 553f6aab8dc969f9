"""A physical dimension, as powers of the SI base units."""

from collections.abc import Iterable
from typing import Any, ClassVar

BASE_UNITS = ("m", "kg", "s", "A", "K", "mol", "cd")


class Dimension:
    """Equal dimensions are one object, so `is` compares them.

    >>> second = Dimension.of(s=1)
    >>> (second**-1 * second).is_dimensionless
    True
    """

    powers: tuple[float, ...]
    is_dimensionless: bool
    _made: ClassVar[dict[tuple[float, ...], "Dimension"]] = {}

    def __new__(cls, powers: Iterable[float]) -> "Dimension":
        powers = tuple(powers)
        if powers in cls._made:
            return cls._made[powers]
        made = super().__new__(cls)
        made.powers = tuple(int(power) if power % 1 == 0 else float(power) for power in powers)
        made.is_dimensionless = not any(powers)
        return cls._made.setdefault(powers, made)

    @classmethod
    def of(cls, **powers: float) -> "Dimension":
        return cls(powers.get(unit, 0) for unit in BASE_UNITS)

    @classmethod
    def from_brian(cls, dim: Any) -> "Dimension":
        return cls(float(dim.get_dimension(unit)) for unit in BASE_UNITS)

    def __mul__(self, other: "Dimension") -> "Dimension":
        return Dimension(a + b for a, b in zip(self.powers, other.powers, strict=True))

    def __truediv__(self, other: "Dimension") -> "Dimension":
        return self * other**-1

    def __pow__(self, exponent: float) -> "Dimension":
        return Dimension(power * exponent for power in self.powers)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is the same object."""
        return Dimension, (self.powers,)

    def __repr__(self) -> str:
        named = zip(BASE_UNITS, self.powers, strict=True)
        return f"Dimension.of({', '.join(f'{unit}={power}' for unit, power in named if power)})"


DIMENSIONLESS = Dimension.of()
SECONDS = Dimension.of(s=1)
