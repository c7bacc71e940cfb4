"""What the commands return. All of it is plain data, and can be pickled."""

import functools
import json
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._console import Console
from ._display import Figure, Table, figures, from_csv, objects, page
from ._errors import InputError
from ._functions import name_of
from ._theory import Theory, evaluate


class Answer:
    """What every result has. It prints as the command's summary."""

    data: dict[str, Any]
    """What the command prints under `--json`."""
    warnings: list[str]
    """What was in doubt. Each was also given to `warnings.warn`."""
    notes: list[str]
    """The choices that were made."""

    def __init__(self, parts: Mapping[str, Any], console: Console) -> None:
        self.data = json.loads(parts["json"])
        self.warnings, self.notes = console.warnings, console.notes
        self._summary: str = parts["summary"].rstrip()

    def __repr__(self) -> str:
        return self._summary


def _no_spectrum() -> NDArray[np.float64]:
    raise InputError("results do not keep the `eigenvalues`; pass this theory to `run`")


class Results(Answer):
    """The curves and verdicts of `run` or `load`. `data` is the content of `results.json`."""

    curves: Table
    """Every point, as in `curves.csv`."""
    verdicts: Table
    """A verdict for each theory, panel and noise level, as in `verdicts.csv`."""
    crossings: Table | None
    """The ν that reaches each of `target_errors`, if the config has those."""
    distributions: Table | None
    """Histograms of the nodes' variances, if the config has `distributions`."""
    by_degree: Table | None
    """The mean variance at each degree, if the config has `distributions`."""

    def __init__(self, parts: Mapping[str, Any], console: Console) -> None:
        super().__init__(parts, console)
        self._json = parts["json"]
        tables = {name: from_csv(parts[name]) for name in parts if name.endswith(".csv")}
        self.curves, self.verdicts = tables["curves.csv"], tables["verdicts.csv"]
        self.crossings, self.by_degree = tables.get("crossings.csv"), tables.get("by-degree.csv")
        self.distributions = tables.get("distributions.csv")

    @functools.cached_property
    def figures(self) -> dict[str, Figure]:
        """`figure`, and where the run has them, `finite-size` and `distributions`."""
        with Console(quiet=True) as console:
            return figures(_core.figures(console, self._json))

    @property
    def figure(self) -> Figure:
        """The learning curves."""
        return self.figures["figure"]

    def table(
        self, format: Literal["markdown", "latex", "csv"] = "markdown", *, name: str = "results"
    ) -> str:
        """What `reproduce table` prints for a folder called `name`."""
        with Console(quiet=True) as console:
            return _core.table(console, self._json, name, format)

    def with_theory(
        self, theory: Theory, *, name: str | None = None, panel: str | None = None
    ) -> "Results":
        """New results in which `theory(nu, noise)` is drawn and judged too. Nothing is run again.

        Args:
            theory: A function of ν and σ² that returns the error. It may name the panel's
                parameters too, as in `run`.
            name: Its name in tables and figures. The default is the function's.
            panel: The one panel to add it to. The default is all.
        """
        name = name_of(theory, "theory") if name is None else name
        panels = {one["name"]: one for one in self.data["panels"]}
        if panel is not None and panel not in panels:
            raise InputError(f"there is no panel {panel!r}; use one of {', '.join(panels)}")
        theories = []
        for own in panels if panel is None else [panel]:
            points = panels[own]["points"]
            judges = [point for point in points if point["method"] in ("simulation", "cavity")]
            grid = sorted({(point["noise"], point["nu"]) for point in judges or points})
            theories.append((own, name, evaluate(name, theory, grid, panels[own], _no_spectrum)))
        with Console(quiet=True) as console:
            console.warnings, console.notes = list(self.warnings), list(self.notes)
            return Results(_core.report(console, self._json, theories), console)

    def _repr_html_(self) -> str:
        return page(self._summary, self.figure)


class Inspection(Answer):
    """The answer of `inspect`. `data` has the degrees, the clustering and how it was read."""

    nodes: int
    """The number of nodes."""
    edges: int
    """The number of edges, without self-loops and repeats."""
    components: int
    """The number of connected components."""

    def __init__(self, parts: Mapping[str, Any], console: Console) -> None:
        super().__init__(parts, console)
        self.nodes, self.edges = self.data["nodes"], self.data["edges"]
        self.components = self.data["components"]
        self.notes = [_core.in_keywords(note) for note in self.data["notes"]]


def _numbers(values: Iterable[float | None]) -> NDArray[np.float64]:
    return np.array(list(values), dtype=np.float64)


