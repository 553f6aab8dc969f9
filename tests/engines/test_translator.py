"""A kernel does what the same function does in Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netsim.engines.compiled.kernels.kernel import template
from netsim.engines.compiled.team import call


def halves(number):
    return number // 2, number - number // 2


def whole_numbers(context, out, a, b):
    out[0], out[1] = a // b, a % b
    out[2] = (a & 6) | (b << 2) ^ (a >> 1)
    out[3] = min(a, b, 3) - max(a, -b)
    out[4], out[5] = halves(a)
    out[6] = a if 0 <= a < b else -a
    out[7] = (a > 0 and b > 5) + (not a or b == 3)


def paths(context, out, a, b):
    total = 0
    for index in range(a, -3, -1):
        if index % 3 == 0:
            continue
        total += index
        if total > 40:
            break
    out[0] = total
    for number, factor in enumerate((2, 5)):
        out[1 + number] = factor * total
    while b:
        b >>= 1
        out[3] += 1
    if a < 0:
        return
    for index in range(1, a, 1 + out[3]):
        out[4] += index


@pytest.mark.parametrize("function", [whole_numbers, paths])
@given(st.integers(-50, 50), st.integers(1, 20))
def test_a_kernel_follows_python(function, a, b):
    expected, found = np.zeros((2, 8), np.int64)
    function(None, expected, a, b)
    call(template(function)(found, a, b), np.zeros(32, np.int64))
    np.testing.assert_array_equal(found, expected)


def products(context, out, a, b):
    out[0] = out[0] * a - out[1] * b


def test_equal_products_cancel_exactly():
    values = np.full(2, 0.1)
    call(template(products)(values, 0.3, 0.3), np.zeros(32, np.int64))
    assert values[0] == 0


def listing(context, out):
    out[0] = [1][0]


def test_what_a_kernel_cannot_hold_is_named():
    with pytest.raises(NotImplementedError, match=r"\[1\]"):
        template(listing)(np.zeros(1))
