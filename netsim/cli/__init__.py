"""The command line. Each command's module has `add_to(commands)`, and imports heavy things late."""

import argparse
import atexit
import contextlib
import gc
import importlib
import io
import os
import sys
import threading
from collections.abc import Sequence

from netsim.errors import NetsimError, SpecError

COMMANDS = (
    "run",
    "check",
    "catalogue",
    "new",
    "explain",
    "audit",
    "resume",
    "apply",
    "sweep",
    "export",
    "schema",
)
INTERRUPTED = 130
IMPORT_SECONDS = 2


def collect_rarely() -> None:
    """The libraries' objects live to the end; looking through them takes a sixth of a short run."""
    gc.set_threshold(50_000)
    gc.disable()
    after_imports = threading.Timer(IMPORT_SECONDS, gc.enable)
    after_imports.daemon = True
    after_imports.start()


def as_program() -> int:
    """`main`, in a process that is netsim's own."""
    collect_rarely()
    # Pydantic would look through every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    status = None

    @atexit.register  # As the first to be registered, it runs after the libraries' own.
    def leave() -> None:
        """Taking the libraries' modules apart would only delay the prompt."""
        if status is not None:
            with contextlib.suppress(OSError):  # The usual exit reports it.
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    status = main(owns_process=True)
    return status


def main(arguments: Sequence[str] | None = None, owns_process: bool = False) -> int:
    parser = argparse.ArgumentParser(
        prog="netsim",
        description="Simulate a neural network from one short spec file, and see what it learned.",
        epilog="Start with: netsim run sparse_coding",
    )
    parser.set_defaults(owns_process=owns_process)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        importlib.import_module(f"netsim.cli.{command}").add_to(commands)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A title may outrun the terminal's code.
    options = parser.parse_args(arguments)
    try:
        options.action(options)
    except NetsimError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, SpecError) else 1
    except (OSError, MemoryError) as error:
        print(f"netsim had to stop: {error or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 0
