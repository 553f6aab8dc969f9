"""The explanation's own graph searches, against networkx."""

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from netsim.explanation.graphs import distances, graph_of, reach, short_loops

NODES = "abcdef"
EDGES = st.lists(st.tuples(st.sampled_from(NODES), st.sampled_from(NODES)), max_size=20)


@given(EDGES)
def test_distances_and_reach(edges):
    graph = graph_of(NODES, edges)
    peer = nx.DiGraph(graph)
    assert distances(graph, "a", 2) == nx.single_source_shortest_path_length(peer, "a", 2)
    assert reach(graph) == {node: len(nx.descendants(peer, node)) + 1 for node in NODES}


@given(EDGES, st.integers(1, 6))
def test_short_loops_come_once_each_and_in_order(edges, longest):
    graph = graph_of(NODES, edges)
    wanted = [
        min(loop[start:] + loop[:start] for start in range(len(loop)))
        for loop in nx.simple_cycles(nx.DiGraph(graph), longest)
    ]
    wanted.sort(key=lambda loop: (len(loop), loop))
    assert list(short_loops(graph, NODES, longest)) == wanted
