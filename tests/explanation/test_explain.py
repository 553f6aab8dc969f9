import io
import itertools
import re
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netsim
from netsim.catalogue import shipped
from netsim.cli import main
from netsim.explanation import FORMATS
from netsim.explanation.document import to_html
from netsim.explanation.formulas import Formula, typeset
from netsim.explanation.layout import LABEL_HEIGHT, label_width, lay_out
from netsim.explanation.notation import DOT, MINUS, Latex, MathML, Notation

MARKUP = "<b>bold</b> & $x_1$ \\input{file} [a](b) \x1b[31m"


def wired(count, edges, **more):
    groups = {f"g{n}": {"size": 2, "type": "leaky"} for n in range(count)}
    synapses = {
        f"s{n}": {"from": f"g{a}", "to": f"g{b}", "type": "weights"}
        for n, (a, b) in enumerate(edges)
    }
    stage = {"present": {"g0.r": 1}, "trial": [{"run": "1 ms"}]}
    return {"groups": groups, "synapses": synapses, "protocol": {"go": stage}, **more}


def directions(subject):
    return {it.label: it.direction for it in netsim.explain(subject).circuit.arrows}


def test_direction_follows_the_senses_and_not_from_and_to():
    circuit = netsim.explain("sparse_coding").circuit
    assert {(it.label, it.sender, it.direction, it.plastic) for it in circuit.arrows} == {
        ("G", "v1", "feedback", True),
        ("Gᵀ", "error", "feedforward", True),
    }
    assert circuit.loops() == ([["error", "v1"]], True)


def test_a_skip_goes_forward_and_a_return_goes_back():
    found = directions(wired(3, [(0, 2), (0, 1), (1, 2), (2, 0), (1, 1)]))
    assert list(found.values()) == [*["feedforward"] * 3, "feedback", "recurrent"]


def assert_nothing_overlaps(circuit):
    layout = lay_out(circuit)
    shapes = [(it.spot.x, it.spot.y, it.spot.width, it.spot.height) for it in layout.boxes]
    shapes += [(*it.label, label_width(it.arrow), LABEL_HEIGHT) for it in layout.routes]
    for x, y, width, height in shapes:
        assert width / 2 <= x <= layout.width - width / 2
        assert height / 2 <= y <= layout.height - height / 2
    for a, b in itertools.combinations(shapes, 2):
        assert any(abs(a[n] - b[n]) >= (a[n + 2] + b[n + 2]) / 2 - 1e-6 for n in (0, 1))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=14))
def test_any_graph_is_drawn_whole(edges):
    circuit = netsim.explain(wired(6, edges)).circuit
    assert_nothing_overlaps(circuit)
    graph = nx.DiGraph((f"g{a}", f"g{b}") for a, b in edges)
    for it in circuit.arrows:
        assert it.direction != "feedback" or nx.has_path(graph, it.receiver, it.sender)
    loops, complete = circuit.loops()
    assert complete == (len(loops) == len(list(nx.simple_cycles(graph))))


def test_a_deep_hierarchy_stays_a_narrow_column():
    edges = [pair for n in range(40) for pair in ((n, n + 1), (n + 1, n))]
    explanation = netsim.explain(wired(41, edges))
    assert [explanation.circuit.levels[f"g{n}"] for n in range(41)] == list(range(41))
    assert lay_out(explanation.circuit).width < 300
    assert str(explanation).count("dr/dt") == 1


