#!/usr/bin/env python3
"""Redraw a run's learning curves with matplotlib, as a start for a figure of your own."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
MARKERS = {"simulation": "o", "extrapolated": "D"}
DASHES = ["-", "--", ":", "-."]

Row = dict[str, str]


def draw(rows: list[Row]) -> Figure:
    """Plot each panel, with a colour per noise level and a line style per theory."""
    curves: dict[tuple[str, str, str, str], list[Row]] = defaultdict(list)
    for row in rows:
        curves[row["panel"], row["method"], row["nodes"], row["noise"]].append(row)
    panels = list(dict.fromkeys(row["panel"] for row in rows))
    noises = list(dict.fromkeys(row["noise"] for row in rows))
    methods = list(dict.fromkeys(row["method"] for row in rows))

    figure = Figure(figsize=(4.5 * len(panels) + 3, 4.5), layout="constrained")
    axes = dict(zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True))
    legend = {}
    for (panel, method, nodes, noise), points in curves.items():
        nu, error, bar = ([float(p[key]) for p in points] for key in ("nu", "error", "std_error"))
        style = MARKERS.get(method, DASHES[methods.index(method) % len(DASHES)])
        colour = COLOURS[noises.index(noise) % len(COLOURS)]
        label = f"{method}{f' (V = {nodes})' if nodes else ''}, σ² = {noise}"
        legend[label] = axes[panel].errorbar(nu, error, bar, fmt=style, color=colour, markersize=3)
        axes[panel].set(xscale="log", yscale="log", xlabel="ν", ylabel="ε")
        axes[panel].set_title(f"{panel} ({points[0]['sampling']} sampling)", parse_math=False)
    labels = [label.replace("$", r"\$") for label in legend]
    figure.legend(list(legend.values()), labels, loc="outside right center", fontsize="small")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run's output folder, or its curves.csv")
    parser.add_argument("figure", type=Path, help="the file to write, such as figure.pdf")
    arguments = parser.parse_args()
    table = arguments.run / "curves.csv" if arguments.run.is_dir() else arguments.run
    try:
        with table.open(newline="", encoding="utf-8") as file:
            draw(list(csv.DictReader(file))).savefig(arguments.figure, dpi=200)
    except KeyError as column:
        parser.error(f"{table} has no column {column}")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
