"""Samplers, kernels, inputs and theories of one's own."""

import _thread
import functools
import time

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpcurves
from gpcurves import InputError


def regular(nodes, seed):
    return nx.random_regular_graph(3, nodes, seed=seed)


def point(results, method):
    return next(one for one in results.data["panels"][0]["points"] if one["method"] == method)


def test_a_sampler_and_a_function_agree_with_the_built_in_ones(small):
    small |= {"nu": 0.5, "methods": ["cavity", "simulation"]}
    built_in = gpcurves.run(small, kernel={"p": 4})
    own = gpcurves.run(small, graph=regular, kernel=lambda lam: (1 - lam / 2) ** 4)
    assert own.verdicts["verdict"].tolist() == ["agrees"]
    for method in small["methods"]:
        a, b = point(built_in, method), point(own, method)
        assert abs(a["error"] - b["error"]) < 5 * np.hypot(a["std_error"], b["std_error"])


def test_a_sampler_repeats_itself_but_its_saved_work_is_never_reused(small):
    calls = []

    def weighted(nodes, seed):
        calls.append(seed)
        np.random.seed(seed)
        return [(i, (i + 1) % nodes, np.random.uniform(1, 9)) for i in range(nodes)]

    small |= {"graph": weighted, "methods": ["simulation"]}
    first, seeds = gpcurves.run(small, out="out"), sorted(calls)
    calls.clear()
    assert gpcurves.run(small, out="out").data == first.data
    assert sorted(calls) == seeds
    plain = gpcurves.run(small, graph=lambda nodes, seed: nx.cycle_graph(nodes))
    assert point(plain, "simulation")["error"] != point(first, "simulation")["error"]


def test_a_generator_of_networkx_and_a_list_of_graphs(small):
    small |= {"methods": ["simulation"], "simulation": {}, "nu": 1}
    grown = gpcurves.run(small, graph=functools.partial(nx.barabasi_albert_graph, m=2))
    assert "barabasi_albert_graph" in str(grown)
    listed = gpcurves.run(small, graph=[regular(n, seed) for n in (20, 40) for seed in range(3)])
    assert listed.curves["nodes"][:2].tolist() == [20, 40]


def breaks(*_):
    raise KeyError("oops")


def too_small(nodes, seed):
    return nx.path_graph(nodes - 1)


def undefined(lam):
    return np.sqrt(1 - lam)


def negative(lam):
    return 1.5 - lam


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"graph": breaks}, "sampler `breaks`.*oops"),
        ({"graph": too_small}, "sampler `too_small`.*499 nodes"),
        ({"graph": lambda nodes, seed: None}, "own sampler.*no graph"),
        ({"kernel": breaks}, "kernel `breaks`.*oops"),
        ({"kernel": undefined}, "`undefined`.*NaN at λ = 1"),
        ({"kernel": negative}, "`negative`.*negative at λ = 2"),
        ({"teacher": {"kernel": lambda lam: lam[:3]}}, "a real number for each"),
        ({"graph": nx.Graph([(2, 0), (0, 1)]), "inputs": [1, 2, 3]}, "in that order"),
        ({"theory": lambda nu, noise, q: 1}, "asks for `q`"),
    ],
)
def test_a_faulty_function_is_named(small, settings, message):
    with pytest.raises(InputError, match=message):
        gpcurves.run(small, **settings)


def test_ctrl_c_stops_a_sampler_that_never_returns(small):
    def endless(nodes, seed):
        if nodes < 500:
            _thread.interrupt_main()
            while True:
                time.sleep(0.01)
        return regular(nodes, seed)

    with pytest.raises(KeyboardInterrupt):
        gpcurves.run(small, graph=endless, methods=["simulation"], out="out")
    gpcurves.run(small, out="out")


def test_values_by_node_may_be_an_array_a_dict_or_a_series(small):
    graph = nx.balanced_tree(2, 2)
    small |= {"graph": graph, "sampling": "fixed", "nu": 3 / 7, "methods": ["simulation"]}
    degrees = dict(reversed(list(graph.degree)))
    forms = [np.array([degrees[node] for node in graph]), degrees, pd.Series(degrees)]
    by_degree = point(gpcurves.run(small, inputs={"degree_exponent": 1}), "simulation")["error"]
    targets = set()
    for form in forms:
        found = point(gpcurves.run(small, inputs=form), "simulation")["error"]
        assert found == pytest.approx(by_degree, rel=1e-12)
        targets.add(point(gpcurves.run(small, teacher={"target": form}), "simulation")["error"])
    assert len(targets) == 1


def test_a_theory_follows_a_sweep_and_gets_the_spectrum(small):
    seen = set()

    def bound(nu, noise, p, degree, eigenvalues):
        seen.add((p, degree))
        return np.mean(eigenvalues / (1 + nu / noise * eigenvalues))

    results = gpcurves.run(small, kernel={"p": [1, 3]}, methods=["lower-bound"], theory=bound)
    assert seen == {(1, 3), (3, 3)}
    errors, methods = results.curves["error"], results.curves["method"]
    assert errors[methods == "bound"] == pytest.approx(errors[methods == "lower-bound"], rel=1e-4)
    later = results.with_theory(lambda nu, noise, p: 1 / p, name="later").curves
    assert set(later["error"][later["method"] == "later"]) == {1, 1 / 3}
