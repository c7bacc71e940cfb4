import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    """The checkout, for its examples and stored results."""
    return ROOT


@pytest.fixture
def reproduce():
    """Runs the command, and returns the JSON that it prints."""

    def run(*arguments):
        command = [sys.executable, "-m", "gpcurves", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    return run


@pytest.fixture
def small():
    """A config that runs in a moment."""
    return {
        "graph": {"kind": "regular", "degree": 3},
        "kernel": {"kind": "random-walk", "p": 1, "a": 2},
        "noise": 0.1,
        "nu": [0.3, 1],
        "simulation": {"nodes": 100},
    }


@pytest.fixture
def grid():
    """A graph whose nodes are tuples."""
    return nx.grid_2d_graph(9, 9)


@pytest.fixture
def labels(grid):
    noise = np.random.default_rng(1).normal(0, 0.2, len(grid))
    values = [np.sin(x / 2) + np.cos(y / 3) for x, y in grid] + noise
    return dict(list(zip(grid, values, strict=True))[::2])
