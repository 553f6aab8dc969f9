"""Numbered random networks, each with what the oracle expects of it."""

import itertools
from typing import NamedTuple

from .draws import Draw
from .rate_networks import rate_network
from .special_networks import extreme_network, predictive_network, slow_network
from .spiking_networks import spiking_network
from .tolerances import Unjudgeable, expectations

# Cases take their families in this order, round and round.
FAMILIES = [rate_network, spiking_network, extreme_network, predictive_network, slow_network]
FAMILIES += [rate_network, spiking_network, extreme_network, predictive_network, rate_network] * 3


class Case(NamedTuple):
    spec: dict
    expected: dict
    redrawn: list  # why each earlier draw could not be judged


def family_of(number):
    return FAMILIES[number % len(FAMILIES)]


def draw_case(number):
    family = family_of(number)
    redrawn = []
    for attempt in itertools.count():
        spec = family(Draw(f"{number}/{attempt}"))
        try:
            return Case(spec, expectations(spec, needs_double=family is slow_network), redrawn)
        except Unjudgeable as reason:
            redrawn.append(str(reason))
            assert attempt < 20, f"{family.__name__} draws nothing that can be judged: {redrawn}"
