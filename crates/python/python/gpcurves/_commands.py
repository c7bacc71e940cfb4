"""The commands about a graph of your own."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, SupportsFloat, TypeAlias, Unpack

from . import _nodes
from ._console import Console
from ._errors import FileError, InputError
from ._keywords import FilePath, as_data, check_keywords, is_path
from ._network import Network, reading_options
from ._options import Codes, Likelihood, Model, Numbers, Reading
from ._results import Backtest, Fit, Inspection, Prediction, Variances
from ._tables import is_frame

Nodes: TypeAlias = FilePath | Iterable[Hashable]


def _ask(command: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], Console, Network]:
    """Runs a command with all the `arguments` of its function."""
    options = {**arguments, **arguments["options"]}
    del options["options"]
    graph = options.pop("graph")
    with Console(options.pop("quiet")) as console:
        network, parts = _answer(console, command, graph, options)
    return parts, console, network


def _answer(
    console: Console, command: str, graph: object, options: dict[str, Any]
) -> tuple[Network, dict[str, Any]]:
    """Options that are paths stay keywords, and the others' data go by memory."""
    check_keywords(command, options)
    options = {name: value for name, value in options.items() if value is not None}
    data = {name: options.pop(name, None) for name in ("observed", "candidates", "labels")}
    for name, value in data.items():
        if is_path(value) and not os.path.exists(value):
            advice = "" if name == "labels" else f"; if that is a node, pass [{value!r}]"
            raise FileError(f"`{name}`: there is no file {os.fspath(value)!r}{advice}")
    reading = {name: options.pop(name) for name in reading_options() if name in options}
    # The notes of `inspect` are part of its answer.
    network = Network.of(console, graph, reading, notes=command != "inspect")
    options |= {name: value for name, value in data.items() if is_path(value)}
    given = {name: value for name, value in data.items() if not is_path(value)}
    # These are the values that `column` speaks of.
    main = "labels" if command in ("fit", "backtest") else "observed"
    if "column" in options and not (is_path(data[main]) or is_frame(data[main])):
        raise InputError(f"`column` needs `{main}` in a file or a data frame")
    if main != "labels":
        del given["labels"]
    tables, covariates = _nodes.as_tables(network, given, options)
    network.follow_ids([*tables.values(), *(table for table, _ in covariates)])
    keywords = as_data(options | reading | {"graph": graph if is_path(graph) else None})
    return network, network.core.answer(console, command, keywords, tables, covariates)


def inspect(graph: object, *, quiet: bool = False, **options: Unpack[Reading]) -> Inspection:
    """Describes a graph: what was read, its degrees, components and loops.

    Every graph becomes simple and undirected: self-loops are dropped, and repeated edges merged.

    Args:
        graph: A path; a networkx, igraph or libpysal graph; a dict of neighbours; an adjacency
            matrix; or an array, a list or a pandas, polars or Arrow table of edges. Nodes keep
            their names. A matrix's are 0, 1, 2 and so on.
        quiet: Shows no progress or notes.
        weighted: By default a `weight`, and the entries of a matrix, are used as similarities.
            `False`, or `unweighted=True`, ignores them. `True` also takes numbers of another name.
        invert_weights: The weights are lengths, so their inverses are used.
        weight_column: The attribute or column of the weights, if it is not `weight`.
        format: The format of a file. For an array or a table, `edge-list`, `adjacency-matrix` and
            so on. By default it is told from the content.
        ends, missing, bipartite, exact_names: For files and tables, as for `reproduce inspect`.
        header, separator: For files, likewise.
    """
    parts, console, _ = _ask("inspect", locals())
    found = Inspection(parts, console)
    if not is_path(graph):
        found.data["format"] = None
        found.data["warnings"] = list(found.warnings)
    return found


def predict(
    graph: object,
    *,
    target_error: Numbers | None = None,
    budget: Numbers | None = None,
    observed: Nodes | Mapping[Any, int] | None = None,
    column: str | None = None,
    candidates: Nodes | None = None,
    sampling: Literal["distinct", "fixed", "poisson"] | None = None,
    precision: SupportsFloat | None = None,
    cavity: Literal["auto", "always", "never"] | None = None,
    fresh: bool = False,
    quiet: bool = False,
    **options: Unpack[Model],
) -> Prediction:
    """Finds how many labels a graph needs, if the function is drawn from the kernel.

    Args:
        graph: As for `inspect`, whose options apply too.
        target_error: The errors to find the labels for, as shares of the prior variance (0.1).
        budget: Numbers of labels to find the error for.
        observed, column: The labels in hand, as for `variance`. Budgets then count further ones.
        candidates: The nodes that can be labelled, or a file of them (all).
        sampling: How the labelled nodes are drawn (`distinct`).
        precision: The relative standard error of each point (0.01).
        cavity: When to measure the cavity method's bias (`auto`).
        fresh: Ignores the work saved in `out`.
        quiet: Shows no progress or notes.
        **options: Those of `variance`, but `out` is a folder, and `p` or `lengthscale` may be a
            list. The default is three random walks, of 2, 10 and 30 steps.
    """
    parts, console, _ = _ask("predict", locals())
    with console:
        return Prediction(parts, console)


