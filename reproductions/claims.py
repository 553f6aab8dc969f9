"""What a reproduction is: a function that runs networks with one seed and yields claims."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import netsim

SEEDS = 5
SHARE_OF_SEEDS = 0.8


@dataclass(frozen=True)
class Claim:
    text: str
    reference: str
    """The published or derived value, in words."""
    measured: Any
    low: float = -math.inf
    high: float = math.inf
    judged: Literal["most", "median", "mean", "reported"] = "most"
    """Within the bounds on four seeds in five, or as a median or mean; or only reported."""

    def verdict(self, values: Sequence[float]) -> tuple[bool, str]:
        if self.judged == "reported":
            return True, "reported"
        if self.judged == "most":
            held = sum(self.low <= value <= self.high for value in values)
            return held >= SHARE_OF_SEEDS * len(values), f"{held} of {len(values)}"
        middle = (statistics.median if self.judged == "median" else statistics.mean)(values)
        return self.low <= middle <= self.high, f"{self.judged} {middle:.4g}"


@dataclass(frozen=True)
class Trial:
    seed: int
    folder: Path
    """Holds the data sets that do not come with netsim."""

    def run(
        self, network: Any, data: dict[str, Any] | None = None, **changes: Any
    ) -> netsim.Result:
        return netsim.run(netsim.load(network, changes, data), self.seed, progress=False)


@dataclass(frozen=True)
class Reproduction:
    network: str
    claims: Callable[[Trial], Iterable[Claim]]
    needs: Sequence[str]
    seeds: int


REPRODUCTIONS: list[Reproduction] = []


def reproduces(network: str, needs: Sequence[str] = (), seeds: int = SEEDS) -> Callable[..., Any]:
    """`needs` lists paths within the data folder, without which the function is skipped."""

    def register(claims: Callable[[Trial], Iterable[Claim]]) -> Any:
        REPRODUCTIONS.append(Reproduction(network, claims, needs, seeds))
        return claims

    return register
