"""A sweep's folder: what it was started with, and each point's outcome as soon as it is known."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from netsim.errors import Place, SpecError
from netsim.results.files import new_file
from netsim.sweeps.plan import Plan
from netsim.sweeps.points import Outcome, Point, digest

FORMAT = 1
_REVISION_KEYS = ("revision", "first_revision")


class SweepFolder:
    def __init__(self, path: Path, plan: Plan, engine: str) -> None:
        self.path, self._plan = path, plan
        # A point's key has the revision, so those of an earlier one run again, beside their files.
        spec = {key: entry for key, entry in plan.base.items() if key not in _REVISION_KEYS}
        identity = {
            "netsim_sweep": FORMAT,
            "spec": digest(spec),
            "data": plan.fingerprint,
            "engine": engine,
        }
        manifest = path / "sweep.json"
        if manifest.is_file():
            self._require_same(manifest, identity)
        elif path.exists() and not (path.is_dir() and not any(path.iterdir())):
            cause = "this already exists, and is not a sweep's folder"
            raise SpecError(Place(str(path)), cause, "Choose another --out.")
        else:
            with new_file(manifest) as scratch:
                scratch.write_text(json.dumps(identity | {"network": plan.base}, indent=1))

    def _require_same(self, manifest: Path, identity: dict[str, Any]) -> None:
        stored = _read_json(manifest)
        if stored.get("netsim_sweep") != FORMAT:
            cause = "this is damaged, or was written by a newer netsim"
            raise SpecError(Place(str(manifest)), cause, "Choose another --out.")
        for key in (key for key, value in identity.items() if stored.get(key) != value):
            cause = f"the {key} has changed since this sweep began"
            way_out = "Choose another --out, or undo the change, which may be a --set or --measure."
            raise SpecError(Place(str(self.path)), cause, way_out)

    def outcome(self, point: Point) -> Outcome | None:
        """None for a point that has yet to run, whose file is damaged, or whose data changed."""
        stored = _read_json(self._file(point))
        if stored.get("checksum") == digest([*self._identity(point), stored.get("outcome")]):
            with contextlib.suppress(TypeError, KeyError):
                return Outcome(**stored["outcome"])
        return None

    def store(self, point: Point, outcome: Outcome) -> None:
        content = asdict(outcome)
        stored = {"settings": dict(point.settings), "seed": point.seed, "outcome": content}
        stored["checksum"] = digest([*self._identity(point), content])
        with replacing(self._file(point)) as scratch:
            scratch.write_text(json.dumps(stored))

    def _identity(self, point: Point) -> list[str]:
        """The grid may choose files that sweep.json does not vouch for."""
        files = self._plan.files.get(point.spec)
        has_own = files and files.fingerprint != self._plan.fingerprint
        return [point.key, files.fingerprint] if files and has_own else [point.key]

    def _file(self, point: Point) -> Path:
        return self.path / "points" / f"{point.key}.json"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """For the files that a sweep can make again."""
    path.unlink(missing_ok=True)
    with new_file(path) as scratch:
        yield scratch


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