def variance(
    graph: object,
    observed: Nodes | Mapping[Any, int] | None = None,
    *,
    column: str | None = None,
    suggest: int | None = None,
    candidates: Nodes | None = None,
    precision: SupportsFloat | None = None,
    quiet: bool = False,
    **options: Unpack[Model],
) -> Variances:
    """Finds each node's variance before and after some labels, and suggests nodes to label.

    Args:
        graph: As for `inspect`, whose options apply too.
        observed: The labelled nodes: a list, in which a repeat is a further label, a dict from
            nodes to their numbers of labels, or a file.
        column: A column of values in that file. Rows without one do not count.
        suggest: Chooses this many nodes, whose labels would lower the mean error most.
        candidates: The nodes that may be suggested, or a file of them (all).
        precision: The iterative solver's relative standard error at each node.
        quiet: Shows no progress or notes.
        kernel: `random-walk`, with `p` (10) and `a` (2); `diffusion`, with `lengthscale`; or
            `matern`, with `lengthscale` and `smoothness`. By default it follows from those. It
            may also be a dict, as in a config or in a fit's `data`.
        normalisation: Scales the prior variances to 1 on average (`global`) or everywhere.
        noise: The noise variance of a label, where the prior variance is 1 (0.1).
        out: A CSV file to write. `force` replaces one that exists.
        memory: The memory that may be used, in GB (all).
        laplacian, isolated_laplacian, solver, seed, threads, node_column: As for the command.
    """
    parts, console, network = _ask("variance", locals())
    with console:
        return Variances(parts, console, network.names())


def fit(
    graph: object,
    labels: object,
    *,
    column: Hashable | None = None,
    covariates: object = None,
    categorical: str | Iterable[str] | None = None,
    pool: bool = False,
    keep_value: Codes | None = None,
    likelihood: Likelihood | None = None,
    exposure: str | None = None,
    trials: str | None = None,
    std_error: str | None = None,
    candidates: Nodes | None = None,
    budget: Numbers | None = None,
    target_rmse: Numbers | None = None,
    threshold: SupportsFloat | None = None,
    groups: str | None = None,
    positions: str | Iterable[str] | None = None,
    suggest: int | None = None,
    quiet: bool = False,
    **options: Unpack[Model],
) -> Fit:
    """Learns the model from labels, predicts every node, and forecasts the error of more labels.

    Args:
        graph: As for `inspect`, whose options apply too.
        labels: A dict or a pandas Series by node, a data frame, or a file. `None` and NaN mean
            "not labelled". At least five nodes need a label.
        column: The labels' column in a data frame or file. `node_column` is that of the nodes.
        covariates: What enters the mean: names of columns beside the labels, a data frame, or a
            dict from names to dicts or Series. Each is needed at labels and candidates.
        categorical: The columns whose numbers are categories.
        pool: Takes the rows of one node as repeats, whatever other columns say.
        keep_value: Values that look like codes for "no value", but are none.
        likelihood: The law of a label. The default is the one that predicts best.
        exposure: For counts, the column of the population, area or time that each is out of.
        trials: For successes, the column of the numbers of trials.
        std_error: For estimates, the column of their known standard errors.
        candidates: The nodes that can be labelled, on which the error is measured (all).
        budget: Totals of labels to forecast the error for, those in hand included.
        target_rmse: Errors to find the labels for, in the labels' units.
        threshold: Gives each node's probability that the function, or its rate, is above this.
        groups: The column that puts the nodes into groups, for the mean over each.
        positions: The two columns that place the nodes on the map.
        suggest: Chooses this many candidates to label next.
        quiet: Shows no progress or notes.
        **options: Those of `variance`, but `out` is a folder. What is given of the kernel or the
            `noise` is fixed, and the rest is learnt. `noise` is in the square of the labels' units.
    """
    parts, console, network = _ask("fit", locals())
    with console:
        return Fit(parts, console, network.names())


def backtest(
    graph: object,
    labels: object,
    *,
    column: Hashable | None = None,
    covariates: object = None,
    categorical: str | Iterable[str] | None = None,
    pool: bool = False,
    keep_value: Codes | None = None,
    likelihood: Likelihood | None = None,
    exposure: str | None = None,
    trials: str | None = None,
    std_error: str | None = None,
    pilot: Numbers | None = None,
    budget: int | None = None,
    repeats: int | None = None,
    suggest: int | None = None,
    quiet: bool = False,
    **options: Unpack[Model],
) -> Backtest:
    """Hides labels, and checks how well `fit` forecasts the error on your data.

    Args:
        graph, labels, column, covariates, categorical, pool, keep_value: As for `fit`.
        likelihood, exposure, trials, std_error, quiet, **options: As for `fit`.
        pilot: The numbers of labels to forecast from (10% and 30% of the budget).
        budget: The number to forecast for (1000 or three pilots, at most 80% of the labels).
        repeats: The number of random orders of the labels (10).
        suggest: Sets this many suggested labels against random ones (the smallest pilot).
    """
    parts, console, _ = _ask("backtest", locals())
    return Backtest(parts, console)
