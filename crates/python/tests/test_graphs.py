"""Every kind of graph gives the variances of plain linear algebra, or a clear refusal."""

import igraph
import libpysal
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp

import gpcurves
from gpcurves import GpcurvesWarning, InputError

# The nodes do not first appear in the order of their numbers.
EDGES = [(3, 1, 2.0), (1, 0, 0.5), (0, 3, 1.0), (3, 2, 3.0), (2, 4, 1.5)]
FRAME = pd.DataFrame(EDGES, columns=["source", "target", "weight"])
MATRIX = np.zeros((5, 5))
for i, j, weight in EDGES:
    MATRIX[i, j] = MATRIX[j, i] = weight
LINKS = {i: [(j, w) for j, w in enumerate(row) if w] for i, row in enumerate(MATRIX)}


def by_algebra(adjacency):
    """The posterior variances at p = 2, with one example at node 0."""
    scale = adjacency.sum(axis=1) ** -0.5
    step = (np.eye(len(adjacency)) + scale[:, None] * adjacency * scale) / 2
    prior = step @ step / np.mean(np.diag(step @ step))
    return dict(enumerate(np.diag(prior) - prior[0] ** 2 / (prior[0, 0] + 0.1)))


def variances(graph, observed=(0,), **options):
    nodes = gpcurves.variance(graph, list(observed), p=2, **options).nodes
    return dict(zip(nodes["node"], nodes["posterior_variance"], strict=True))


