"""Brian2's verdicts on units, as netsim asks for them and keeps them."""

import copy
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netsim.errors import Place, SpecError
from netsim.language.equations import brian
from netsim.language.equations.dimension import Dimension
from netsim.language.equations.translator import Scope, Typed, translate
from netsim.language.equations.tree import Name

LOAD = """
import sys, netsim
tau, rest = sys.argv[1:]
cell = {"size": 1, "equations": f"dv/dt = ({rest}*mV - v) / tau : volt"}
spec = {"parameters": {"tau": "1 ms"}, "groups": {"a": cell}}
spec |= {"protocol": {"go": {"trial": [{"run": "1 ms"}]}}}
netsim.load(spec, set={"tau": tau})
from netsim.language.equations import judge
print(judge._checker.cache_info().currsize > 0, bool({"brian2", "sympy"} & set(sys.modules)))
"""


def asks_brian(cache, tau="1 ms", rest="-70"):
    command = [sys.executable, "-c", LOAD, tau, rest]
    environment = os.environ | {"NETSIM_CACHE": str(cache)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    asked, whole_package = done.stdout.split()
    assert whole_package == "False"
    return asked == "True"


def test_brian_is_asked_once_whatever_the_numbers_and_again_after_damage(tmp_path):
    assert asks_brian(tmp_path)
    assert not asks_brian(tmp_path, tau="0.02 second", rest="-55.5")
    for entry in tmp_path.glob("verdicts/*"):
        entry.write_bytes(entry.read_bytes().replace(b"1", b"2"))
    assert asks_brian(tmp_path)


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert asks_brian(tmp_path / "file")


NAMED = {name: brian.built_in_values()[name][1] for name in ("mV", "ms", "nS", "pA", "Hz", "pi")}
FORMS = ["({} + {})", "({} * {})", "({} / {})", "({} % {})", "({} // {})", "({} < {})"]
FORMS += ["(-{})", "sqrt({})", "exp({})", "abs({})", "sign({})", "clip({}, {}, {})"]
EXPRESSIONS = st.recursive(
    st.sampled_from(list(NAMED)),
    lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part, part),
    max_leaves=7,
)


@given(EXPRESSIONS)
def test_dimensions_and_refusals_are_those_of_brian_itself(text):
    b2 = brian.brian2()
    # Unknown values, since netsim lets a zero fit any unit.
    scope = Scope({name: Typed(Name(name), dim) for name, dim in NAMED.items()})
    known = {**b2.core.namespace.DEFAULT_UNITS, **b2.core.functions.DEFAULT_FUNCTIONS, "pi": 1}
    try:
        wanted = b2.parsing.expressions.parse_expression_dimensions(text, known)
    except (b2.DimensionMismatchError, SyntaxError):
        with pytest.raises(SpecError, match="the units do not fit"):
            translate(text, scope, Place())
    else:
        assert translate(text, scope, Place()).dim is Dimension.from_brian(wanted)


def test_a_kept_refusal_names_the_operands_at_hand():
    for left, right in [("mV", "ms"), ("2 * volt", "second")]:
        with pytest.raises(SpecError) as refusal:
            translate(f"{left} + {right}", Scope({}), Place())
        assert f"'{left}' has unit V; '{right}' has unit s" in str(refusal.value)


def test_bool_is_refused_with_the_word_to_use():
    with pytest.raises(SpecError, match="boolean"):
        brian.declared_unit("bool", Place())


def test_a_copied_dimension_is_the_same_object():
    assert copy.deepcopy(Dimension.of(s=-0.5)) is brian.seconds() ** -0.5
