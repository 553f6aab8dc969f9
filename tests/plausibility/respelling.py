"""Rewrites a network's spec so that it says the same thing in other words."""

import itertools
import re

from netsim.language.equations.brian import unit_name
from netsim.model.declarations import stage_specs
from netsim.model.spec_text import resolved_mapping

NAME = r"(?<![\w.])[A-Za-z]\w*"


def _bare(network):
    """Without measures, figures and recordings, which would have to be rewritten too."""
    spec = resolved_mapping(network)
    spec.pop("figures", None)
    stages = []
    for keys, _ in stage_specs(network.loaded):
        entry = spec["protocol"][keys[1]]
        stages.append(entry["stages"][keys[-1]] if len(keys) > 2 else entry)
        for key in ("measures", "record"):
            stages[-1].pop(key, None)
    return spec, stages, {**spec["groups"], **spec.get("synapses", {})}


def _equations(network, owner):
    declared = network.definitions.declared
    own = [it for it in declared.variables[owner].values() if it.var not in declared.bookkeeping]
    sums = [it for lines in declared.sums.values() for it in lines if it.synapses == owner]
    return [it.equation for it in (*own, *sums)]


def _line(equation, name, text):
    left = f"d{name}/dt" if equation.kind == "differential" else name
    flags = f" ({', '.join(equation.flags)})" if equation.flags else ""
    return f"{left}{f' = {text}' if text else ''} : {equation.unit}{flags}"


def _set_handler(body, key, lines):
    if lines:
        (body["events"] if len(key) > 1 else body)[key[-1]] = "\n".join(lines)


def renamed(network):
    """Every variable and event gets a name with no meaning, in another alphabetical order."""
    spec, stages, bodies = _bare(network)
    declared = network.definitions.declared
    old = {it.var.name for it in network.variables() if it.var not in declared.bookkeeping}
    new = {name: f"q{number}z" for number, name in enumerate(sorted(old, reverse=True))}
    fields = {field for it in network.datasets.values() for field in it.fields}

    def code(owner, text, keep=()):
        def word(found):
            name, is_call = found[0], found.string[found.end() :].startswith("(")
            variable = not is_call and name not in keep and declared.resolve(owner, name)
            if not variable or variable[0].name not in new:
                return name
            return new[variable[0].name] + name.removeprefix(variable[0].name)

        return re.sub(NAME, word, text) if isinstance(text, str) else text

    def dotted(name):
        owner, dot, own = name.rpartition(".")
        return owner + dot + new.get(own, own)

    for owner, body in bodies.items():
        lines = _equations(network, owner)
        summed = {it.name: it.name.rpartition("_") for it in lines if "summed" in it.flags}
        names = {name: f"{new[stem]}_{side}" for name, (stem, _, side) in summed.items()} | new
        body["equations"] = [_line(it, names[it.name], code(owner, it.text)) for it in lines]
        body["initial"] = {new[k]: code(owner, it) for k, it in body.get("initial", {}).items()}
        for key in declared.blocks(owner):
            statements = declared.statements(owner, *key)
            texts = [code(owner, f"{it.target} {it.operator} {it.text}") for it in statements]
            _set_handler(body, key, texts)
        body["events"] = {f"on{k[::-1]}": it for k, it in body.get("events", {}).items()}
        for holder in (body, body.get("connect")):
            for key in {"threshold", "refractory", "where", "p"} & set(holder or ()):
                if isinstance(holder, dict):
                    holder[key] = code(owner, holder[key])
    for step in (it for stage in stages for it in (stage, *stage.get("trial", ()))):
        if "present" in step:
            pairs = step["present"].items()
            step["present"] = {dotted(k): code(k.split(".")[0], it, fields) for k, it in pairs}
        for key, change in (("release", dotted), ("emit", lambda it: f"on{it[::-1]}")):
            if key in step:
                step[key] = list(
                    map(change, [step[key]] if isinstance(step[key], str) else step[key])
                )
        if isinstance(within := step.get("settle", {}).get("within"), dict):
            step["settle"]["within"] = {dotted(key): it for key, it in within.items()}
    return spec


def with_subexpressions(network):
    """Every right-hand side that can moves into a subexpression of its own."""
    spec, _, bodies = _bare(network)
    declared, numbers = network.definitions.declared, itertools.count()
    for owner, body in bodies.items():
        lines = []

        def moved(text, unit, temporaries=(), lines=lines):
            words = set(re.findall(NAME, text))
            if (
                not text
                or words & {"rand", "randn", "poisson", "xi", *temporaries}
                or "xi_" in text
            ):
                return text
            lines.append(f"{(name := f'moved{next(numbers)}')} = {text} : {unit}")
            return name

        for it in _equations(network, owner):
            unit = f"({it.unit}) / second" if it.kind == "differential" else it.unit
            lines.append(_line(it, it.name, moved(it.text, unit)))
        for key in declared.blocks(owner):
            statements, texts = declared.statements(owner, *key), []
            temporaries = [it.target for it in statements if not declared.resolve(owner, it.target)]
            for it in statements:
                text = it.text
                if found := declared.resolve(owner, it.target):
                    unit = "1" if it.operator in ("*=", "/=") else unit_name(declared[found[0]].dim)
                    text = moved(text, unit, temporaries)
                texts.append(f"{it.target} {it.operator} {text}")
            _set_handler(body, key, texts)
        body["equations"] = lines
    return spec
