"""Observed nodes, candidates, labels and covariates."""

import json
import re
import warnings
from functools import reduce

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT

import gpcurves
from gpcurves import InputError

pytestmark = pytest.mark.filterwarnings("ignore:only .* nodes have a label")

PATH = nx.path_graph(4)
CASES = ROOT / "crates/files/tests/fixtures/tables"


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
        (pl.Series(["2", "0"]), [1, 0, 1, 0]),
        (pd.DataFrame({"site": [3, 2], "value": [0.5, None]}), [0, 0, 0, 1]),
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
        (["x"], "`x` is not in the graph; its nodes are `0`, `1`"),
        (np.array([0, 1, 1, 0]), "may be a mask"),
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
    del slope[0, 2]
    with pytest.raises(InputError, match=r"slope.*\(0, 2\)"):
        gpcurves.fit(grid, values, covariates={"slope": slope}, candidates=[(0, 2)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda labels: labels | {(0, 0): "high"}, "`high` is not a number"),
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


@pytest.mark.parametrize(
    "case",
    [case for case in json.loads((CASES / "index.json").read_text()) if "python" in case],
    ids=lambda case: case["id"],
)
def test_objects_that_are_easy_to_misread(case, monkeypatch):
    """The last line of a case gives a result, or is refused, in one of its `right` ways."""
    monkeypatch.chdir(CASES)
    *body, last = case["python"].split("\n")
    scope = {"g": gpcurves, "np": np, "pd": pd, "nx": nx, "Q": dict(p=10, threads=1, quiet=True)}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exec("\n".join(["import io", *body]), scope)
        try:
            data, error = eval(last, scope).data, None
        except InputError as refusal:
            data, error = None, str(refusal)

    def holds(right):
        if error or "refused" in right:
            return error and "refused" in right and re.search(right["refused"], error)
        wanted = right.get("values", {})
        near = [pytest.approx(one, rel=0.15 * isinstance(one, float)) for one in wanted.values()]
        found = [reduce(dict.get, key.split("."), data) for key in wanted]
        return found == near and re.search(
            right.get("warns", ""), " ".join(str(w.message) for w in caught)
        )

    assert any(map(holds, case["right"])), error or data


@pytest.mark.parametrize("seed", range(6))
def test_a_table_gives_one_result_in_any_form_and_order(seed):
    rng = np.random.default_rng(seed)
    ids = rng.permutation(36) + seed % 2
    ids = np.array([f"s{k}" for k in ids]) if seed % 3 == 2 else ids
    pairs = np.array(nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6)).edges)
    edges = {
        "source": ids[pairs[:, 0]],
        "target": ids[pairs[:, 1]],
        "weight": rng.uniform(0.5, 2, len(pairs)),
    }
    values = np.sin(np.arange(36) // 6) + rng.normal(0, 0.2, 36)
    nodes = {
        rng.choice(["node", "id", "site"]).item(): ids,
        "y": np.where(rng.random(36) < 0.2, np.nan, values),
        "x": rng.normal(size=36),
        "use": rng.choice(["park", "road"], 36),
    }

    def forms(columns, name):
        for form in ("file", "pandas", "polars", "arrow"):
            rows = rng.permutation(len(next(iter(columns.values()))))
            mixed = {key: columns[key][rows] for key in rng.permutation(list(columns)).tolist()}
            pd.DataFrame(mixed).to_csv(name, index=False)
            make = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}.get(form)
            yield make(mixed) if make else name

    results = []
    for graph, labels in zip(forms(edges, "edges.csv"), forms(nodes, "nodes.csv"), strict=True):
        found = gpcurves.fit(
            graph, labels, column="y", covariates=["x", "use"], p=4, noise=0.04, quiet=True
        ).nodes
        results.append(dict(zip(map(str, found["node"]), found["mean"], strict=True)))
    assert all(other == pytest.approx(results[0], abs=1e-6) for other in results[1:])


def test_results_join_with_the_callers_table():
    table = pd.read_csv(CASES / "labels-id.csv")
    for ids in (table, table.astype({"id": str})):
        found = gpcurves.variance(CASES / "grid.csv", ids, column="no2", p=2)
        joined = ids.merge(pd.DataFrame(found.nodes), left_on="id", right_on="node")
        assert joined["examples"].tolist() == [1] * len(table)
    assert gpcurves.variance(CASES / "grid.csv", p=2).nodes["node"][0] == "0"


def test_the_numbers_of_rows_are_not_taken_for_nodes():
    table, graph = pd.read_csv(CASES / "long.csv"), CASES / "grid.csv"
    with pytest.raises(InputError, match="may just number the rows"):
        gpcurves.fit(graph, table["value"][:40])
    with pytest.raises(InputError, match="parameter"):
        gpcurves.fit(graph, table.set_index(["node", "parameter"])["value"])
    assert gpcurves.fit(graph, table, where={"parameter": "no2"}, p=10).data["labels"] == 40
