"""Finds the works, and runs one contestant."""

import importlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Timing, Work

MODULES = (
    *("tied_loop", "batches", "dictionary", "classifier", "hierarchy", "small", "spiking"),
    "awkward",
)


def works() -> dict[str, Work]:
    modules = (importlib.import_module(f"benchmarks.works.{name}") for name in MODULES)
    return {work.name: work for module in modules for work in module.WORKS}


def contest(work: str, contestant: str) -> Timing:
    os.dup2(2, 1)  # Peers print as they compile.
    return works()[work].contestants[contestant]()


def in_a_fresh_process(work: str, contestant: str) -> Timing:
    """So that no library's waiting threads slow another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(contest, work, contestant).result()
