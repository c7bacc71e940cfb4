#!/usr/bin/env python3
"""Score `reproduce fit` on real counts, prices, classes and survey estimates, beside baselines.

    likelihoods.py FOLDER

FOLDER holds the baseline sites.py, and real data under labelled/. Those are not part of this
project. Both methods get the same random labels, and are scored at the other nodes. Times are CPU
seconds on one thread, for all the splits.
"""

import csv
import json
import math
import random
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from measure import BINARY, prepare, print_header, print_row, timed

Row = dict[str, str]
NORMAL = statistics.NormalDist()
Z95 = NORMAL.inv_cdf(0.975)
# Even steps over six standard deviations, fine enough for the largest counts.
STEP = 0.02
GRID = [STEP * k for k in range(-300, 301)]
TOPIC_LABELS, TOPIC_SPLITS = 140, 5
# Label propagation has settled after so many passes.
PASSES = 100


def rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fit(folder: Path, table: list[Row], flags: list[str]) -> tuple[dict[str, Row], float]:
    """The rows of nodes.csv by node, and the time."""
    with tempfile.TemporaryDirectory() as out:
        labels = Path(out) / "labels.csv"
        with labels.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(table[0]), *(row.values() for row in table)])
        command = [BINARY, "fit", folder / "edges.csv", f"--labels={labels}", f"--out={out}/fit"]
        usage = timed([*command, *flags, "--threads=1", "--quiet"])
        return {row["node"]: row for row in rows(Path(out) / "fit/nodes.csv")}, usage.cpu_seconds


def split(table: list[Row], column: str, count: int, seed: int) -> tuple[list[Row], list[Row]]:
    """The table with only the baseline's labels in `column`, and the rows that lost theirs."""
    seen = set(random.Random(seed).sample(range(len(table)), count))
    shown = [row if k in seen else row | {column: ""} for k, row in enumerate(table)]
    return shown, [row for k, row in enumerate(table) if k not in seen]


def logarithm(low: str, high: str) -> statistics.NormalDist:
    """The law of the logarithm of a log-normal number with this 95% interval."""
    ends = math.log(float(low)), math.log(float(high))
    return statistics.NormalDist(sum(ends) / 2, (ends[1] - ends[0]) / (2 * Z95))


def poisson(found: Row, count: float) -> float:
    law = logarithm(found["low"], found["high"])
    logs = [law.mean + law.stdev * z for z in GRID]
    chances = [math.exp(count * f - math.exp(f) - math.lgamma(count + 1)) for f in logs]
    return STEP * sum(NORMAL.pdf(z) * chance for z, chance in zip(GRID, chances, strict=True))


def binary(found: Row, label: float) -> float:
    return float(found["mean"]) if label else 1 - float(found["mean"])


def log_normal(found: Row, price: float) -> float:
    return logarithm(found["label_low"], found["label_high"]).pdf(math.log(price)) / price


# The probability of a label, and the baseline's arguments: kind, labels, splits and exposure.
CASES: dict[str, tuple[Callable[[Row, float], float], str]] = {
    "scotland-lip": (poisson, "poisson 44 20 expected"),
    "nyc-injuries": (poisson, "poisson 300 3 population"),
    "cora": (binary, "binary 300 3"),
    "lucas-houses": (log_normal, "log-normal 300 3"),
}


def log_loss(shared: Path, name: str) -> None:
    folder, (chance, arguments) = shared / "labelled" / name, CASES[name]
    _, count, splits, *exposure = arguments.split()
    flags = ["--column=value", *(f"--exposure={column}" for column in exposure)]
    losses, seconds = [], 0.0
    for seed in range(int(splits)):
        shown, hidden = split(rows(folder / "values.csv"), "value", int(count), seed)
        found, time = fit(folder, shown, flags)
        losses += [-math.log(chance(found[row["node"]], float(row["value"]))) for row in hidden]
        seconds += time
    rival = json.loads(
        timed([sys.executable, shared / "sites.py", folder, *arguments.split()]).output
    )
    own = f"{statistics.fmean(losses):.3f}", f"{seconds:.1f}"
    print_row(f"`{name}`", "Log loss", *own, f"{rival['log_loss']:.3f}", rival["cpu_seconds"])


def propagate(edges: list[Row], known: dict[str, str]) -> dict[str, str]:
    """The likeliest class of each node under the harmonic function, or else the commonest."""
    around = defaultdict(list)
    for edge in edges:
        around[edge["source"]].append(edge["target"])
        around[edge["target"]].append(edge["source"])
    counts, scores = Counter(known.values()), {}
    for name, _ in counts.most_common():
        values = scores[name] = {node: float(known.get(node) == name) for node in around}
        for node in [node for node in around if node not in known] * PASSES:
            values[node] = sum(values[other] for other in around[node]) / len(around[node])
    return {
        node: max((scores[name][node], counts[name], name) for name in scores)[2] for node in around
    }


def topics(folder: Path) -> None:
    own, rival, seconds = [], [], 0.0
    for seed in range(TOPIC_SPLITS):
        shown, hidden = split(rows(folder / "values.csv"), "topic_name", TOPIC_LABELS, seed)
        found, time = fit(folder, shown, ["--column=topic_name"])
        known = {row["node"]: row["topic_name"] for row in shown if row["topic_name"]}
        spread = propagate(rows(folder / "edges.csv"), known)
        own += [found[row["node"]]["class"] != row["topic_name"] for row in hidden]
        rival += [spread[row["node"]] != row["topic_name"] for row in hidden]
        seconds += time
    rates = [f"{statistics.fmean(misses):.1%}" for misses in (own, rival)]
    print_row("`cora`, seven topics", "Error rate", rates[0], f"{seconds:.1f}", rates[1], "")


def estimates(folder: Path) -> None:
    table = rows(folder / "values.csv")
    found, seconds = fit(folder, table, ["--column=value", "--std-error=se"])
    moved = sum(
        abs(float(found[row["node"]]["mean"]) - float(row["value"])) > Z95 * float(row["se"])
        for row in table
    )
    what = "Estimates moved out of their 95% interval"
    print_row(f"`{folder.name}`", what, f"{moved} of {len(table)}", f"{seconds:.1f}", "", "")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    shared = Path(sys.argv[1])
    prepare()
    print_header("Data", "Score", "`fit`", "Seconds", "Baseline", "Its seconds")
    for name in CASES:
        log_loss(shared, name)
    topics(shared / "labelled" / "cora")
    estimates(shared / "labelled" / "georgia-acs")


if __name__ == "__main__":
    main()
