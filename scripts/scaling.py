#!/usr/bin/env python3
"""Measure how one point's time and memory grow with p, V, the degree, the precision and the tasks.

Each row is a whole run of `reproduce` on one thread, at ν = 1 and σ² = 0.01. It has the default
precision, and a 3-regular graph with p = 10, unless the row says otherwise. Arguments, such as
`tasks.count`, name the only keys to vary.
"""

import sys

from measure import prepare, print_header, print_row, run

DENSE = ("simulation.solver=dense", "simulation.replicas=2", "simulation.samples=2")
TASKS: list[float] = [1, 2, 4, 8, 16]

# The method, the graph, the key that varies, its values, and further settings.
SERIES: list[tuple[str, str, str, list[float], tuple[str, ...]]] = [
    ("cavity", "regular", "kernel.p", [1, 5, 10, 15, 20, 30, 100, 1000], ()),
    ("simulation", "regular", "kernel.p", [1, 10, 100], ()),
    ("simulation", "regular", "simulation.nodes", [500, 1000, 2000, 5000], DENSE),
    ("cavity", "erdos-renyi", "graph.mean_degree", [3, 10, 30], ()),
    ("simulation", "erdos-renyi", "graph.mean_degree", [3, 10, 30], ()),
    ("cavity", "regular", "cavity.precision", [0.001, 0.0003, 0.0001], ()),
    ("simulation", "regular", "simulation.precision", [0.005, 0.002, 0.001], ()),
    ("cavity", "regular", "tasks.count", TASKS, ("tasks.correlation=0.8",)),
    ("simulation", "regular", "tasks.count", TASKS, ("tasks.correlation=0.8",)),
]


def main() -> None:
    prepare()
    print_header("Method", "Setting", "CPU seconds", "Memory (MB)", "Relative error")
    for method, graph, key, values, further in SERIES:
        if sys.argv[1:] and key not in sys.argv[1:]:
            continue
        for value in values:
            result = run(method, graph, 1, "noise=0.01", f"{key}={value}", *further)
            setting = ", ".join(f"`{text}`" for text in (f"{key}={value}", *further[-1:]))
            cost = f"{result.cpu_seconds:.2f}", f"{result.megabytes:.0f}"
            print_row(method, setting, *cost, f"{result.relative_errors[0.01]:.3%}")


if __name__ == "__main__":
    main()
