"""One step of an object's own integration method, as an expression for each new value.

The methods only put other values into the user's expressions, and never rearrange them.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations.linear import LinearForm, linear_form
from netsim.language.equations.translator import normal
from netsim.language.equations.tree import (
    ONE,
    ZERO,
    Expr,
    Name,
    Num,
    Param,
    add_all,
    call,
    is_call,
    operands,
    rewrite,
)

# Each neuron's matrices are worked out in its kernel, at a cost that grows steeply with their size.
MAX_COUPLED = 8

# An expression for each state variable.
ByState = Mapping[Expr, Expr]
# Turns each sample's value for a state into the batch's, if the samples share that state.
Pool = Callable[[Any, Expr], Expr]


@dataclass(frozen=True)
class RungeKuttaStage:
    ahead: float
    """How far it looks along the slope of the stage before, as a share of the step."""
    weight: float


RUNGE_KUTTA = {
    "euler": (RungeKuttaStage(ahead=0, weight=1),),
    "rk2": (RungeKuttaStage(ahead=0, weight=0), RungeKuttaStage(ahead=1 / 2, weight=1)),
    "rk4": (
        RungeKuttaStage(ahead=0, weight=1 / 6),
        RungeKuttaStage(ahead=1 / 2, weight=1 / 3),
        RungeKuttaStage(ahead=1 / 2, weight=1 / 3),
        RungeKuttaStage(ahead=1, weight=1 / 6),
    ),
}


def noise_terms(slopes: ByState) -> list[Name]:
    """White noise is the only name left in a model's equations."""
    return list(dict.fromkeys(name for slope in slopes.values() for name in slope.find(Name)))


def step(
    slopes: ByState,
    method: str,
    time: Expr,
    dt: Expr,
    place: Place,
    pool: Pool = lambda state, value: value,
) -> dict[Expr, Expr]:
    """The new value of each state variable. Everything but they and `time` is held for the step."""
    if method in ("euler", "heun", "milstein"):
        return _NoisyStep(slopes, method, time, dt, place).new_values()
    if noise_terms(slopes):
        way_out = "Use euler, or heun for noise that depends on a variable."
        raise SpecError(place, f"the method '{method}' cannot integrate noise", way_out)
    if method in RUNGE_KUTTA:
        return _runge_kutta(slopes, method, time, dt, pool)
    if method == "exponential_euler":
        return {
            state: _relaxed(state, slope, _linear(slope, [state], method, place), dt, pool)
            for state, slope in slopes.items()
        }
    return _exact(slopes, time, dt, place, pool)


def _at(expr: Expr, moved: ByState) -> Expr:
    """With other values for some operands. Sums are held, so nothing within them moves."""
    return rewrite(expr, lambda node: moved.get(node, node), is_call)


def _runge_kutta(
    slopes: ByState, method: str, time: Expr, dt: Expr, pool: Pool
) -> dict[Expr, Expr]:
    latest, mean = slopes, dict.fromkeys(slopes, ZERO)
    for stage in RUNGE_KUTTA[method]:
        moved = {state: state + slope * (dt * stage.ahead) for state, slope in latest.items()}
        moved[time] = time + dt * stage.ahead
        latest = {state: pool(state, _at(slope, moved)) for state, slope in slopes.items()}
        mean = {state: mean[state] + latest[state] * stage.weight for state in slopes}
    return {state: state + mean[state] * dt for state in slopes}


