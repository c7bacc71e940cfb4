#!/usr/bin/env python3
"""Check the stored results against Figs. 3, 5 and 7 of Urry & Sollich, JMLR 14 (2013) 1801-1835.

The published curves are not part of this project. Give them as a CSV file with the columns
figure, ensemble, curve, noise, nu and error. Exits 1 if a curve is missing or differs, and 2 if a
file cannot be read.
"""

import argparse
import bisect
import csv
import math
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

RESULTS = Path(__file__).resolve().parent.parent / "results"

# The share of a published curve's points that must lie within the stored range of ν.
COVERAGE = 0.9


@dataclass(frozen=True, order=True)
class Point:
    """A point on log-log axes, where the standard error is a relative one."""

    x: float
    y: float
    std_error: float


@dataclass(frozen=True)
class Deviation:
    """Published over stored, minus 1, at one ν, and how large that may be."""

    nu: float
    value: float
    allowed: float

    def __str__(self) -> str:
        return f"{self.value:+6.1%} at nu {self.nu:<7g} ({self.allowed:.1%} allowed)"


Curves = dict[tuple[str, ...], list[Point]]


def read(path: Path, columns: list[str]) -> Curves:
    """Group the rows by the given columns and the noise level."""
    curves: Curves = defaultdict(list)
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            nu, error = float(row["nu"]), float(row["error"])
            if nu > 0:
                name = (*(row[column] for column in columns), f"{float(row['noise']):g}")
                spread = float(row.get("std_error", 0)) / error
                curves[name].append(Point(math.log(nu), math.log(error), spread))
    return {name: sorted(points) for name, points in curves.items()}


def published_noise(method: str, noise: float, nu: float) -> float:
    """The published curves' own relative error, from their Monte Carlo noise and their drawing.

    At low noise the paper's simulation and cavity curves differ from each other by up to 13% for
    0.1 < ν ≤ 0.5, and by up to 33% beyond, where rare events rule.
    """
    if method == "eigenvalue":
        return 0.02
    if noise >= 0.1 or nu <= 0.1:
        return 0.05
    return 0.15 if nu <= 0.5 else 0.40


def polynomial(points: list[Point], x: float) -> Point:
    """The polynomial through the points, at x."""
    weights = [math.prod((x - q.x) / (p.x - q.x) for q in points if q is not p) for p in points]
    y = sum(weight * point.y for weight, point in zip(weights, points, strict=True))
    return Point(
        x, y, math.hypot(*(w * point.std_error for w, point in zip(weights, points, strict=True)))
    )


def interpolate(curve: list[Point], x: float) -> tuple[Point, float] | None:
    """The cubic through the four nearest points and its error, or None outside the curve's range.

    The error is taken as the distance to the cubics one point to either side. It matters only at
    the sharp knee of a low-noise curve.
    """
    if len(curve) < 4 or not curve[0].x <= x <= curve[-1].x:
        return None
    start = bisect.bisect([point.x for point in curve], x) - 2
    starts = (max(0, min(start + shift, len(curve) - 4)) for shift in (0, -1, 1))
    cubic, *others = (polynomial(curve[first : first + 4], x) for first in starts)
    return cubic, max(abs(other.y - cubic.y) for other in others)


def deviations(
    published: list[Point], stored: list[Point], method: str, noise: float
) -> list[Deviation]:
    """Compare at each published ν, allowing for its noise, interpolation and 3 standard errors."""
    found = []
    for point in published:
        if interpolated := interpolate(stored, point.x):
            ours, slack = interpolated
            nu = math.exp(point.x)
            allowed = published_noise(method, noise, nu) + slack + 3 * ours.std_error
            found.append(Deviation(nu, math.expm1(point.y - ours.y), allowed))
    return found


def check(published: Curves, results: Path) -> int:
    """Print each curve's worst deviation, and return the number of curves that fail."""
    figures = {name[0] for name in published}
    runs = {n: read(results / f"2013-fig{n}" / "curves.csv", ["panel", "method"]) for n in figures}
    failures = 0
    for (figure, ensemble, method, noise), points in published.items():
        stored = runs[figure].get((ensemble, method, noise), [])
        found = deviations(points, stored, method, float(noise))
        if len(found) < COVERAGE * len(points):
            passed, detail = False, f"the stored run covers {len(found)} of {len(points)} points"
        else:
            worst = max(found, key=lambda one: abs(one.value))
            tightest = max(found, key=lambda one: abs(one.value) / one.allowed)
            passed = all(abs(one.value) <= one.allowed for one in found)
            detail = f"worst {worst}" + ("" if tightest is worst else f", tightest {tightest}")
        failures += not passed
        mark = "ok" if passed else "FAIL"
        print(f"{mark:4} Fig. {figure} {ensemble:11} {method:10} noise {noise:6} {detail}")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", type=Path, help="the CSV file of published curves")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder of stored runs")
    arguments = parser.parse_args()
    try:
        published = read(arguments.published, ["figure", "ensemble", "curve"])
        if not published:
            parser.error(f"{arguments.published} holds no curve")
        failures = check(published, arguments.results)
    except KeyError as column:
        parser.error(f"a file has no column {column}")
    except (OSError, ValueError, ZeroDivisionError) as error:
        parser.error(str(error))
    print(f"{len(published) - failures} of {len(published)} published curves match.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