class Prediction(Answer):
    """The answer of `predict`. Errors are shares of the prior variance."""

    curves: Table
    """The `error` and its `std_error` for each `kernel` and number of `labels`."""
    targets: Table
    """The `labels` that each `kernel` needs for each `error`, with the 95% range `low` to `high`.

    `kind` is `about`, or else `at-most` or `more-than`, which have no range.
    """
    results: Results
    """The run behind the answers."""

    def __init__(self, parts: Mapping[str, Any], console: Console) -> None:
        super().__init__(parts, console)
        self.results = Results(_core.report(console, parts["results.json"], []), console)
        answers = self.data["answers"]
        steps = [(one["name"], step) for one in answers for step in one["curve"]]
        self.curves = Table(
            kernel=objects(name for name, _ in steps),
            labels=np.array([step["labels"] for _, step in steps]),
            error=_numbers(step["error"]["value"] for _, step in steps),
            std_error=_numbers(step["error"]["std_error"] for _, step in steps),
            status=objects(step["error"]["status"] for _, step in steps),
        )
        targets = [(one["name"], target) for one in answers for target in one["targets"]]
        needs = [target["needs"] for _, target in targets]
        self.targets = Table(
            kernel=objects(name for name, _ in targets),
            error=_numbers(target["error"] for _, target in targets),
            kind=objects(need["kind"] for need in needs),
            labels=np.array([need["labels"] for need in needs]),
            low=_numbers(need.get("low") for need in needs),
            high=_numbers(need.get("high") for need in needs),
        )

    @property
    def figure(self) -> Figure:
        """The learning curves."""
        return self.results.figure

    def _repr_html_(self) -> str:
        return page(self._summary, self.figure)


class Variances(Answer):
    """The answer of `variance`. `data` leaves out the list of nodes."""

    nodes: Table
    """Each `node`, with its `prior_variance`, `posterior_variance` and the command's other columns.

    The rows are in the order of the graph's nodes.
    """
    suggestions: list[Hashable]
    """The nodes to label next, best first."""

    def __init__(self, parts: Mapping[str, Any], console: Console, names: NDArray[Any]) -> None:
        super().__init__(parts, console)
        self.nodes = Table(node=names)
        for kind in ("variance", "std_error"):
            for name in (f"prior_{kind}", f"posterior_{kind}"):
                self.nodes[name] = parts[name]
        self.nodes["solver"] = objects([self.data["solver"]]).repeat(len(names))
        for name in ("degree", "examples"):
            self.nodes[name] = parts[name].astype(np.int64)
        suggested = parts["suggested"].astype(np.int64)
        self.suggestions = names[suggested].tolist()
        listed = self.data["suggestions"]
        for one, name in zip(listed, self.suggestions, strict=True):
            one["node"] = name
        if listed:
            for name, values in [
                ("suggestion", range(1, len(listed) + 1)),
                ("error_after", [one["error_after"] for one in listed]),
                ("error_after_std_error", [one["std_error"] for one in listed]),
            ]:
                self.nodes[name] = np.full(len(names), np.nan)
                self.nodes[name][suggested] = values


class Fit(Answer):
    """The answer of `fit`, in the labels' units. `data` has the model, the checks and targets."""

    nodes: Table
    """Each `node`, with its `label`, `mean`, `sd` and the other columns of `nodes.csv`.

    The rows are in the order of the graph's nodes.
    """
    forecast: Table
    """The `rmse` for each total of `labels`, with the 90% range `rmse_low` to `rmse_high`."""
    suggestions: list[Hashable]
    """The nodes to label next, best first."""
    figure: Figure
    """The forecast, and the leave-one-out check."""
    map: Figure
    """The predictions on the graph, their uncertainty, and the suggested nodes."""
    groups: Table | None
    """Each `group`, with its `mean` and the other columns of `groups.csv`, if there are groups."""

    def __init__(self, parts: Mapping[str, Any], console: Console, names: NDArray[Any]) -> None:
        super().__init__(parts, console)
        self.nodes, self.forecast = from_csv(parts["nodes.csv"]), from_csv(parts["forecast.csv"])
        self.nodes["node"] = names
        # Nodes without a rank have NaN, which sorts last.
        ranked = np.argsort(self.nodes["suggestion"])[: len(self.data["suggestions"])]
        self.suggestions = self.data["suggestions"] = names[ranked].tolist()
        self.groups = from_csv(parts["groups.csv"]) if "groups.csv" in parts else None
        self.figure, self.map = (figures(parts)[name] for name in ("figure", "map"))

    def _repr_html_(self) -> str:
        return page(self._summary, self.map, self.figure)


class Backtest(Answer):
    """The answer of `backtest`. `data` has the scores."""

    trials: Table
    """Every forecast, as in `trials.csv`."""
    figure: Figure
    """The forecasts beside the real error."""

    def __init__(self, parts: Mapping[str, Any], console: Console) -> None:
        super().__init__(parts, console)
        self.trials, self.figure = from_csv(parts["trials.csv"]), figures(parts)["backtest"]

    def _repr_html_(self) -> str:
        return page(self._summary, self.figure)