GRAPHS = {
    "networkx": nx.Graph([(i, j, {"weight": w}) for i, j, w in EDGES]),
    "both directions": nx.from_numpy_array(MATRIX, create_using=nx.DiGraph),
    "multigraph": nx.MultiGraph([(i, j, {"weight": w}) for i, j, w in [*EDGES * 2, (1, 1, 9)]]),
    "edge view": nx.from_numpy_array(MATRIX).edges(data=True),
    "edges of a multigraph": nx.from_numpy_array(MATRIX, create_using=nx.MultiGraph).edges,
    "igraph": igraph.Graph(FRAME.iloc[:, :2].values.tolist(), edge_attrs={"weight": FRAME.weight}),
    "triangle": sp.csr_array(np.triu(MATRIX)),
    "dense": MATRIX,
    "nested lists": MATRIX.tolist(),
    "tuples": EDGES,
    "array": np.array(EDGES),
    "frame": FRAME,
    "frame with an index": FRAME.set_index(["source", "target"]),
    "polars": pl.DataFrame(FRAME.to_dict("list")).with_row_index("id"),
    "arrow": pa.table(FRAME[["weight", "target", "source"]].to_dict("list")),
    "columns": FRAME.to_dict("list"),
    "dict of attributes": nx.to_dict_of_dicts(nx.from_numpy_array(MATRIX)),
    "dict of weights": {i: dict(links) for i, links in LINKS.items()},
    "dict of pairs": LINKS,
    "libpysal W": libpysal.weights.full2W(MATRIX),
    "libpysal WSP": libpysal.weights.WSP(sp.csr_matrix(MATRIX)),
    "libpysal Graph": libpysal.graph.Graph.from_sparse(sp.csr_array(MATRIX)),
    "frame of a matrix": pd.DataFrame(MATRIX),
} | {
    f"{format}_{kind}": getattr(sp, f"{format}_{kind}")(MATRIX)
    for format in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    for kind in ("array", "matrix")
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_weights_are_used_unless_turned_off(graph):
    assert variances(graph) == pytest.approx(by_algebra(MATRIX))
    inverses = np.divide(1, MATRIX, out=np.zeros((5, 5)), where=MATRIX > 0)
    assert variances(graph, invert_weights=True) == pytest.approx(by_algebra(inverses))
    plain = pytest.approx(by_algebra(np.sign(MATRIX)))
    assert variances(graph, weighted=False) == plain
    assert gpcurves.inspect(graph, unweighted=True).data["ignored"]


def test_edges_without_weights():
    pairs = np.array(EDGES)[:, :2].astype(int)
    frame = FRAME.set_axis(["a", "b", "id"], axis=1)
    plain = pytest.approx(by_algebra(np.sign(MATRIX)))
    for graph in [pairs, pairs.T, pairs.tolist(), map(tuple, pairs), MATRIX > 0, frame[["a", "b"]]]:
        assert variances(graph) == plain
    assert variances(frame, ends=("a", "b")) == plain
    assert variances(nx.to_dict_of_lists(nx.from_numpy_array(MATRIX))) == plain


@pytest.mark.parametrize("spacing", [2, 1000])
def test_an_array_numbers_its_nodes_as_a_file_does(spacing):
    pairs = np.array(nx.random_regular_graph(3, 40, seed=1).edges)[::-1] * spacing
    np.savetxt("edges.txt", pairs, fmt="%d")
    from_file = variances("edges.txt", solver="iterative")
    from_array = variances(pairs, solver="iterative")
    assert list(from_array.items()) == list(from_file.items())


def test_nodes_keep_their_names():
    names = [1, "1", (1,), ("a", (2, 3)), "", "=A1", frozenset({1}), 2.5, "a\nb"]
    graph = nx.path_graph(names)
    graph.add_node("alone")
    found = gpcurves.variance(graph, ["1", ("a", (2, 3)), "1"], suggest=1, candidates=[(1,)])
    assert found.nodes["node"].tolist() == [*names, "alone"]
    assert found.nodes["examples"].tolist() == [0, 2, 0, 1, 0, 0, 0, 0, 0, 0]
    assert found.suggestions == [(1,)] == [found.data["suggestions"][0]["node"]]
    assert pd.DataFrame(found.nodes).shape == (10, 11)
    assert list(variances(igraph.Graph.TupleList(["ab", "cb"]), ["c"])) == ["a", "b", "c"]
    assert list(variances(np.array([["x", "y"], ["y", "z"]]), ["z"])) == ["x", "y", "z"]
    square = pd.DataFrame(np.sign(MATRIX), index=list("vwxyz"), columns=list("vwxyz"))
    assert list(variances(square, ["z"])) == list("vwxyz")
    assert list(variances(square.set_axis(range(5)), ["z"])) == list("vwxyz")
    assert list(variances(pd.DataFrame({"from": [(0, 1)], "to": [(1, 1)]}), [(1, 1)])) == [
        (0, 1),
        (1, 1),
    ]
    assert list(variances(pl.DataFrame({"from": ["07"], "to": ["8"]}), ["8"])) == ["07", "8"]


def test_a_matrix_means_what_it_means_to_scipy():
    stored_zero = sp.coo_array(([1, 0, 1], ([0, 1, 2], [1, 2, 2])), shape=(4, 4))
    found = gpcurves.inspect(stored_zero)
    assert (found.nodes, found.edges, found.data["self_loops_dropped"]) == (4, 1, 1)
    rows, columns = np.nonzero(np.triu(MATRIX))
    summands = np.r_[MATRIX[rows, columns] + 1, -np.ones(5)]
    repeats = sp.coo_array((summands, (np.tile(rows, 2), np.tile(columns, 2))), shape=(5, 5))
    assert variances(repeats, weighted=True) == pytest.approx(by_algebra(MATRIX))
    assert repeats.nnz == 10


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.DiGraph([(0, 1), (1, 2)]), {}, "directions are ignored"),
        (igraph.Graph.Ring(4, directed=True), {}, "directions are ignored"),
        (sp.csr_array(np.roll(np.eye(4), 1, axis=0)), {}, "not symmetric"),
        (nx.MultiGraph([(0, 1, {"w": 1}), (0, 1, {"w": 2})]), {"weight_column": "w"}, "not summed"),
    ],
)
def test_what_is_lost_draws_a_warning(graph, options, message):
    with pytest.warns(GpcurvesWarning, match=message) as caught:
        assert message in gpcurves.inspect(graph, **options).warnings[0]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.Graph(), {}, "no nodes"),
        ([], {}, "no nodes"),
        (np.zeros((0, 2)), {}, "no nodes"),
        (sp.csr_array((0, 0)), {}, "no nodes"),
        (sp.coo_array((10**10, 10**10)), {}, "too many"),
        (sp.coo_array((10**9, 10**9)), {}, "too many"),
        (sp.csr_array((3, 4)), {}, "must be square"),
        (sp.csr_array(-MATRIX), {}, "-0.5 in row 0, column 1"),
        (sp.csr_array(MATRIX * np.nan), {}, "finite"),
        (sp.csr_array(MATRIX * 1j), {}, "real numbers"),
        (np.ones((3, 3)) - np.eye(3), {}, "two ways"),
        ([[0, 1, 1], [1, 0, 0], [1, 0, 0]], {}, "two ways"),
        (np.array([[0, 1, 2], [1, 2, 3]]), {}, "two ways"),
        (np.ones((5, 4)), {}, "neither"),
        (np.ma.masked_equal([[0, 1], [1, 2], [2, -1]], -1), {}, "masked"),
        (np.arange(4), {}, "two dimensions"),
        (np.array([[0, 1.5], [1, 2], [2, 3]]), {}, "no whole number"),
        (np.array([[0, np.nan], [1, 2], [2, 3]]), {}, "no whole number"),
        (["ab", "bc"], {}, "not an edge"),
        ([(0, None)], {}, "not an edge"),
        ([[0, 1], [1]], {}, "not equally long"),
        ([(0, 1, 2), (1, 2)], {"weighted": True}, "from `1` to `2`: the weight is empty"),
        ([(0, 1, "heavy")], {}, "`heavy` is not a number"),
        ([("a", "b", -1)], {"weighted": True}, "the edge from .a. to .b.: the weight -1"),
        ([(0, 1, 0)], {"invert_weights": True}, "no inverse"),
        (nx.path_graph(3), {"weighted": True}, "none is given"),
        (nx.path_graph(3), {"weighted": "length"}, "True or False"),
        (nx.path_graph(3), {"separator": ","}, "only for a graph in a file"),
        (igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}), {}, "of its own"),
        (pd.DataFrame({"k": range(5), "x": [7, 8, 9, 7, 6], "z": [8, 9, 7, 6, 8]}), {}, "x,z"),
        (pd.DataFrame({"from": ["Ann", "bob"], "to": ["Bob", "Cy"]}), {}, "may be one node"),
        (pd.DataFrame({"from": [2.0**60, 1], "to": [1, 2]}), {}, "rounded"),
        (abs(np.subtract.outer(*[np.arange(5.0)] * 2)), {}, "distances"),
        (pd.DataFrame({"0": [5, 2], "5": [2, 3]}), {}, "headings look like an edge"),
        ({"a": "b"}, {}, "list or dict of neighbours"),
        ({"left": [1, 2, 3], "right": [2, 3, 4]}, {}, "headings of columns"),
    ],
)
def test_refusals(graph, options, message):
    with pytest.raises(InputError, match=message):
        gpcurves.inspect(graph, **options)


@pytest.mark.parametrize("graph", [None, 3, b"edges.csv"])
def test_what_is_no_graph(graph):
    with pytest.raises(TypeError, match="a graph is a path"):
        gpcurves.inspect(graph)


def test_a_format_settles_a_small_array():
    array = np.array([[0, 1, 2], [1, 2, 3]])
    assert gpcurves.inspect(array, format="edge-index").edges == 3
    assert gpcurves.inspect(array, format="edge-list", weighted=True).edges == 2