class _NoisyStep:
    """Euler-Maruyama, or Heun's or Milstein's derivative-free scheme, in the forms of Brian2."""

    def __init__(self, slopes: ByState, method: str, time: Expr, dt: Expr, place: Place) -> None:
        self.method, self.time, self.dt, self.place = method, time, dt, place
        self.noises = noise_terms(slopes)
        self.forms = {state: self._form(slope) for state, slope in slopes.items()}

    def _form(self, slope: Expr) -> LinearForm:
        if (form := linear_form(slope, self.noises)) is None:
            cause = "white noise can only be added, or multiplied by something that is not noise"
            raise SpecError(self.place, cause, "Write the equation as ... + sigma * xi.")
        return form

    def new_values(self) -> dict[Expr, Expr]:
        drifted = {
            state: state + form.get(ONE, ZERO) * self.dt for state, form in self.forms.items()
        }
        news = dict(drifted)
        for number, noise in enumerate(self.noises):
            kick = call("sqrt", self.dt) * normal(f"{self.noises[0].name}{number}#1")
            gains = {state: form[noise] for state, form in self.forms.items() if noise in form}
            for state, change in self._changes(gains, kick, drifted).items():
                news[state] += change
        return news

    def _changes(self, gains: ByState, kick: Expr, drifted: ByState) -> ByState:
        """What one source of noise adds to each variable that it reaches."""
        if self.method == "heun":
            moved = {state: state + gain * kick for state, gain in gains.items()}
            moved[self.time] = self.time + self.dt
            return {state: (gain + _at(gain, moved)) * 0.5 * kick for state, gain in gains.items()}
        if self.method == "euler":
            if not self.forms.keys().isdisjoint(operands(*gains.values())):
                raise self._refusal("multiplicative noise")
            return {state: gain * kick for state, gain in gains.items()}
        (state, gain), *others = gains.items()
        if others or len(self.forms[state].keys() - {ONE}) > 1:
            raise self._refusal("noise that is shared, or several noises in one equation")
        root = call("sqrt", self.dt)
        support = _at(gain, {**drifted, state: drifted[state] + gain * root})
        return {state: gain * kick + (support - gain) * kick * kick / (root * 2)}

    def _refusal(self, what: str) -> SpecError:
        return SpecError(
            self.place, f"the method '{self.method}' cannot integrate {what}", "Use heun."
        )


def _linear(slope: Expr, unknowns: list[Expr], method: str, place: Place) -> LinearForm:
    if (form := linear_form(slope, unknowns)) is None:
        raise SpecError(
            place,
            f"the method '{method}' needs linear equations, and these are not",
            "Use euler, rk2 or rk4.",
        )
    return form


def _relaxed(state: Expr, slope: Expr, form: LinearForm, dt: Expr, pool: Pool) -> Expr:
    """Solves dx/dt = a x + b without dividing by a, which is 0 when a neuron is silent."""
    rate = pool(state, form.get(state, ZERO))
    if ONE not in form:
        # In single precision, the factor of a slow decay would be exactly 1.
        return state * call("double", call("exp", call("double", rate) * dt))
    return state + pool(state, slope) * (dt * call("exprel", rate * dt))


def _exact(slopes: ByState, time: Expr, dt: Expr, place: Place, pool: Pool) -> dict[Expr, Expr]:
    forms = {state: _linear(slope, [*slopes], "exact", place) for state, slope in slopes.items()}
    if time in operands(*slopes.values()):
        raise SpecError(
            place,
            "the method 'exact' cannot integrate an equation that depends on t",
            "Use rk4, or flag the term that holds t as (constant over dt).",
        )
    driven = [state for state, form in forms.items() if form.keys() - {state, ONE}]
    involved = {other for state in driven for other in (state, *forms[state])}
    solved = _propagated({s: forms[s] for s in forms if s in involved}, dt, place) if driven else {}
    return {
        state: solved[state] if state in driven else _relaxed(state, slope, forms[state], dt, pool)
        for state, slope in slopes.items()
    }


def _propagated(forms: Mapping[Expr, LinearForm], dt: Expr, place: Place) -> dict[Expr, Expr]:
    states, size = list(forms), len(forms)
    entries = [form.get(state, ZERO) * dt for form in forms.values() for state in states]
    numbers = [entry.value for entry in entries if isinstance(entry, Num | Param)]
    if not math.isfinite(sum(numbers)):
        raise SpecError(place, "a rate in these equations is infinite", "Is a time constant 0?")
    if size > MAX_COUPLED and len(numbers) < len(entries):
        cause = f"'exact' solves at most {MAX_COUPLED} coupled equations whose rates are variables"
        raise SpecError(place, cause, "Use exponential_euler or rk4.")
    is_read = np.array([entry is not ZERO for entry in entries]).reshape(size, size)
    reaches = np.linalg.matrix_power(is_read | np.eye(size, dtype=bool), size)

    def solved(row: int) -> Expr:
        terms = []
        for column in np.flatnonzero(reaches[row]).tolist():
            state, position = states[column], row * size + column
            terms.append(state * call("propagator", position, *entries))
            if drive := forms[state].get(ONE):
                terms.append(drive * (dt * call("propagator", size * size + position, *entries)))
        return add_all(terms)

    return {state: solved(row) for row, state in enumerate(states)}
