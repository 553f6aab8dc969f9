"""The plain functions that a script may need: those in helpers.txt, and some of netsim's own."""

import ast
import functools
import inspect
from pathlib import Path

from netsim.language.equations import functions, propagator, random


def names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def definitions_in(source: str) -> dict[str, str]:
    """The text that binds each name of the source's top level."""
    lines, found = source.splitlines(), {}
    for node in ast.parse(source).body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]):
                first = node.lineno
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                first = node.lineno - len(node.decorator_list)
            case _:
                continue
        found[name] = "\n".join(lines[first - 1 : node.end_lineno])
    return found


@functools.cache
def helpers() -> dict[str, str]:
    own = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    borrowed = [inspect.getsource(module) for module in (propagator, random)]
    return definitions_in("\n".join([own, *borrowed, inspect.getsource(functions._exprel)]))


def helpers_for(names: set[str]) -> list[str]:
    """Those named, and those that they use."""
    wanted = names & helpers().keys()
    while more := {used for name in wanted for used in names_in(helpers()[name])} - names:
        names = names | more
        wanted = names & helpers().keys()
    return [source for name, source in helpers().items() if name in wanted]
