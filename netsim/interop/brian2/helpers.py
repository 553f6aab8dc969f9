"""The plain functions that a script may need, kept as text in helpers.txt."""

import ast
import functools
from pathlib import Path


def names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def defined_in(source: str) -> list[str]:
    """The names that the source's top level binds."""
    nodes = ast.parse(source).body
    targets = (it for node in nodes if isinstance(node, ast.Assign) for it in node.targets)
    assigned = [it.id for it in targets if isinstance(it, ast.Name)]
    return assigned + [it.name for it in nodes if isinstance(it, ast.FunctionDef | ast.ClassDef)]


@functools.cache
def helpers() -> dict[str, str]:
    pieces = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n\n\n")
    return {defined_in(piece)[0]: piece.strip() for piece in pieces}


def helpers_for(names: set[str]) -> dict[str, str]:
    """Those named, and those that they use."""
    wanted = names & helpers().keys()
    while more := {it for name in wanted for it in names_in(helpers()[name])} - names:
        names = names | more
        wanted = names & helpers().keys()
    return {name: source for name, source in helpers().items() if name in wanted}
