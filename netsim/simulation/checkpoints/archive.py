"""The checkpoint file: a NumPy archive of a runner's arrays, with a manifest in JSON."""

import contextlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from netsim.errors import Place, SpecError
from netsim.model.instance import Instance
from netsim.program import counters
from netsim.program.lowering import start_slot
from netsim.program.ops import Program, Repeat
from netsim.simulation.checkpoints.folder import reporting_write_faults
from netsim.simulation.origin import preparation_arrays
from netsim.simulation.position import Position
from netsim.simulation.recordings import SPIKE_COLUMNS, STATE
from netsim.simulation.runner import Runner
from netsim.simulation.tapes import FileTape

FORMAT = 1
MANIFEST = "manifest.json"
_DELAY = "the delay of"
_START_AGAIN = "Use a copy of the run folder, or start again with `netsim run` on its spec.yaml."


class Setup(BaseModel):
    """What stays the same through a run."""

    name: str
    seed: NonNegativeInt
    structure_seed: NonNegativeInt
    engine: str
    threads: int
    figures: bool
    versions: dict[str, str]
    notes: list[str]
    prepared: list[str]
    """The data sets whose preparation comes from an earlier run."""
    spec_hash: str
    fingerprints: dict[str, str]


class Progress(BaseModel):
    position: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]
    blocks: list[int]
    """The steps of each block of a trial that is under way."""
    unsettled: dict[str, int]
    tapes: dict[str, tuple[list[tuple[int, int]], int]]
    """The stretches that each holds, and their checksum."""
    tape_dtypes: dict[str, str] = {}
    """Where one is not listed, a tape has its stored variable's type, or else the network's."""


class Manifest(BaseModel):
    format: int = FORMAT
    setup: Setup
    progress: Progress | None
    """None if the spec and the seed alone give the state."""


def fingerprints(instance: Instance) -> dict[str, str]:
    """Of all that a spec may take from other files, each under the name that a refusal gives."""
    network = instance.network
    found = {f"the data '{name}'": data.fingerprint() for name, data in network.datasets.items()}
    for name in network.synapses:
        wiring = instance.wiring(name)
        ends = wiring.firsts if wiring.inner is None else wiring.inner
        found[f"the wiring of '{name}'"] = _crc(wiring.starts, ends)
        found[f"{_DELAY} '{name}'"] = _crc(np.asarray(instance.delay(name), np.int32))
    for part in network.parts.values():
        for slot, given in part.initial.items():
            if isinstance(given, np.ndarray):
                found[f"the initial value of '{slot}'"] = _crc(given)
    return found


def changed_input(instance: Instance, before: Mapping[str, str]) -> str | None:
    """The first whose fingerprint differs. A checkpoint need not have those of the delays."""
    for what, fingerprint in fingerprints(instance).items():
        if before.get(what) != fingerprint and (what in before or not what.startswith(_DELAY)):
            return what
    return None


def _crc(*arrays: Any) -> str:
    return "".join(f"{zlib.crc32(np.ascontiguousarray(array).data):08x}" for array in arrays)


