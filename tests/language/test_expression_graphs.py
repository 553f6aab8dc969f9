"""The quick ways of asking about an expression agree with a plain recursion."""

import gc
import random
import weakref

import pytest

import netsim
from netsim.errors import SpecError
from netsim.language.equations.tree import (
    Call,
    Name,
    Num,
    Random,
    bottom_up,
    call,
    remembered,
    substitute,
)
from netsim.model.terms import At, CommonRandom, Greatest, Slot, Total, Wrapper

X = Slot("G", "x", "neuron", True, "real")
LEAVES = [X, Num(2.0), Name("n"), Random("a"), CommonRandom("b")]


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(LEAVES)
    if rng.random() < 0.2:
        return rng.choice([Total, Greatest])(random_expression(rng, depth - 1), "W", "post")
    return call(rng.choice("+*"), *(random_expression(rng, depth - 1) for _ in range(2)))


def spelled_out(node):
    return [node, *(below for child in node.children for below in spelled_out(child))]


def size(node, below):
    return 1 + sum(below)


@pytest.mark.parametrize("seed", range(30))
def test_answers_agree_with_recursion(seed):
    root = random_expression(random.Random(seed), depth=5)
    nodes = spelled_out(root)
    for kind in (Slot, Num, Name, Random, CommonRandom, Total, Greatest, Wrapper, At, Call):
        wanted = {node for node in nodes if isinstance(node, kind)}
        assert root.has(kind) == bool(wanted)
        assert set(root.find(kind)) == wanted
    assert bottom_up(root, size) == remembered(size)(root) == len(nodes)
    assert substitute(substitute(root, {X: Name("y")}), {Name("y"): X}) is root


def test_a_chain_is_asked_about_each_link_once():
    asked = []

    @remembered
    def depth(node, below):
        asked.append(node)
        return 1 + max(below, default=0)

    link = Name("start of a chain")
    for number in range(2000):
        link = call("tanh", link)
        assert depth(link) == number + 2
    assert len(asked) == 2001


def test_an_unused_node_is_freed():
    reference = weakref.ref(call("tanh", Name("passing")))
    assert reference() is None


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_refused_spec_leaves_the_collector_as_it_was(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        with pytest.raises(SpecError):
            netsim.load({"groups": 3})
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
