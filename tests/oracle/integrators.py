"""One step of each method, from its definition.

`old` maps names to arrays, and `slopes(values, fraction)` gives their derivatives that fraction of
the way through the step. `rounded` rounds what a plain program would store.
"""

import numpy as np
import scipy.special

# So large that a linear equation's constant term vanishes beside it, which leaves the coefficient.
HUGE = 2.0**200
TAYLOR_TERMS = 16  # for eigenvalues within 1/4, the rest is below 1e-22


def moved(old, slopes, time, rounded):
    return {name: rounded(old[name] + time * slopes[name]) for name in old}


def euler(slopes, old, dt, rounded):
    return moved(old, slopes(old), dt, rounded)


def rk2(slopes, old, dt, rounded):
    middle = moved(old, slopes(old), dt / 2, rounded)
    return moved(old, slopes(middle, 0.5), dt, rounded)


def rk4(slopes, old, dt, rounded):
    k1 = slopes(old)
    k2 = slopes(moved(old, k1, dt / 2, rounded), 0.5)
    k3 = slopes(moved(old, k2, dt / 2, rounded), 0.5)
    k4 = slopes(moved(old, k3, dt, rounded), 1)
    mean = {name: (k1[name] + 2 * k2[name] + 2 * k3[name] + k4[name]) / 6 for name in old}
    return moved(old, mean, dt, rounded)


def exponential_euler(slopes, old, dt, rounded):
    new = {}
    for name, value in old.items():
        constant = slopes(old | {name: 0 * value})[name]
        rate = (slopes(old | {name: 0 * value + HUGE})[name] - constant) / HUGE
        gained = rounded(constant * dt * scipy.special.exprel(rate * dt))
        new[name] = rounded(value * rounded(np.exp(rate * dt)) + gained)
    return new


def exact(slopes, old, dt, rounded):
    """For x' = A x + b, the exponential of [[A, b], [0, 0]] dt carries (x, 1) through the step."""
    zero = {name: 0 * value for name, value in old.items()}
    constant = slopes(zero)
    columns = []
    for name in old:
        probed = slopes(zero | {name: zero[name] + HUGE})
        columns.append({row: (probed[row] - constant[row]) / HUGE for row in old})
    columns.append(constant)
    entries = np.broadcast_arrays(*[column[row] * dt for row in old for column in columns])
    entries += (np.zeros_like(entries[0]),) * len(columns)
    matrices = np.stack(entries, axis=-1).reshape(*entries[0].shape, len(columns), len(columns))
    carry = rounded(matrix_exponential(matrices))
    vector = [*old.values(), 1.0]
    return {
        name: rounded(sum(carry[..., row, column] * value for column, value in enumerate(vector)))
        for row, name in enumerate(old)
    }


def matrix_exponential(matrices):
    """Taylor's series, for a stack of matrices. The oracle's tests hold it to mpmath.

    It divides by no difference of rates, and picoamps beside volts cost it no digits.
    """
    size = matrices.shape[-1]
    bound = np.abs(np.nan_to_num(matrices)).reshape(-1, size, size).max(axis=0, initial=0)
    radius = np.abs(np.linalg.eigvals(bound)).max()
    halvings = int(np.ceil(np.log2(max(4 * radius, 1))))
    small = matrices / 2**halvings
    change = np.zeros_like(small)  # exp - 1, which keeps the digits of slow rates
    for order in range(TAYLOR_TERMS, 0, -1):
        change = (small + small @ change) / order
    for _ in range(halvings):
        change = 2 * change + change @ change
    return np.eye(size) + change


# Without noise, Brian2's heun and milstein are Euler's method.
METHODS = {
    "euler": euler,
    "heun": euler,
    "milstein": euler,
    "rk2": rk2,
    "rk4": rk4,
    "exact": exact,
    "linear": exact,
    "exponential_euler": exponential_euler,
}
