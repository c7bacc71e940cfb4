#!/usr/bin/env python3
"""Time `reproduce fit` beside a SciPy baseline, and show how it grows with nodes and labels.

    speed_fit.py FOLDER [CASE ...] [--seeds N]

FOLDER holds the baseline moments.py, social.py, and real data under labelled/. Those are not part
of this project. Times are CPU seconds of the whole command on one thread. Errors are mean squared
errors at the other nodes, over the variance of the values. Both are means over the seeds.
"""

import argparse
import csv
import json
import math
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import BINARY, Usage, prepare, print_header, print_row, timed

BUDGET = 1000


@dataclass(frozen=True)
class Case:
    """A folder with edges.csv and values.csv, and the number of labels to fit."""

    make: Callable[[Path, Path], Path]
    labels: int = 300
    has_baseline: bool = False


def social(nodes: int) -> Callable[[Path, Path], Path]:
    def make(shared: Path, scratch: Path) -> Path:
        timed([sys.executable, shared / "social.py", nodes, scratch])
        return scratch

    return make


def real(name: str) -> Callable[[Path, Path], Path]:
    return lambda shared, _: shared / "labelled" / name


def write(folder: Path, edges: list[list[int]], values: dict[int, float]) -> Path:
    tables: dict[str, list[Sequence[object]]] = {
        "edges": [("source", "target"), *edges],
        "values": [("node", "value"), *values.items()],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def sine(_: Path, scratch: Path) -> Path:
    """Five waves on a path of 20,000 nodes."""
    values = {node: math.sin(node * math.tau / 4000) for node in range(20_000)}
    return write(scratch, [[node, node + 1] for node in range(19_999)], values)


def roads(side: int) -> Callable[[Path, Path], Path]:
    """A road-like grid, with waves of about 30 and 60 streets and a noise of 0.2."""

    def make(_: Path, scratch: Path) -> Path:
        rng, nodes = random.Random(1), range(side * side)
        edges = [[i - 1, i] for i in nodes if i % side and rng.random() < 0.7]
        edges += [[i - side, i] for i in nodes[side:] if rng.random() < 0.7]
        values = {
            i: math.sin(i % side / 5) + math.cos(i // side / 10) + rng.gauss(0, 0.2)
            for i in sorted({node for edge in edges for node in edge})
        }
        return write(scratch, edges, values)

    return make


CASES = {
    "social-6100": Case(social(6100), has_baseline=True),
    "social-20000": Case(social(20_000), has_baseline=True),
    "social-200000": Case(social(200_000)),
    "social-6100-few": Case(social(6100), 100, has_baseline=True),
    "social-6100-many": Case(social(6100), 900, has_baseline=True),
    "chameleon": Case(real("chameleon"), has_baseline=True),
    "counties": Case(real("county-election")),
    "path": Case(sine, 40),
    "roads-full": Case(roads(38), 1400),
    "roads-10000": Case(roads(100)),
    "roads-million": Case(roads(1000), 10_000),
}


def fit(folder: Path, scratch: Path, labels: int, seed: int) -> tuple[Usage, float]:
    """Fit the labels that the baseline picks for this seed, and score the other nodes."""
    with (folder / "values.csv").open(encoding="utf-8") as file:
        values = {int(row["node"]): float(row["value"]) for row in csv.DictReader(file)}
    seen = set(random.Random(seed).sample(sorted(values), labels))
    table, out = scratch / "labels.csv", scratch / "out"
    table.write_text("node,value\n" + "".join(f"{node},{values[node]}\n" for node in seen))
    command = [BINARY, "fit", folder / "edges.csv", f"--labels={table}", f"--out={out}"]
    usage = timed(
        [*command, f"--budget={max(BUDGET, labels)}", "--threads=1", "--force", "--quiet"]
    )
    with (out / "nodes.csv").open(encoding="utf-8") as file:
        means = {int(row["node"]): float(row["mean"]) for row in csv.DictReader(file)}
    errors = [(means[node] - value) ** 2 for node, value in values.items() if node not in seen]
    return usage, statistics.fmean(errors) / statistics.pvariance(values.values())


def measure(name: str, shared: Path, seeds: int) -> None:
    case = CASES[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = case.make(shared, Path(scratch))
        fits = [fit(folder, Path(scratch), case.labels, seed) for seed in range(seeds)]
        command = [sys.executable, shared / "moments.py", folder, case.labels]
        rivals = [timed([*command, seed]) for seed in range(seeds * case.has_baseline)]
    seconds = statistics.fmean(usage.cpu_seconds for usage, _ in fits)
    cells = [f"{seconds:.1f}", f"{max(usage.megabytes for usage, _ in fits):.0f}"]
    cells.append(f"{statistics.fmean(error for _, error in fits):.3g}")
    if rivals:
        answers = [json.loads(usage.output) for usage in rivals]
        theirs = statistics.fmean(answer["cpu_seconds"] for answer in answers)
        error = statistics.fmean(answer["error"] for answer in answers)
        cells += [f"{theirs:.1f}", f"{error:.3g}", f"{seconds / theirs:.1f}"]
    print_row(name, case.labels, *cells, *[""] * (6 - len(cells)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (all)")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    prepare()
    print_header(
        "Case", "Labels", "Seconds", "MB", "Error", "Baseline's seconds", "Its error", "Time ratio"
    )
    for name in arguments.cases or CASES:
        measure(name, arguments.folder, arguments.seeds)


if __name__ == "__main__":
    main()
