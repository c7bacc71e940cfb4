#!/usr/bin/env python3
"""Check a run of configs/reference.toml against the independent tables in reference/.

Every row of both tables must be in the run. Exits 1 if one is missing or differs, and 2 if the
run cannot be read.
"""

import argparse
import csv
import math
import sys
from dataclasses import dataclass
from pathlib import Path

REFERENCE = Path(__file__).resolve().parent.parent / "reference"

Row = dict[str, str]
Key = tuple[str, str, str, str]


@dataclass(frozen=True)
class Table:
    """A reference table, and how far a run may be from it."""

    method: str
    std_errors: float
    relative: float


TABLES = [Table("cavity", 4.0, 1e-3), Table("eigenvalue", 0.0, 1e-5)]

# Error bars above this fraction would let the check pass whatever the values are.
LOOSEST = 0.02


def read(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def key(panel: str, method: str, row: Row) -> Key:
    return panel, method, f"{float(row['noise']):.9g}", f"{float(row['nu']):.9g}"


def check(table: Table, run: dict[Key, Row]) -> bool:
    """Print every row that fails and a summary, and say whether all passed."""
    rows = read(REFERENCE / f"fig1-{table.method}.csv")
    failures = 0
    closest = (0.0, "no row")
    for row in rows:
        where = key(f"{row['ensemble']}-p{row['p']}", table.method, row)
        place = "{}, {}, noise {}, nu {}".format(*where)
        fault = None
        if (point := run.get(where)) is None:
            fault = "missing from the run"
        else:
            value, expected = float(point["error"]), float(row["error"])
            combined = math.hypot(float(point["std_error"]), float(row.get("std_error", 0)))
            allowed = table.std_errors * combined + table.relative * expected
            used = abs(value - expected) / allowed
            detail = f"{value / expected - 1:+.2e} relative, with {allowed / expected:.2e} allowed"
            closest = max(closest, (used, f"{place}: {detail}"))
            if point["status"] == "not-converged":
                fault = "did not converge"
            elif not float(point["std_error"]) <= LOOSEST * expected:
                fault = f"its standard error is above {LOOSEST:.0%}"
            elif not used <= 1:
                fault = detail
        if fault:
            failures += 1
            print(f"FAIL {place}: {fault}")
    print(f"{table.method}: {len(rows) - failures} of {len(rows)} rows match. Worst: {closest[1]}")
    return failures == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's output folder")
    curves = parser.parse_args().run / "curves.csv"
    try:
        run = {key(row["panel"], row["method"], row): row for row in read(curves)}
        passed = [check(table, run) for table in TABLES]
    except KeyError as column:
        parser.error(f"{curves} has no column {column}")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