def write_checkpoint(path: Path, setup: Setup, runner: Runner, with_state: bool = True) -> None:
    """The file is replaced in one step, once all that it relies on is safely on the disk."""
    arrays = preparation_arrays(runner.origin.preparations)
    if with_state:
        arrays |= runner.state.named_arrays() | _recorded_arrays(runner)
        if runner.position.is_in_trial:
            arrays |= runner.executor().workspace.named_arrays()
        for tape in _tapes(runner).values():
            tape.sync()
    manifest = Manifest(setup=setup, progress=_progress(runner) if with_state else None)
    scratch = path.with_suffix(".partial")
    scratch.unlink(missing_ok=True)
    try:
        with scratch.open("xb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(MANIFEST, json.dumps(manifest.model_dump()))
                for name, values in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, values, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _progress(runner: Runner) -> Progress:
    return Progress(
        position=astuple(runner.position),
        blocks=_blocks(runner.program) if runner.position.is_in_trial else [],
        unsettled=runner.recordings.unsettled,
        tapes={name: (tape.stretches(), tape.checksum) for name, tape in _tapes(runner).items()},
        tape_dtypes={name: tape.dtype.name for name, tape in _tapes(runner).items()},
    )


def _blocks(program: Program) -> list[int]:
    return [block.steps if isinstance(block, Repeat) else 0 for block in program.trial]


def _tapes(runner: Runner) -> dict[str, FileTape]:
    tapes = runner.recordings.tapes.items()
    return {"/".join(key): tape for key, tape in tapes if isinstance(tape, FileTape)}


def _recorded_arrays(runner: Runner) -> dict[str, np.ndarray]:
    recordings = runner.recordings
    arrays = {"first_steps": np.fromiter(recordings.first_steps.values(), np.int64)}
    arrays |= {f"snapshots/{name}": values for name, values in _watched_arrays(runner).items()}
    for key, pieces in recordings.waiting.items():
        arrays |= {"/".join(("waiting", *key)): np.concatenate(pieces)} if pieces else {}
    return arrays


def _watched_arrays(runner: Runner) -> dict[str, np.ndarray]:
    return runner.snapshots.arrays | {"sizes": runner.runaways.sizes}


@contextlib.contextmanager
def opened_checkpoint(path: Path) -> Iterator["Checkpoint"]:
    with contextlib.ExitStack() as closing:
        with _refusing_damage(path):
            checkpoint = Checkpoint(path, closing.enter_context(zipfile.ZipFile(path)))
        yield checkpoint


@contextlib.contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    faults = (zipfile.BadZipFile, EOFError, OSError, LookupError, ValueError, TypeError)
    try:
        yield
    except (*faults, RuntimeError) as error:
        cause = f"this checkpoint is damaged ({str(error).partition(chr(10))[0]:.200})"
        raise SpecError(Place(str(path)), cause, _START_AGAIN) from None


class Checkpoint:
    """An opened checkpoint file. The archive's own checksums cover all that is read from it."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path, self._archive = path, archive
        self._members = set(archive.namelist())
        # Nothing then unpacks to more than the file's own size.
        for member in archive.infolist():
            _require(member.compress_type == zipfile.ZIP_STORED, "compressed")
        plain = json.loads(archive.read(MANIFEST))
        if plain["format"] != FORMAT:
            cause = f"this has format {plain['format']!r:.20}, and this netsim reads {FORMAT}"
            raise SpecError(Place(str(path)), cause, "Use the netsim that wrote it.")
        self.manifest = Manifest.model_validate(plain)
        self.preparations = {
            name: self._below(f"data/{name}/") for name in self.manifest.setup.prepared
        }

    def _read(self, name: str) -> np.ndarray:
        with self._archive.open(f"{name}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            _require(not member.read(1), f"'{name}' is too long")
        return values

    def _below(self, prefix: str) -> dict[str, np.ndarray]:
        names = (name.removesuffix(".npy") for name in self._archive.namelist())
        below = (name for name in names if name.startswith(prefix))
        return {name.removeprefix(prefix): self._read(name) for name in below}

    def restore(self, runner: Runner) -> None:
        """Bring a new runner to where the checkpoint was made."""
        if (progress := self.manifest.progress) is None:
            return
        with _refusing_damage(self.path):
            lacking = self._lacking_bookkeeping(runner)
            self._fill(runner.state.named_arrays(), lacking)
            runner.position = Position(*progress.position)
            self._check_position(runner, progress)
            self._restore_recordings(runner, progress)
            self._restore_tapes(runner, progress)
        if runner.position.block:
            executor = runner.executor()
            if runner.position.is_in_trial:
                with _refusing_damage(self.path):
                    self._fill(executor.workspace.named_arrays(), lacking)
            runner.take_up(runner.visits[runner.position.visit], executor)

    def _lacking_bookkeeping(self, runner: Runner) -> dict[str, np.ndarray]:
        """The initial values of netsim's own variables that the checkpoint's writer had not."""
        network, initial = runner.network, dict[str, np.ndarray]()
        for slot, variable in network.stored.items():
            is_own = variable.var in network.definitions.declared.bookkeeping
            if is_own and f"values/{slot}.npy" not in self._members:
                names = (f"values/{slot}", f"values/{start_slot(slot)}", f"batch/values/{slot}")
                initial |= dict.fromkeys(names, runner.state.values[slot])
        return initial

    def _fill(self, arrays: Mapping[str, np.ndarray], lacking: Mapping[str, np.ndarray]) -> None:
        for name, target in arrays.items():
            if name in lacking:
                target[...] = lacking[name]
                continue
            values = self._read(name)
            if target.shape == (*values.shape[:-1], 1):
                # A (shared) variable may have been stored for each element, or for none.
                values = values[..., :1] if values.size else target
            fits = values.shape == target.shape
            fits &= values.dtype == target.dtype or _widens(values.dtype, target.dtype)
            if fits and "spikes/" in name:
                # Kernels trust these as counts and indices.
                neurons = values.shape[-1] - 1
                fits = values.min() >= 0 and values[..., 0].max() <= neurons > values[..., 1:].max()
            _require(fits, f"'{name}' does not fit the network")
            target[...] = values

    @staticmethod
    def _check_position(runner: Runner, progress: Progress) -> None:
        position, count = runner.position, runner.state.counters
        fits = position.visit + bool(position.block) <= len(runner.visits)
        fits &= bool(np.delete(count, counters.KEY).min() >= 0)
        if fits and position.block:
            stage, blocks = runner.stage, _blocks(runner.program)
            sizes = count[[counters.BATCH_SIZE, counters.EPOCH, counters.TRIALS]].tolist()
            fits = sizes == [stage.batch, stage.epoch or stage.trials, stage.trials]
            fits = fits and count[counters.BATCH] < stage.batches
            if fits and position.is_in_trial:
                begun = count.copy()
                counters.begin_batch(begun, reset=False)
                begun[counters.TRIAL_STEP] = sum(blocks[: position.block - 1]) + position.steps
                fits = blocks == progress.blocks and np.array_equal(begun, count)
                fits = fits and position.steps < max(blocks[position.block - 1], 1)
        _require(fits, "its place in the protocol does not exist")

    def _restore_recordings(self, runner: Runner, progress: Progress) -> None:
        recordings, position = runner.recordings, runner.position
        begun = runner.visits[: position.visit + bool(position.block)]
        recordings.first_steps = dict(zip(begun, map(int, self._read("first_steps")), strict=True))
        recordings.unsettled.update(progress.unsettled)
        for name, rows in self._below("waiting/").items():
            stage, kind, group = name.split("/")
            recordings.waiting[stage, kind, group].append(rows.reshape(-1, len(SPIKE_COLUMNS)))
        saved = self._below("snapshots/")
        for name, target in _watched_arrays(runner).items():
            # They only illustrate the report, and another netsim may have picked other moments.
            if (values := saved.get(name, target)).shape == target.shape:
                target[...] = values

    def _restore_tapes(self, runner: Runner, progress: Progress) -> None:
        for name, tape in _tapes(runner).items():
            _, kind, variable = name.split("/")
            if kind == STATE and name not in progress.tapes:
                continue  # Measures that need a visit from before the checkpoint will say so.
            saved = progress.tape_dtypes.get(name) or self._dtype_of(variable, runner)
            if _widens(np.dtype(saved), tape.dtype):
                with reporting_write_faults(self.path.parent.parent):
                    is_sound = tape.take_up_single(*progress.tapes[name])
            else:
                if tape.widened_path.exists():
                    tape.path = tape.widened_path
                is_sound = tape.take_up(*progress.tapes[name])
            if not is_sound:
                cause = f"the recording '{name}' is damaged or missing"
                raise SpecError(Place(str(tape.path)), cause, _START_AGAIN)

    def _dtype_of(self, variable: str, runner: Runner) -> np.dtype:
        """That of a variable's recordings, when the checkpoint was written."""
        if runner.network.dtype == np.float32 and f"values/{variable}.npy" in self._members:
            return self._read(f"values/{variable}").dtype
        return runner.network.dtype


def _widens(saved: np.dtype, needed: np.dtype) -> bool:
    return saved == np.float32 and needed == np.float64


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
