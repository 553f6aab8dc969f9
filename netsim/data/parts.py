"""Divides samples into train, validation and test."""

from dataclasses import dataclass

import numpy as np

from netsim.data.entry import Entry
from netsim.data.source import PARTS
from netsim.language.spec.base import Amount
from netsim.language.spec.data import DataSpec

# An endless part's rows are its sample numbers, with the part's own number in the high bits.
STREAM_BITS = 40
STREAMS = ("", *PARTS)


@dataclass(frozen=True)
class Division:
    """The sizes of the parts, which no seed changes."""

    given: dict[str, np.ndarray]
    """The source's own parts; "" alone if it has none."""
    held_out: dict[str, int]
    """What is taken out of the source's first part."""
    limits: dict[str, int]
    in_order: bool

    def groups(self, rng: np.random.Generator, limited: bool) -> dict[str, np.ndarray]:
        """The source's samples in each part, in the source's order."""
        limits = self.limits if limited else {}
        if not (self.held_out or limits) and "" in self.given:
            return dict(self.given)
        groups = {
            part: rows if self.in_order else rng.permutation(rows)
            for part, rows in self.given.items()
        }
        if self.held_out:
            rest = groups.pop("") if "" in groups else groups["train"]
            for part, count in self.held_out.items():
                rest, groups[part] = rest[:-count], rest[-count:]
            groups["train"] = rest
        groups = {p: np.sort(groups[p][: limits.get(p)]) for p in STREAMS if p in groups}
        return {"": np.sort(np.concatenate(list(groups.values())))} | groups

    def sizes(self, endless: bool) -> dict[str, int | None]:
        groups = self.groups(np.random.default_rng(0), limited=not endless)
        return {p: self.limits.get(p) if endless else len(rows) for p, rows in groups.items()}


def divide(count: int, part_of: np.ndarray | None, spec: DataSpec, entry: Entry) -> Division:
    given = {"": np.arange(count)}
    if part_of is not None:
        given = {PARTS[k]: np.flatnonzero(part_of == k) for k in np.unique(part_of)}
    available = len(given.get("", given.get("train", ())))
    held_out = {}
    for part in ("test", "validation") if spec.split else ():
        size = _size(getattr(spec.split, part), available, entry.at("split", part))
        if size and part in given:
            entry.note(f"The data has its own {part} part, of {len(given[part])} samples.")
        elif size:
            held_out[part] = size
    if sum(held_out.values()) >= available:
        raise entry.at("split").error(
            f"holding out {sum(held_out.values())} of {available} leaves nothing to train on",
            "Hold out less, or give more samples or pictures.",
        )
    if spec.in_order and spec.split is None and spec.limit is None:
        entry.note("'in_order' applies only to 'split' and 'limit'; a stage has 'shuffle'.")
    names = [*given, *held_out, *(["train"] if held_out else [])]
    return Division(given, held_out, _limits(spec, names, entry.at("limit")), spec.in_order)


def _size(raw: Amount, available: int, entry: Entry) -> int:
    share = entry.number(raw)
    if share < 0 or (share >= 1 and share % 1):
        raise entry.error(f"{share:g} is neither a share below 1 nor a number of samples")
    return max(1, round(share * available)) if 0 < share < 1 else int(share)


def _limits(spec: DataSpec, parts: list[str], entry: Entry) -> dict[str, int]:
    if spec.limit is None:
        return {}
    if not isinstance(spec.limit, dict):
        return dict.fromkeys(STREAMS, entry.count(spec.limit))
    for part in spec.limit:
        if part not in parts:
            raise entry.at(part).error(f"there is no part '{part}'", "Make one with 'split'.")
    return {part: entry.at(part).count(raw) for part, raw in spec.limit.items()}
