"""One step of an object's own integration method, as an expression for each new value."""

import math
from collections.abc import Mapping

from netsim.equations import brian
from netsim.equations.functions import ARITHMETIC
from netsim.equations.linear import LinearForm, linear_form
from netsim.equations.lines import split_statements
from netsim.equations.printing import spell, spell_number
from netsim.equations.translate import Scope, normal, plain, translate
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
    rewrite,
    substitute,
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
    slopes: Mapping[Expr, Expr], method: str, time: Expr, dt: Expr, place: Place
) -> dict[Expr, Expr]:
    """The new value of each state variable. Everything but they and `time` is held for the step."""
    if method not in ("exact", "exponential_euler"):
        return _noisy_step(slopes, method, time, dt, place)
    if noise_terms(slopes):
        raise SpecError(place, f"the method '{method}' cannot integrate noise", "Use euler.")
    if method == "exponential_euler":
        return {
            state: _relax(state, slope, _linear(slope, [state], method, place), dt)
            for state, slope in slopes.items()
        }
    forms = {state: _linear(slope, [*slopes], method, place) for state, slope in slopes.items()}
    if any(time in _outside_sums(slope) for slope in slopes.values()):
        raise SpecError(
            place,
            "the method 'exact' cannot integrate an equation that depends on t",
            "Use rk4, or flag the term that holds t as (constant over dt).",
        )
    if all(form.keys() <= {state, ONE} for state, form in forms.items()):
        return {state: _relax(state, slopes[state], form, dt) for state, form in forms.items()}
    return _coupled_step(forms, time, dt, place)


def _outside_sums(slope: Expr) -> list[Expr]:
    from netsim.equations.tree import operands

    return operands(slope)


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


def _noisy_step(
    slopes: Mapping[Expr, Expr], method: str, time: Expr, dt: Expr, place: Place
) -> dict[Expr, Expr]:
    if method != "euler":
        return _brian_step(slopes, method, time, dt, place)
    # Brian2's euler takes noise whose size is a variable for additive, and gives Ito's answer.
    noise = noise_terms(slopes)
    for slope in slopes.values():
        form = linear_form(slope, noise)
        sizes = [size for name, size in (form or {}).items() if name is not ONE]
        if form is None or any(state in size.nodes for size in sizes for state in slopes):
            raise SpecError(
                place,
                "euler can only add noise, in an amount that no differential equation sets",
                "Give this object `method: heun`.",
            )
    draws = {name: normal(name.name) / call("sqrt", dt) for name in noise}
    return {state: state + substitute(slope, draws) * dt for state, slope in slopes.items()}


def _coupled_step(
    forms: Mapping[Expr, LinearForm], time: Expr, dt: Expr, place: Place
) -> dict[Expr, Expr]:
    rates = [rate for form in forms.values() for key, rate in form.items() if key is not ONE]
    if len(forms) > MAX_COUPLED or not all(isinstance(rate, Num | Param) for rate in rates):
        return _exact_by_element(forms, time, dt, place)
    # With numbers for rates, SciPy's exponential also copes where Brian2's formula divides by
    # zero: equal time constants, integrators and oscillators.
    import numpy as np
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


def _exact_by_element(
    forms: Mapping[Expr, LinearForm], time: Expr, dt: Expr, place: Place
) -> dict[Expr, Expr]:
    if len(forms) > MAX_COUPLED:
        raise SpecError(
            place,
            f"the method 'exact' takes at most {MAX_COUPLED} coupled equations",
            "Use exponential_euler or rk4.",
        )
    slopes = {
        state: add_all(key * value for key, value in form.items()) for state, form in forms.items()
    }
    return _brian_step(slopes, "exact", time, dt, place)


def _brian_step(
    slopes: Mapping[Expr, Expr], method: str, time: Expr, dt: Expr, place: Place
) -> dict[Expr, Expr]:
    """Brian2's state updater, run on equations whose held parts it sees only as names."""
    noise = noise_terms(slopes)
    names: dict[Expr, str] = {state: f"x{number}" for number, state in enumerate(slopes)}
    names |= {time: "t"} | {name: f"xi_{number}" for number, name in enumerate(noise)}
    moving, held = set(names), []

    def name_of(node: Expr) -> str | None:
        if isinstance(node, Num) and math.isfinite(node.value):
            return spell_number(node.value)
        if node not in names and not (isinstance(node, Call) and moving & {*_outside_sums(node)}):
            names[node] = f"held{len(held)}"
            held.append(names[node])
        return names.get(node)

    texts = {names[state]: spell(_for_sympy(slope), name_of) for state, slope in slopes.items()}
    code = brian.integration_step(texts, held, method, place)
    scope = {name: plain(node) for node, name in names.items()} | {"dt": plain(dt)}
    stream = noise[0].name if noise else ""
    # Brian2's temporaries start with underscores, which the allow-list keeps from users.
    for number, line in enumerate(split_statements(_without_underscores(code), place)):
        known = Scope(dict(scope), check_units=False)
        scope[line.target] = translate(line.text, known, place, f"{stream}{number}")
    return {state: scope[names[state]].expr for state in slopes}


def _without_underscores(code: str) -> str:
    import re

    return re.sub(r"\b_", "tmp_", code)


def _for_sympy(slope: Expr) -> Expr:
    """The same slope in functions that Brian2 has."""

    def replace(node: Expr) -> Expr:
        match node:
            case Call("maximum", (a, b)):
                return Call("clip", (a, b, Num(math.inf)))
            case Call("minimum", (a, b)):
                return Call("clip", (a, Num(-math.inf), b))
            case Call("where", (condition, yes, no)):
                return call("!=", condition, 0) * yes + call("==", condition, 0) * no
        return node

    return rewrite(slope, replace)
