"""One step of an object's own integration method, as an expression for each new value."""

import math
import re
from collections.abc import Callable, Mapping

import numpy as np

from netsim.equations import brian
from netsim.equations.linear import LinearForm, linear_form
from netsim.equations.lines import split_statements
from netsim.equations.printing import spell, spell_number
from netsim.equations.translate import Scope, plain, translate
from netsim.equations.tree import (
    ONE,
    ZERO,
    Call,
    Expr,
    Name,
    Num,
    Param,
    add_all,
    call,
    operands,
)
from netsim.errors import Place, SpecError

# SymPy's time for a matrix exponential grows steeply.
MAX_COUPLED = 8

# Butcher tableaus for integrating the whole graph: per stage its time, then its weight. Each
# stage looks ahead along the slope of the stage before.
RUNGE_KUTTA = {
    "euler": ((0.0, 1.0),),
    "rk2": ((0.0, 0.0), (0.5, 1.0)),
    "rk4": ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)),
}


def noise_terms(slopes: Mapping[Expr, Expr]) -> list[Name]:
    """White noise is the only name left in a model's equations."""
    return list(dict.fromkeys(name for slope in slopes.values() for name in slope.find(Name)))


def step(
    slopes: Mapping[Expr, Expr],
    method: str,
    time: Expr,
    dt: Expr,
    is_fixed: Callable[[Expr], bool],
    place: Place,
) -> dict[Expr, Expr]:
    """The new value of each state variable. Everything but they and `time` is held for the step."""
    method = "exact" if method == "linear" else method  # Brian2 has both names.
    if method not in ("exact", "exponential_euler"):
        return _brian_step(slopes, method, time, dt, place)
    if noise_terms(slopes):
        raise SpecError(place, f"the method '{method}' cannot integrate noise", "Use euler.")
    if method == "exponential_euler":
        return {
            state: _relax(state, slope, _linear(slope, [state], method, place), dt)
            for state, slope in slopes.items()
        }
    forms = {state: _linear(slope, [*slopes], method, place) for state, slope in slopes.items()}
    if any(time in operands(slope) for slope in slopes.values()):
        raise SpecError(
            place,
            "the method 'exact' cannot integrate an equation that depends on t",
            "Use rk4, or flag the term that holds t as (constant over dt).",
        )
    if all(form.keys() <= {state, ONE} for state, form in forms.items()):
        return {state: _relax(state, slopes[state], form, dt) for state, form in forms.items()}
    rates = [rate for form in forms.values() for key, rate in form.items() if key is not ONE]
    if all(isinstance(rate, Num | Param) for rate in (*rates, dt)):
        return _propagate(forms, dt, place)
    if len(forms) > MAX_COUPLED or not all(map(is_fixed, rates)):
        raise SpecError(
            place,
            f"the method 'exact' needs coupled equations to have constant rates, and at most "
            f"{MAX_COUPLED} of them if the rates differ between neurons",
            "Use exponential_euler or rk4.",
        )
    return _brian_step(slopes, method, time, dt, place)


def _linear(slope: Expr, unknowns: list[Expr], method: str, place: Place) -> LinearForm:
    # Brian2's own test lets w*(1 - w) through, and then drops the square.
    if (form := linear_form(slope, unknowns)) is None:
        raise SpecError(
            place,
            f"the method '{method}' needs linear equations, and these are not",
            "Use euler, rk2 or rk4.",
        )
    return form


def _relax(state: Expr, slope: Expr, form: LinearForm, dt: Expr) -> Expr:
    """Solves dx/dt = a x + b. Brian2's form divides by a, which is 0 when a neuron is silent."""
    rate = form.get(state, ZERO)
    if ONE not in form:
        return state * call("exp", rate * dt)
    return state + slope * (dt * call("exprel", rate * dt))


def _propagate(forms: Mapping[Expr, LinearForm], dt: Expr, place: Place) -> dict[Expr, Expr]:
    """Solves coupled equations whose rates are numbers.

    Brian2's formula divides by zero for equal time constants, and refuses integrators and
    oscillators. The matrix exponential has no such cases.
    """
    from scipy.linalg import expm

    states, count = list(forms), len(forms)
    system = np.zeros((2 * count, 2 * count))
    system[:count, count:] = np.eye(count)
    reach = np.eye(count, dtype=bool)
    for row, form in enumerate(forms.values()):
        for column, state in enumerate(states):
            if isinstance(rate := form.get(state), Num | Param):
                system[row, column], reach[row, column] = rate.value, True
    assert isinstance(dt, Num | Param)
    if not math.isfinite(system.sum()):
        raise SpecError(place, "a rate in these equations is infinite", "Is a time constant 0?")
    propagator = expm(system * dt.value)
    reach = np.linalg.matrix_power(reach, count)
    inputs = [*states, *(form.get(ONE, ZERO) for form in forms.values())]
    return {
        state: add_all(
            item * Param((state, column), float(propagator[row, column]))
            for column, item in enumerate(inputs)
            if reach[row, column % count]
        )
        for row, state in enumerate(states)
    }


def _brian_step(
    slopes: Mapping[Expr, Expr], method: str, time: Expr, dt: Expr, place: Place
) -> dict[Expr, Expr]:
    """Brian2's state updater, run on equations whose held parts it sees only as names."""
    noise = noise_terms(slopes)
    names: dict[Expr, str] = {state: f"x{number}" for number, state in enumerate(slopes)}
    names |= {time: "t"} | {name: f"xi_{number}" for number, name in enumerate(noise)}
    moving, held = set(names), list[str]()

    def name_of(node: Expr) -> str | None:
        if isinstance(node, Num) and math.isfinite(node.value):
            return spell_number(node.value)
        if node not in names and not (isinstance(node, Call) and moving & {*operands(node)}):
            names[node] = f"held{len(held)}"
            held.append(names[node])
        return names.get(node)

    texts = {names[state]: spell(slope, name_of) for state, slope in slopes.items()}
    code = brian.integration_step(texts, held, method, place)
    scope = {name: plain(node) for node, name in names.items()} | {"dt": plain(dt)}
    stream = noise[0].name if noise else ""
    # Brian2's temporaries start with underscores, which the allow-list keeps from users.
    for number, line in enumerate(split_statements(_without_underscores(code), place)):
        known = Scope(dict(scope), check_units=False)
        scope[line.target] = translate(line.text, known, place, f"{stream}{number}")
    return {state: scope[names[state]].expr for state in slopes}


def _without_underscores(code: str) -> str:
    return re.sub(r"\b_", "tmp_", code)
