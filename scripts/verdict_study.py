#!/usr/bin/env python3
"""Measures the false alarms and the power of the verdicts, on random problems.

The cavity method is exact on every one of them, so its `disagrees` is a false alarm. Each problem
runs at the default settings on one thread, and then again with a theory that is 10% off.

It fails if the cavity is condemned, a run fails, or the wrong theory agrees to better than 10%.
With ten seeds or more of a family, it also fails unless nine in ten agree and are caught.
"""

import argparse
import csv
import math
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from verdict_problems import FAMILIES, config

PLANTED = 0.1
SEEDS = {"trees": 60, "plain": 40, "uneven": 40, "teachers": 20, "tasks": 20, "communities": 20}
SEEDS |= {"tree_inputs": 60, "inputs": 40}
SLICE = 2


@dataclass
class Outcome:
    """What became of one problem. A run that broke off has the verdict `failed`."""

    verdict: str
    seconds: float
    reason: str
    planted: str = "failed"
    planted_bound: float = math.inf


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rows(path: Path, method: str) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["method"] == method]


def plant(folder: Path, factor: float) -> str:
    """Writes the cavity's curve times `factor`, and returns the config that adds it as a theory."""
    lines = ["noise,nu,error,std_error"]
    for row in rows(folder / "out/curves.csv", "cavity"):
        error, std_error = (factor * float(row[key]) for key in ("error", "std_error"))
        lines.append(f"{row['noise']},{row['nu']},{error},{std_error}")
    (folder / "planted.csv").write_text("\n".join(lines) + "\n")
    return '[[theory]]\nname = "planted"\npath = "planted.csv"\n'


def attempt(binary: Path, family: str, seed: int) -> tuple[Outcome, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = config(family, random.Random(f"{family} {seed}"), folder)

        def run(job: str) -> subprocess.CompletedProcess[str]:
            (folder / "job.toml").write_text(job)
            flags = ["--out", "out", "--quiet", "--force", "--threads", "1", "--seed", str(seed)]
            command = [str(binary), "job.toml", *flags]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True)

        before = cpu_seconds()
        done = run(text)
        seconds = cpu_seconds() - before
        if done.returncode:
            return Outcome("failed", seconds, done.stderr), text
        [row] = rows(folder / "out/verdicts.csv", "cavity")
        outcome = Outcome(row["verdict"], seconds, row["reason"])
        # The second run reuses the first one's work.
        if run(text + plant(folder, 1 + PLANTED * (-1) ** seed)).returncode == 0:
            [row] = rows(folder / "out/verdicts.csv", "planted")
            outcome.planted, outcome.planted_bound = row["verdict"], float(row["bound"] or "inf")
        return outcome, text


def summarise(family: str, outcomes: list[Outcome]) -> tuple[str, bool]:
    """The family's row of the table, and whether it passes."""

    def count(test: Callable[[Outcome], bool]) -> int:
        return sum(map(test, outcomes))

    agree = count(lambda one: one.verdict == "agrees")
    unsure = count(lambda one: one.verdict == "inconclusive")
    caught = count(lambda one: one.planted == "disagrees")
    excused = count(lambda one: one.planted == "agrees" and one.planted_bound < PLANTED)
    broken = count(lambda one: one.planted == "failed")
    times, total = sorted(one.seconds for one in outcomes), len(outcomes)
    slow = times[math.ceil(0.9 * total) - 1]
    cells = [family, total, agree, unsure, total - agree - unsure, caught, excused]
    row = " | ".join(map(str, cells)) + f" | {statistics.median(times):.1f}, {slow:.0f}"
    is_sound = agree + unsure == total and excused + broken == 0
    return f"| {row} |", is_sound and (total < 10 or min(agree, caught) >= 0.9 * total)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the program `reproduce`")
    parser.add_argument("families", nargs="*", help=f"some of {', '.join(FAMILIES)}")
    parser.add_argument("--seeds", nargs=2, type=int, metavar=("FIRST", "LAST"))
    parser.add_argument("--slice", action="store_true", help=f"the first {SLICE} seeds of each")
    arguments = parser.parse_args()
    if unknown := set(arguments.families) - set(FAMILIES):
        parser.error(f"there is no family {', '.join(sorted(unknown))}")
    # Each process counts the time of its own children.
    pool, binary = ProcessPoolExecutor(), arguments.binary.resolve()
    table, attempts = [], {}
    for family in arguments.families or FAMILIES:
        first, last = arguments.seeds or (1, SLICE if arguments.slice else SEEDS[family])
        seeds = range(first, last + 1)
        attempts[family] = {seed: pool.submit(attempt, binary, family, seed) for seed in seeds}
    for family, by_seed in attempts.items():
        outcomes = []
        for seed, pending in by_seed.items():
            outcome, text = pending.result()
            is_usual = (outcome.verdict, outcome.planted) == ("agrees", "disagrees")
            details = "" if is_usual else " ".join(f"{text} {outcome.reason}".split())
            found = f"{outcome.verdict} in {outcome.seconds:.1f} s, planted {outcome.planted}"
            print(family, seed, found, details, flush=True)
            outcomes.append(outcome)
        table.append(summarise(family, outcomes))
    print(
        "\n| Family | Problems | Agree | Inconclusive | Condemned or failed | 10% caught "
        "| 10% excused | CPU seconds: median, nine in ten |\n" + "|---" * 8 + "|"
    )
    print("\n".join(row for row, _ in table))
    return int(not all(passes for _, passes in table))


if __name__ == "__main__":
    sys.exit(main())
