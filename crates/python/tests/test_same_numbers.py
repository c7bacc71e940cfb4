"""Each function gives the numbers and the files of its command."""

from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import gpcurves


def assert_same(table, path):
    stored = pd.read_csv(path)
    pd.testing.assert_frame_equal(pd.DataFrame(table), stored, check_dtype=False, check_exact=True)


def files(folder):
    paths = (path for path in Path(folder).iterdir() if path.suffix != ".checkpoint")
    return {path.name: path.read_bytes() for path in paths}


def graph_of(path):
    edges = pd.read_csv(path, comment="#")
    return nx.from_pandas_edgelist(
        edges, *edges.columns[:2], edge_attr=list(edges.columns[2:]) or None
    )


def test_run(reproduce):
    stored = reproduce(
        "quick", "--set=nu=[0.1, 1]", "--set=kernel.p=2", "--set=target_errors=0.5",
        "--set=noise=0.1", "--set=simulation.nodes=60", "--seed=3", "--out=command",
    )  # fmt: skip
    settings = dict(nu=[0.1, 1], kernel={"p": 2}, target_errors=0.5, noise=0.1, seed=3)
    results = gpcurves.run("quick", **settings, simulation={"nodes": 60}, out=Path("python"))
    assert results.data == stored
    assert files("python") == files("command")
    for name in ("curves", "verdicts", "crossings"):
        assert_same(getattr(results, name), f"command/{name}.csv")
    assert results.figure.png == Path("command/figure.png").read_bytes()
    assert gpcurves.load("command").data == stored


def test_load_opens_every_stored_result(root):
    folders = [path.parent for path in root.glob("results/*/results.json")]
    assert len(folders) > 10
    for folder in folders:
        results = gpcurves.load(folder)
        assert len(results.curves["error"]) == len(pd.read_csv(folder / "curves.csv"))


def test_inspect(root, reproduce):
    town = root / "examples/town.csv"
    stored = reproduce("inspect", town, "--invert-weights")
    assert gpcurves.inspect(town, invert_weights=True).data == stored
    found = gpcurves.inspect(graph_of(town), invert_weights=True)
    assert (found.nodes, found.edges) == (stored["nodes"], stored["edges"])
    assert found.data["short_loop_share"] == stored["short_loop_share"]


@pytest.mark.parametrize("solver", ["dense", "iterative"])
def test_variance(root, reproduce, solver):
    town, sensors = root / "examples/town.csv", root / "examples/town-sensors.txt"
    stored = reproduce(
        "variance", town, "--invert-weights", "--observed", sensors, "--suggest=3", "--p=4",
        "--solver", solver, "--out=command.csv",
    )  # fmt: skip
    names = [row["node"] for row in stored.pop("variances") if row["examples"]]
    options = dict(invert_weights=True, suggest=3, p=4, solver=solver, force=True)
    for graph, observed in [(town, sensors), (town, names), (graph_of(town), sensors)]:
        found = gpcurves.variance(graph, observed, **options, out="python.csv")
        assert found.data == stored
        assert_same(found.nodes, "command.csv")
        assert Path("python.csv").read_bytes() == Path("command.csv").read_bytes()


def test_predict(root, reproduce):
    town = root / "examples/town.csv"
    stored = reproduce("predict", town, "--p=2,4", "--budget=20", "--target-error=0.3")
    found = gpcurves.predict(graph_of(town), p=[2, 4], budget=20, target_error=0.3)
    assert found.data == stored
    assert list(found.targets["labels"]) == [
        answer["targets"][0]["needs"]["labels"] for answer in stored["answers"]
    ]
    assert_same(found.results.curves, "out/town/curves.csv")
    assert found.curves["error"][-1] == stored["answers"][-1]["curve"][-1]["error"]["value"]


def test_fit(root, reproduce):
    city, air = root / "examples/city.csv", root / "examples/city-air.csv"
    stored = reproduce(
        "fit", city, "--labels", air, "--column=no2", "--covariates=traffic", "--budget=200",
        "--suggest=3", "--p=10,30", "--out=command",
    )  # fmt: skip
    table = pd.read_csv(air, index_col=0)
    options = dict(budget=200, suggest=3, p=[10, 30], out="python")
    for graph, labels, more in [
        (city, air, dict(column="no2", covariates=["traffic"])),
        (city, table, dict(column="no2", covariates="traffic")),
        (graph_of(city), table["no2"], dict(covariates=table[["traffic"]])),
    ]:
        found = gpcurves.fit(graph, labels, **options, **more)
        assert found.data == stored
        assert files("python") == files("command")
        assert_same(found.nodes, "command/nodes.csv")
        assert_same(found.forecast, "command/forecast.csv")


def test_backtest(root, reproduce):
    city, air = root / "examples/city.csv", root / "examples/city-air.csv"
    stored = reproduce(
        "backtest", city, "--labels", air, "--column=no2_survey", "--pilot=40", "--budget=80",
        "--repeats=2", "--p=10", "--suggest=0", "--out=command",
    )  # fmt: skip
    survey = pd.read_csv(air, index_col=0)["no2_survey"].to_dict()
    found = gpcurves.backtest(city, survey, pilot=40, budget=80, repeats=2, p=10, suggest=0)
    assert found.data == stored
    assert_same(found.trials, "command/trials.csv")
