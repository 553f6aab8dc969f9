"""Keeps the units in a script's numbers: `10 * ms`, where the program has only 0.01."""

import math
from dataclasses import replace

from netsim.language.equations import brian
from netsim.language.equations.quantities import Quantity
from netsim.model.network import Network, build_network

_PREFIXED = {
    "second": ("second", "ms", "us"),
    "volt": ("volt", "mV", "uvolt"),
    "amp": ("amp", "mA", "uA", "nA", "pA"),
    "siemens": ("siemens", "msiemens", "uS", "nS"),
    "farad": ("farad", "uF", "nF", "pF"),
    "ohm": ("Mohm", "kohm", "ohm"),
    "hertz": ("Hz",),
}


def with_named_units(network: Network) -> Network:
    """The same network with the common units as parameters, whose names survive arithmetic."""
    declared = network.definitions.declared
    taken = {variable.var.name for variable in network.variables()}
    taken |= {field for dataset in network.datasets.values() for field in dataset.fields}
    for owner in network.parts:
        for key in declared.blocks(owner):
            taken |= {statement.target for statement in declared.statements(owner, *key)}
    common = {name for names in _PREFIXED.values() for name in names} | {"kHz", "cm", "um", "pi"}
    units = {name: Quantity(*brian.built_in_values()[name]) for name in sorted(common - taken)}
    loaded = replace(declared.loaded, parameters={**units, **declared.loaded.parameters})
    rebuilt = build_network(loaded, network.given_data, datasets=network.datasets)
    return replace(rebuilt, loaded=network.loaded)


def quantity(value: float, dim: brian.Dimension) -> str:
    """As a person would write it, unless that changes a bit of it."""
    unit = brian.unit_name(dim)
    for name in _PREFIXED.get(unit, ()) if math.isfinite(value) else ():
        scale = brian.built_in_values()[name][0]
        short = float(f"{value / scale:.12g}")
        is_last = name == _PREFIXED[unit][-1] or not value
        fits = abs(short) >= (0.01 if name == "ms" else 1) or is_last
        if fits and short * scale == value:
            return f"{number(short)} * {name}"
    return number(value) if unit == "1" else f"{number(value)} * {unit}"


def number(value: float) -> str:
    if math.isnan(value):
        return "(inf - inf)"
    return str(int(value)) if abs(value) < 1e9 and value == int(value) else repr(float(value))
