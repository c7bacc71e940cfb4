"""Observed nodes, candidates, labels and covariates."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpcurves
from gpcurves import InputError

PATH = nx.path_graph(4)


@pytest.mark.parametrize(
    ("observed", "counts"),
    [
        ([1, 3, 1], [0, 2, 0, 1]),
        ([], [0, 0, 0, 0]),
        ({1, 3}, [0, 1, 0, 1]),
        (range(2), [1, 1, 0, 0]),
        (np.array([3.0]), [0, 0, 0, 1]),
        ({2: np.int8(5), 0: 0}, [0, 0, 5, 0]),
        (PATH.nodes, [1, 1, 1, 1]),
        (pd.Index([2]), [0, 0, 1, 0]),
        (pd.Series([2], index=["sensor"]), [0, 0, 1, 0]),
        (pd.Series([True, False], index=[3, 0]), [0, 0, 0, 1]),
    ],
)
def test_observed(observed, counts):
    assert gpcurves.variance(PATH, observed).nodes["examples"].tolist() == counts


def test_a_column_of_values_says_which_nodes_are_observed(tmp_path):
    graph, table = [("a", "b"), ("b", "c")], tmp_path / "labels.csv"
    table.write_text("node,depth,age\na,1.5,\nb,,7\nc,2.5,9\n")
    found = gpcurves.variance(graph, table, column="depth")
    assert found.nodes["examples"].tolist() == [1, 0, 1]
    with pytest.raises(gpcurves.InputError, match="`column` needs `observed` in a file"):
        gpcurves.predict(graph, observed=["a"], column="depth")


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        (["1"], r"'1', which is not in the graph; its nodes are \[0, 1"),
        ([-1], "not in the graph"),
        (1, "must be a list"),
        ("a", r"pass \['a'\]"),
        (np.array([True, False, True, True]), "not True or False"),
        ({1: 2.0}, "if these are labels"),
        ({1: -1}, "no whole number"),
        (pd.Series([2, 3]), "values of the Series or its index"),
    ],
)
def test_observed_is_not_guessed_at(observed, message):
    with pytest.raises(InputError, match=message):
        gpcurves.variance(PATH, observed)


def test_one_tuple_is_not_taken_for_a_list(grid):
    with pytest.raises(InputError, match=r"pass \[\(0, 1\)\]"):
        gpcurves.variance(grid, (0, 1))
    assert gpcurves.variance(grid, np.array([[0, 1]])).nodes["examples"][1] == 1


def test_every_form_of_labels_gives_one_fit(grid, labels):
    def fit(graph, values):
        return gpcurves.fit(graph, values, p=10, suggest=2)

    found = fit(grid, labels)
    assert found.nodes["node"].tolist() == list(grid)
    assert found.nodes["label"][2] == labels[0, 2]
    assert len(found.suggestions) == 2
    assert set(found.suggestions) <= set(grid) - set(labels)

    full = {node: labels.get(node) for node in grid}
    series = pd.Series(full, dtype=float)
    for graph, values in [
        (grid, full),
        (grid, series),
        (grid, series.astype("Float64")),
        (grid, series.to_frame("height")),
        (nx.to_scipy_sparse_array(grid), series.to_numpy()),
        (nx.to_scipy_sparse_array(grid), np.ma.masked_equal(series.fillna(-99).to_numpy(), -99)),
    ]:
        assert fit(graph, values).nodes["mean"].tolist() == found.nodes["mean"].tolist()


def test_a_series_may_label_a_node_twice(grid, labels):
    series = pd.Series(labels)
    twice = pd.concat([series, series.iloc[:3] + 0.1])
    assert gpcurves.fit(grid, twice, p=10).data["labels"] == len(labels) + 3


def test_covariates_are_matched_by_node(grid, labels):
    rng = np.random.default_rng(2)
    slope = {node: rng.normal() for node in reversed(list(grid))}
    values = {node: value + 5 * slope[node] for node, value in labels.items()}
    found = gpcurves.fit(grid, values, covariates={"slope": slope}, p=10)
    coefficient = found.data["coefficients"][1]
    assert coefficient["name"] == "slope"
    assert coefficient["value"] == pytest.approx(5, abs=4 * coefficient["sd"])
    assert coefficient["sd"] < 0.2
    del slope[0, 1]
    with pytest.raises(InputError, match=r"slope.*\(0, 1\)"):
        gpcurves.fit(grid, values, covariates={"slope": slope})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda labels: labels | {(0, 0): "high"}, "must be numbers"),
        (lambda labels: labels | {(0, 0): 1j}, "must be numbers"),
        (lambda labels: labels | {(0, 0): np.inf}, r"\(0, 0\)"),
        (lambda labels: labels | {(9, 9): np.nan}, "not in the graph"),
        (lambda labels: pd.to_datetime(pd.Series(labels)), "must be numbers"),
        (lambda labels: np.ones(81), "dict or a pandas Series"),
        (lambda labels: None, "dict or a pandas Series"),
        (lambda labels: pd.DataFrame({"a": labels, "b": labels}), "`column`"),
        (lambda labels: {}, "label"),
    ],
)
def test_bad_labels(grid, labels, change, message):
    with pytest.raises(InputError, match=message):
        gpcurves.fit(grid, change(labels))
