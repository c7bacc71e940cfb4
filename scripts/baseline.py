#!/usr/bin/env python3
"""The method of Urry & Sollich (2010) as printed, in vectorised NumPy: the speed baseline.

    baseline.py cavity|simulation regular|erdos-renyi NU NOISE SECONDS

Degree 3, p = 10, a = 2, V = 500, one thread. Prints one JSON object. Its `cost` is
seconds x (relative standard error)^2, so the ratio of two costs is the speed-up at equal
precision. Burn-in is not charged.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from math import comb
from typing import Any

# The thread count has to be set before NumPy loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import networkx as nx
import numpy as np
import scipy.linalg
import scipy.sparse

DEGREE, P, A, NODES, POPULATION, BURN_IN, BATCH = 3, 10, 2.0, 500, 2000, 20, 10
KAPPA = {"regular": 0.08177236146039729, "erdos-renyi": 0.07290246843227056}
Array = np.ndarray[Any, Any]
rng = np.random.default_rng(1)


def cavity(ensemble: str, nu: float, noise: float) -> Iterator[float]:
    """Yields one estimate per sweep: eqs. (12), (13), (15) and (16)."""
    size = 2 * P + 1
    c = np.array([comb(P, q) * A**-q * (1 - 1 / A) ** (P - q) for q in range(P + 1)])
    c /= KAPPA[ensemble]
    local = np.zeros((size, size), complex)
    local[0, : P + 1] += c / 2
    local[: P + 1, 0] += c / 2
    q = np.arange(1, P + 1)
    local[q, P + q] = local[P + q, q] = -1j
    # X is i times a permutation with one empty row, so X V X is a re-indexing of -V.
    source = np.r_[P + q, 0, q - 1]
    mask = np.outer(np.arange(size) != P, np.arange(size) != P)
    minus_xvx = np.zeros((POPULATION, size * size), complex)

    def degrees(regular: int) -> Array:
        if ensemble == "regular":
            return np.full(POPULATION, regular)
        return rng.poisson(DEGREE, POPULATION)

    def m_matrix(count: Array, d: Array) -> Array:
        picks = rng.integers(POPULATION, size=count.sum())
        pick = scipy.sparse.csr_array(
            (np.ones(len(picks)), picks, np.r_[0, count.cumsum()]), shape=(POPULATION,) * 2
        )
        matrix: Array = d[:, None, None] * local + (pick @ minus_xvx).reshape(-1, size, size)
        return matrix

    while True:
        d = degrees(DEGREE - 1) + 1
        inverse = np.linalg.inv(m_matrix(d - 1, d))
        column = inverse[:, :, :1]
        pivot = rng.poisson(nu, POPULATION) / noise / d + inverse[:, 0, 0]
        v = inverse - column * column.transpose(0, 2, 1) / pivot[:, None, None]
        minus_xvx = (v[:, source][:, :, source] * mask).reshape(POPULATION, -1)
        count = degrees(DEGREE)
        d = np.maximum(count, 1)
        prior = d * np.linalg.solve(m_matrix(count, d), np.eye(size)[0])[:, 0].real
        yield float(np.mean(1 / (rng.poisson(nu, POPULATION) / noise + prior)))


def simulation(ensemble: str, nu: float, noise: float) -> Iterator[float]:
    """Yields one estimate per data set, with a fresh graph for every ten."""
    while True:
        seed = int(rng.integers(2**31))
        if ensemble == "regular":
            graph = nx.random_regular_graph(DEGREE, NODES, seed)
        else:
            graph = nx.fast_gnp_random_graph(NODES, DEGREE / NODES, seed)
        adjacency = nx.to_scipy_sparse_array(graph, dtype=np.dtype(float))
        scale = scipy.sparse.diags_array(np.maximum(adjacency.sum(1), 1) ** -0.5)
        step = (1 - 1 / A) * scipy.sparse.eye_array(NODES) + scale @ adjacency @ scale / A
        c = np.eye(NODES)
        for _ in range(P):
            c = step @ c
        c /= c.trace() / NODES
        for _ in range(10):
            n = np.bincount(rng.integers(NODES, size=round(nu * NODES)), minlength=NODES)
            seen = np.flatnonzero(n)
            factor = scipy.linalg.cholesky(
                c[np.ix_(seen, seen)] + np.diag(noise / n[seen]), lower=True
            )
            z = scipy.linalg.solve_triangular(factor, c[seen], lower=True)
            yield 1 - (z * z).sum() / NODES


def main() -> None:
    methods = {"cavity": cavity, "simulation": simulation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=methods)
    parser.add_argument("ensemble", choices=KAPPA)
    for name in ("nu", "noise", "seconds"):
        parser.add_argument(name, type=float)
    args = parser.parse_args()
    draws = methods[args.method](args.ensemble, args.nu, args.noise)
    for _ in range(BURN_IN if args.method == "cavity" else 0):
        next(draws)
    batches: list[float] = []
    start = time.process_time()
    while time.process_time() - start < args.seconds or len(batches) < 5:
        batches.append(sum(next(draws) for _ in range(BATCH)) / BATCH)
    spent = time.process_time() - start
    error, std_error = np.mean(batches), np.std(batches, ddof=1) / len(batches) ** 0.5
    samples = len(batches) * BATCH * (POPULATION if args.method == "cavity" else 1)
    report = {
        "error": error,
        "std_error": std_error,
        "seconds_per_sample": spent / samples,
        "cost": spent * (std_error / error) ** 2,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
