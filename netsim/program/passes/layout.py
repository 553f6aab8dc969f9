"""The sizes and wirings that the optimiser plans for, with the synapse sets that it adds."""

import numpy as np

from netsim.model.instance import Instance
from netsim.model.memory import aligned_zeros
from netsim.model.terms import Side, Slot
from netsim.model.wiring import Wiring, in_modules
from netsim.program.lowering import start_slot
from netsim.program.workspace import Workspace

# Groups of so few neurons, in batches of so many samples, vectorise across the samples.
MAX_NARROW, MIN_CROWD = 8, 64


class Layout:
    def __init__(self, instance: Instance, batch: int) -> None:
        self.instance, self.network, self.batch = instance, instance.network, batch
        self.sides = dict(self.network.sides)
        self.folded: dict[str, tuple[str, str]] = {}
        """Each added set, with the two that it stands for, in the signal's order."""
        self.padded: dict[str, str] = {}
        self.transposed: dict[Slot, np.ndarray] = {}
        """The transposed working copies of the sets that the optimiser transposed."""
        self._wirings: dict[str, Wiring] = {}
        self._finite: dict[Slot, bool] = {}

    def wiring(self, name: str) -> Wiring:
        return self._wirings.get(name) or self.instance.wiring(name)

    def size(self, owner: str) -> int:
        return self.wiring(owner).count if owner in self.sides else self.instance.size(owner)

    def length(self, slot: Slot) -> int:
        return 1 if slot.domain == "scalar" else self.size(slot.owner)

    def rows(self, owner: str) -> int:
        """Into how many pieces the work on a group or a synapse set can be divided."""
        return len(self.wiring(owner).starts) - 1 if owner in self.sides else self.size(owner)

    def is_narrow(self, owner: str) -> bool:
        """Whether its kernels have its size written in, and go through whole samples."""
        if owner in self.sides:
            return self.wiring(owner).is_full and all(
                map(self.is_narrow, self.sides[owner].values())
            )
        return self.batch >= MIN_CROWD and self.size(owner) <= MAX_NARROW

    def is_finite(self, slot: Slot) -> bool:
        """Whether a variable holds no infinity at present."""
        if slot not in self._finite:
            values = self.instance.value(slot)
            self._finite[slot] = bool(
                np.isfinite([values.min(initial=0), values.max(initial=0)]).all()
            )
        return self._finite[slot]

    def is_local(self, name: str, side: Side) -> bool:
        """Whether each row of a synapse set touches only the neuron of its own number there."""
        return side == self.wiring(name).outer or self.wiring(name).is_one_to_one

    def modules(self, name: str) -> int:
        """How many equal all-to-all modules a set consists of; 0 if it is anything else."""
        wiring = self.wiring(name)
        if wiring.inner is not None:
            return 0
        count = len(wiring.blocks)
        if any(size % count for size in wiring.sizes.values()):
            return 0
        regular = in_modules(wiring.sizes, wiring.outer, count).blocks
        return count if np.array_equal(wiring.blocks, regular) else 0

    def transpose(self, name: str) -> None:
        self._wirings[name] = in_modules(self.wiring(name).sizes, "pre")
        for slot in self.network.stored:
            if slot.owner == name and slot.domain == "synapse":
                shape, dtype = (1, self.size(name)), self.network.dtype_of(slot)
                for copied in (slot, start_slot(slot)) if slot.per_sample else (slot,):
                    self.transposed[copied] = aligned_zeros(shape, dtype)

    def array(self, workspace: Workspace, slot: Slot) -> np.ndarray:
        transposed = self.transposed.get(slot)
        return workspace.array(slot, self.length(slot)) if transposed is None else transposed

    def as_matrices(self, workspace: Workspace, slot: Slot) -> tuple[np.ndarray, np.ndarray]:
        """A slot's array in the workspace and its transposed copy, both as (target, source)."""
        own = self.instance.wiring(slot.owner).as_matrix(
            workspace.array(slot, self.size(slot.owner))
        )
        return own, self.wiring(slot.owner).as_matrix(self.transposed[slot])

    def add_folded(self, first: str, second: str, sender: str, receiver: str, modules: int) -> str:
        name = f"{sender} through {first} and {second} to {receiver}"
        sides: dict[Side, str] = {"pre": sender, "post": receiver}
        self.sides[name], self.folded[name] = sides, (first, second)
        sizes = {side: self.size(group) for side, group in sides.items()}
        # A row for each sender, so that silent ones can be skipped.
        self._wirings[name] = in_modules(sizes, "pre", modules)
        return name

    def add_padded(self, sparse: str) -> str:
        name, wiring = f"{sparse} padded", self.wiring(sparse)
        self.sides[name], self.padded[name] = self.sides[sparse], sparse
        self._wirings[name] = in_modules(wiring.sizes, wiring.outer)
        return name

    def written_names(self, name: str) -> list[str]:
        """The user's synapse sets that a set stands for."""
        links = self.folded.get(name, [name])
        return list(dict.fromkeys(self.padded.get(link, link) for link in links))