@pytest.mark.parametrize("name", shipped())
def test_every_shipped_network_in_every_format(name):
    explanation = netsim.explain(name)
    network, texts = explanation.network, {it: explanation.to(it) for it in FORMATS.values()}
    assert_nothing_overlaps(explanation.circuit.bundled())
    assert set(network.groups) <= set(ElementTree.fromstring(texts["svg"]).itertext())
    ElementTree.fromstring(f"<div>{to_html(explanation.blocks)}</div>")
    graph = nx.read_graphml(io.BytesIO(texts["graphml"].encode()))
    assert dict(graph.nodes(data="size")) == {k: it.size for k, it in network.groups.items()}
    assert {it for *_, it in graph.edges(data="synapses")} == set(network.synapses)
    assert texts["dot"].count(" -> ") == graph.number_of_edges()
    assert len(re.findall(r"(?<!\\){", texts["latex"])) == len(
        re.findall(r"(?<!\\)}", texts["latex"])
    )
    assert all(stage in texts["text"] for stage in network.plans)


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "c", "2.5"]),
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("-({})".format, inner),
        st.builds("({})**2".format, inner),
    ),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_dropping_brackets_keeps_the_value(text):
    import sympy

    _, shown = typeset(Formula("", text), Notation())
    read_back = shown.replace(MINUS, "-").replace(DOT, "*").replace("²", "**2")
    point = {"a": sympy.Rational(3, 7), "b": sympy.Rational(-11, 5), "c": sympy.Rational(13, 17)}
    assert sympy.sympify(read_back, point, rational=True) == sympy.sympify(
        text, point, rational=True
    )


def test_typesetting():
    formula = Formula("v", "-(v - v_rest) / tau_m + 2 * sqrt(g_post) * 1e-5", "slope")
    assert "".join("".join(typeset(formula, Latex())).split()) == (
        r"\frac{\mathrm{d}v}{\mathrm{d}t}=-\frac{v-{v}_{\mathrm{rest}}}{{\tau}_{\mathrm{m}}}"
        r"+2\cdot\sqrt{{g}_{\mathrm{post}}}\cdot{10}^{-5}"
    )
    tree = ElementTree.fromstring(typeset(formula, MathML())[1])
    assert [len(it) for tag in ("mfrac", "msup", "msub") for it in tree.iter(tag)] == [2] * 5


def test_units_and_protocol_in_words():
    spec = wired(1, [], parameters={"gain": "2 mV"})
    spec["groups"]["g0"] = {"size": 1, "equations": "dv/dt = gain / ms : volt\nr : 1"}
    steps = [{"run": "5 ms"}, {"release": "g0.r"}, {"set": {"gain": "3 mV"}}, {"run": "2 s"}]
    spec["protocol"]["go"] |= {"trials": 1200, "trial": steps}
    text = str(netsim.explain(spec))
    assert re.search(r"dv/dt = gain / ms +in volt", text)
    assert [line.strip("- ") for line in text.splitlines()[-7:]] == [
        "There are 1,200 trials. Each trial:",
        "Reset everything that is not learned.",
        "Clamp g0.r to 1.",
        "Run for 5 ms.",
        "Let go of g0.r.",
        "Set gain = 3 mV.",
        "Run for 2 s.",
    ]


def test_markup_stays_text():
    explanation = netsim.explain(wired(1, [], title=MARKUP, about=MARKUP))
    assert not any("\x1b" in explanation.to(it) for it in FORMATS.values())
    assert ElementTree.fromstring(explanation.to("svg"))[0].text.startswith("<b>bold</b> &")
    assert r"\input" not in explanation.to("latex")
    assert r"\<b\>bold\</b\> \& \$x\_1\$ \\input{file} \[a\](b)" in explanation.to("markdown")


def test_command_line(tmp_path, capsys):
    assert main(["explain", "oja", "--format", "dot"]) == 0
    assert capsys.readouterr().out.startswith("digraph")
    arguments = ["explain", "oja", "--out", str(path := tmp_path / "oja.SVG")]
    assert main(arguments) == 0
    assert path.read_text("utf-8").startswith("<svg")
    assert main(arguments) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert main(["explain", "oja", "--out", str(tmp_path / "oja.pdf")]) == 2
    assert main(["explain", "oja", "--format", "latx"]) == 2
    assert "Did you mean 'latex'?" in capsys.readouterr().err
