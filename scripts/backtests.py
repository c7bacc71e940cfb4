#!/usr/bin/env python3
"""Backtest `fit` on a folder of real data sets, by one method with no setting for any.

    backtests.py FOLDER [NAME ...] [--repeats R] [--suggest K]

FOLDER/index.json lists the sets, which are not part of this project. Each has edges.csv, and
values.csv with a column `value`. Exits 1 if the pooled 90% ranges cover under 85%, or the forecasts
miss by more than a power law does.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import BINARY, prepare, print_header, print_row, timed

# What the labels are out of, or their known error: part of the data, and no setting of the method.
COLUMNS = {
    "scotland-lip": "--exposure=expected",
    "nyc-injuries": "--exposure=population",
    "georgia-acs": "--std-error=se",
}
SEED = 2026
LEAST_COVERAGE = 0.85


def backtest(folder: Path, flags: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as out:
        command = [BINARY, "backtest", folder / "edges.csv", "--labels", folder / "values.csv"]
        command += ["--column=value", f"--seed={SEED}", f"--out={out}", "--json", "--quiet"]
        column = [COLUMNS[folder.name]] if folder.name in COLUMNS else []
        answer: dict[str, Any] = json.loads(timed([*command, *column, *flags]).output)
    return answer


def trials(answer: dict[str, Any]) -> list[tuple[bool, float, float]]:
    """For each forecast: whether its range holds the real error, its miss, and the power law's."""
    real = answer["real"]["rmse"]["value"]
    return [
        (
            trial["rmse_low"] <= real <= trial["rmse_high"],
            abs((trial["rmse"] / real) ** 2 - 1),
            abs((trial["power_law_rmse"] / real) ** 2 - 1),
        )
        for trial in answer["trials"]
    ]


def scores(rows: list[tuple[bool, float, float]]) -> tuple[float, float, float]:
    held, misses, rivals = zip(*rows, strict=True)
    return statistics.fmean(held), statistics.median(misses), statistics.median(rivals)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--suggest", type=int)
    arguments = parser.parse_args()
    given = {name: getattr(arguments, name) for name in ("repeats", "suggest")}
    flags = [f"--{name}={value}" for name, value in given.items() if value is not None]
    index = json.loads((arguments.folder / "index.json").read_text(encoding="utf-8"))
    prepare()
    print_header(
        *("Data", "Likelihood", "Pilots → budget", "Error", "Neighbours'", "Linear"),
        *("95% intervals hold", "90% ranges cover", "Median miss", "Power law's", "Suggestions"),
    )
    pooled = []
    for name in arguments.names or [data["name"] for data in index["data"]]:
        answer = backtest(arguments.folder / name, flags)
        real, contest = answer["real"], answer["suggestions"]
        variance = real["rmse"]["value"] ** 2 / real["relative_mse"]["value"]
        errors = [
            real[key]["value"] ** 2 / variance for key in ("rmse", "neighbours_rmse", "linear_rmse")
        ]
        pilots = ", ".join(str(score["pilot"]) for score in answer["pilots"])
        words = {True: "better", False: "worse", None: "no clear difference"}
        print_row(
            *(f"`{name}`", real["likelihood"], f"{pilots} → {answer['budget']}"),
            *(f"{error:.2f}" for error in errors),
            *(f"{share:.0%}" for share in (real["coverage"]["value"], *scores(trials(answer)))),
            words[contest["better"]] if contest else "",
        )
        pooled += trials(answer)
    coverage, miss, rival = scores(pooled)
    print_row(
        f"All {len(pooled)} forecasts",
        *[""] * 6,
        *(f"{x:.0%}" for x in (coverage, miss, rival)),
        "",
    )
    sys.exit(coverage < LEAST_COVERAGE or miss >= rival)


if __name__ == "__main__":
    main()
