#!/usr/bin/env python3
"""Time `variance` and `predict` beside their baselines, and check that the answers are the same.

Times are CPU seconds of whole processes on one thread, summed over the seeds. The baseline of
`variance` needs a C compiler and CHOLMOD on a good BLAS (Debian: libsuitesparse-dev and
libopenblas0-serial). That of `predict` needs numpy and scipy. The table `ensembles` is speed.py's.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from measure import BINARY, ROOT, Usage, prepare, print_header, print_row, timed

SCRIPTS = ROOT / "scripts"
LENGTHSCALE, NOISE = 10, 0.1
# The two mean variances must be equal to this relative difference.
EQUAL = 1e-7
# Two curves must agree within this many standard errors. One seed's come from as few as four
# orders, which is too rough for this test, so the seeds are pooled.
AGREE = 5


def roads(folder: Path, side: int, seed: int) -> tuple[Path, Path]:
    """The edges and the observed nodes of a road-like graph."""
    edges, observed = folder / f"edges-{side}-{seed}.txt", folder / f"observed-{side}-{seed}.txt"
    if not edges.exists():
        timed([sys.executable, SCRIPTS / "roads.py", side, edges, observed, seed])
    return edges, observed


def variance(edges: Path, observed: Path, threads: int = 1) -> tuple[Usage, list[float]]:
    """One run of `variance` that writes its table, and the posterior variances there."""
    table = edges.with_name("variances.csv")
    model = ["--smoothness=2", f"--lengthscale={LENGTHSCALE}", f"--noise={NOISE}"]
    options = [f"--observed={observed}", f"--out={table}", f"--threads={threads}", "--force", "-q"]
    usage = timed([BINARY, "variance", edges, *model, *options])
    return usage, [float(row.split(",")[2]) for row in table.read_text().splitlines()[1:]]


def predict(edges: Path, out: Path, *options: str, threads: int = 1) -> Usage:
    """One run of `predict`, which prints JSON."""
    common = [f"--out={out}", f"--threads={threads}", "--fresh", "--force", "--json", "-q"]
    return timed([BINARY, "predict", edges, *common, *options])


def print_comparison(task: str, pairs: list[tuple[Usage, Usage]], answers: str) -> None:
    """A row for runs of the baseline and of `reproduce`."""
    times = [fmean(usage.cpu_seconds for usage in side) for side in zip(*pairs, strict=True)]
    sizes = [max(usage.megabytes for usage in side) for side in zip(*pairs, strict=True)]
    costs = (f"{time:.1f} s, {size:.0f} MB" for time, size in zip(times, sizes, strict=True))
    print_row(task, *costs, f"{times[0] / times[1]:.1f}×", answers)


def compare_variance(folder: Path, side: int, seeds: range) -> None:
    baseline = folder / "takahashi"
    build = ["cc", "-O3", str(SCRIPTS / "takahashi.c"), "-I/usr/include/suitesparse"]
    subprocess.run([*build, "-lcholmod", "-lm", "-o", str(baseline)], check=True)
    pairs, gap = [], 0.0
    for seed in seeds:
        edges, observed = roads(folder, side, seed)
        theirs = timed([baseline, edges, observed, LENGTHSCALE, NOISE])
        ours, variances = variance(edges, observed)
        pairs.append((theirs, ours))
        gap = max(gap, abs(fmean(variances) / float(theirs.output) - 1))
    print_comparison(f"`variance`, `roads.py {side}`", pairs, f"means differ by {gap:.0e}")
    if gap > EQUAL:
        sys.exit("the mean variances differ")


def pooled(estimates: list[tuple[float, float]]) -> tuple[float, float]:
    """The mean of independent values, each with a standard error, and its own standard error."""
    values, std_errors = zip(*estimates, strict=True)
    return fmean(values), math.hypot(*std_errors) / len(values)


def compare_predict(folder: Path, edges: Path, seeds: range) -> None:
    """The timed run has the defaults. A second one adds the baseline's points, to compare them."""
    pairs = []
    gaps: dict[tuple[int, int], list[tuple[float, float]]] = defaultdict(list)
    for seed in seeds:
        theirs = timed([sys.executable, SCRIPTS / "curve.py", edges, seed])
        pairs.append((theirs, predict(edges, folder / "out", f"--seed={seed}")))
        baseline = json.loads(theirs.output)
        budget = "--budget=" + ",".join(map(str, baseline["labels"]))
        answers = json.loads(predict(edges, folder / "out", f"--seed={seed}", budget).output)
        for walk, answer in zip(baseline["walks"], answers["answers"], strict=True):
            ours = {step["labels"]: step["error"] for step in answer["curve"]}
            points = zip(baseline["labels"], walk["errors"], walk["std_errors"], strict=True)
            for labels, error, std_error in points:
                spread = math.hypot(std_error, ours[labels]["std_error"])
                gaps[walk["p"], labels].append((ours[labels]["value"] - error, spread))
    worst = max(abs(gap) / spread for gap, spread in map(pooled, gaps.values()))
    task = f"`predict`, `{edges.parent.name}/{edges.name}`"
    print_comparison(task, pairs, f"within {worst:.1f} standard errors")
    if worst > AGREE:
        sys.exit("the curves differ")


def print_growth(folder: Path, sides: list[int]) -> None:
    print_header("`variance` on", "Nodes", "CPU seconds", "For each node", "Memory")
    for side in sides:
        usage, variances = variance(*roads(folder, side, 1))
        each = f"{1e6 * usage.cpu_seconds / len(variances):.1f} µs"
        cost = f"{usage.cpu_seconds:.2f}", each, f"{usage.megabytes:.0f} MB"
        print_row(f"`roads.py {side}`", f"{len(variances):,}", *cost)


def print_threads(folder: Path, side: int, edges: Path | None) -> None:
    print_header("Wall time of", "One thread", "Two threads", "Ratio")
    runs = {f"`variance`, {side}": [variance(*roads(folder, side, 1), n)[0] for n in (1, 2)]}
    if edges:
        runs["`predict`"] = [predict(edges, folder / "out", threads=n) for n in (1, 2)]
    for task, (one, two) in runs.items():
        times = (f"{usage.wall_seconds:.1f} s" for usage in (one, two))
        print_row(task, *times, f"{one.wall_seconds / two.wall_seconds:.2f}")


def main() -> None:
    tables = ["baselines", "growth", "threads", "ensembles"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=Path, help="a graph for `predict`, as curve.py reads it")
    parser.add_argument("--sides", type=int, nargs="*", default=[450, 1000], help="of the roads")
    parser.add_argument("--seeds", type=int, default=3, help="the runs behind each ratio")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    arguments = parser.parse_args()
    seeds = range(1, arguments.seeds + 1)
    prepare()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "baselines" in arguments.tables:
            print_header("Task", "Baseline", "`reproduce`", "Ratio", "Answers")
            for side in arguments.sides:
                compare_variance(folder, side, seeds)
            if arguments.edges:
                compare_predict(folder, arguments.edges, seeds)
            print()
        if "growth" in arguments.tables:
            print_growth(folder, [318, 450, 700, 1000])
            print()
        if "threads" in arguments.tables:
            print_threads(folder, max(arguments.sides, default=450), arguments.edges)
            print()
    if "ensembles" in arguments.tables:
        sys.stdout.flush()
        subprocess.run([sys.executable, SCRIPTS / "speed.py"], check=True)


if __name__ == "__main__":
    main()
