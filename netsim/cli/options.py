"""The options that several commands share."""

import argparse
import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netsim.errors import Place, SpecError

if TYPE_CHECKING:
    from netsim.model.network import Network

Commands = Any  # argparse keeps the type of its subparsers private.


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise argparse.ArgumentTypeError(f"'{text}' should be NAME=VALUE")
    return name.strip(), value


ASSIGNMENTS: dict[str, Any] = {"action": "append", "default": [], "type": assignment}


def add_network_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "network", metavar="NETWORK", help="a spec file, or a name from `netsim list`"
    )
    add_change_options(parser)


def add_changes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", metavar="NAME=VALUE", help="change a parameter", **ASSIGNMENTS)
    parser.add_argument("--data", metavar="NAME=PATH", help="use your own data", **ASSIGNMENTS)


def add_change_options(parser: argparse.ArgumentParser) -> None:
    add_changes(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="default: the spec's, or 0")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", default="compiled", metavar="E", help="compiled (default) or brian2"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")


def load_network(options: argparse.Namespace) -> "Network":
    from netsim.api import load

    return load(options.network, dict(options.set), dict(options.data))


def new_folder(given: Path | None, name: str) -> Path:
    """Claim a folder for output. One that has anything in it is never used."""
    stem = Path("runs") / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    numbered = (Path(f"{stem}-{number}") if number > 1 else stem for number in range(1, 10_000))
    for folder in [given] if given else numbered:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if not (given and folder.is_dir() and not any(folder.iterdir())):
                continue
        except OSError as error:
            cause = f"cannot make the folder: {error.strerror}"
            raise SpecError(Place(str(folder)), cause, "Choose another with --out.") from None
        return folder
    cause = "this already exists, and netsim never overwrites a run"
    raise SpecError(Place(str(given)), cause, "Choose another --out, or leave it out.")


@contextlib.contextmanager
def output_folder(given: Path | None, name: str) -> Iterator[Path]:
    """The given one, or a new one in runs/ that is removed again if it stays empty."""
    folder = given or new_folder(None, name)
    try:
        yield folder
    finally:
        if not given:
            with contextlib.suppress(OSError):
                folder.rmdir()
