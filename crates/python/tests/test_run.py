"""Configs as Python values, and theories as functions."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpcurves
from gpcurves import InputError


def even_counts(nu, noise):
    return noise / (noise + nu)


def verdicts(results):
    return dict(zip(results.verdicts["method"], results.verdicts["verdict"], strict=True))


def test_a_dict_keywords_and_a_file_are_one_config(small):
    Path("small.toml").write_text(
        'graph = { kind = "regular", degree = 3 }\n'
        'kernel = { kind = "random-walk", p = 1, a = 2 }\n'
        'noise = 0.1\nnu = [0.3, 1]\nsimulation.nodes = 100\ntitle = "\\"α\\" \\\\ 😀"',
        encoding="utf-8",
    )
    stored = gpcurves.run(Path("small.toml")).data
    small["title"] = '"α" \\ 😀'
    assert gpcurves.run(small).data == gpcurves.run(**small).data == stored
    numpy = dict(nu=np.array([0.3, 1]), noise=np.float32(0.1), kernel={"p": np.int64(1)})
    assert gpcurves.run(small | {"nu": 5}, **numpy, seed=np.uint8(1), margin=None).data == stored


def test_panels_and_sweeps(small):
    panels = [{"name": "1", "kernel": {"p": range(1, 3)}}, {"name": "=2", "theory": even_counts}]
    config = small | {"panel": panels, "methods": ["cavity"], "against": "cavity"}
    curves = pd.DataFrame(gpcurves.run(config).curves)
    assert list(curves.panel.unique()) == ["1[p=1]", "1[p=2]", "=2"]
    assert set(curves.panel[curves.method == "even_counts"]) == {"=2"}
    chosen = gpcurves.run(config, panel="1", set="panel.1.kernel.p=3")
    assert set(chosen.curves["panel"]) == {"1"}
    assert chosen.data["panels"][0]["kernel"].startswith("random walk, p = 3")


def test_a_graph_in_memory_is_like_its_file(small):
    edges = [(i, (i + 1) % 30, 1 + i % 3) for i in range(30)]
    pd.DataFrame(edges, columns=["source", "target", "weight"]).to_csv("ring.csv", index=False)

    def errors(graph, **more):
        results = gpcurves.run(small, graph=graph, methods=["simulation"], **more)
        return results.curves["error"].tolist()

    weighted = errors({"path": "ring.csv", "weighted": True})
    assert errors({"path": edges, "weighted": True}) == weighted
    assert errors(Path("ring.csv")) == weighted
    plain = errors({"path": "ring.csv", "weighted": False})
    assert errors(nx.cycle_graph(30)) == plain != weighted
    wrong = errors(nx.cycle_graph(30), student_graph=nx.path_graph(30))
    assert wrong != plain
    with pytest.raises(InputError, match="must all stand beside it"):
        gpcurves.run(small | {"graph": nx.cycle_graph(30)}, graph={"weighted": True})


def test_a_function_is_judged_like_a_file(small):
    rows = [(0.1, nu, even_counts(nu, 0.1)) for nu in small["nu"]]
    pd.DataFrame(rows, columns=["noise", "nu", "error"]).to_csv("mine.csv", index=False)
    stored = gpcurves.run(small, theory=[{"name": "even_counts", "path": "mine.csv"}])
    assert verdicts(stored)["even_counts"] == "disagrees"
    for results in [
        gpcurves.run(small, theory=even_counts, out="out"),
        gpcurves.load("out"),
        gpcurves.run(small | {"theory": {"even_counts": lambda noise, nu: even_counts(nu, noise)}}),
        gpcurves.run(small, theory={"even_counts": lambda n, s2: np.array(even_counts(n, s2))}),
        gpcurves.run(small).with_theory(even_counts),
    ]:
        assert results.data["panels"] == stored.data["panels"]


def test_a_right_theory_agrees(small):
    first = gpcurves.run(small, methods=["cavity"], cavity={"precision": 0.001}, seed=5)
    known = dict(zip(first.curves["nu"], first.curves["error"], strict=True))
    results = gpcurves.run(small, theory=lambda nu, noise: known[nu])
    assert verdicts(results)["theory"] == "agrees"


@pytest.mark.parametrize("value", [np.nan, np.inf, None, "0.1", 1j, np.complex128(1), np.ones(2)])
def test_a_theory_must_return_a_number(small, value):
    with pytest.raises(InputError, match=r"'theory' at nu=0.3, noise=0.1 returned"):
        gpcurves.run(small, theory=lambda nu, noise: value, out="out")
    assert not Path("out").exists()


def test_a_theory_keeps_its_exception(small):
    with pytest.raises(ZeroDivisionError) as caught:
        gpcurves.run(small, theory={"pole": lambda nu, noise: 1 / (1 - nu)})
    assert caught.value.__notes__ == ["raised by the theory 'pole' at nu=1.0, noise=0.1"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kernel": {"pp": 2}}, "`kernel.pp`: unknown key"),
        ({"noise": -1}, "noise"),
        ({"noise": np.nan}, "noise"),
        ({"nu": object()}, "`nu` cannot be"),
        ({"seed": 2**70}, "seed"),
        ({"theory": 3}, "is a function"),
        ({"theory": lambda nu, noise: -1}, "error is -1"),
        ({"theory": {"cavity": even_counts}}, "built-in"),
        ({"panel": [{"name": "a"}]}, "names of the panels"),
        ({"panel": "other"}, "no such panel"),
    ],
)
def test_bad_settings(small, settings, message):
    with pytest.raises(InputError, match=message):
        gpcurves.run(small, **settings)
