"""Puts what is said about nodes into tables: lists of them, their labels and their covariates."""

import numbers
from collections.abc import Hashable, Mapping, Sized
from typing import Any

import numpy as np

from ._edges import VIEWS, is_table
from ._errors import InputError
from ._keywords import is_list
from ._network import Network
from ._tables import Table, column, index_columns, is_a, is_frame, named_columns, text, values_of

# These keywords name columns, which pandas may head with anything.
COLUMN_NAMES = ("column", "node_column")
ID_HEADINGS = ("node", "id", "name")


def as_tables(
    network: Network, given: Mapping[str, Any], options: dict[str, Any]
) -> tuple[dict[str, Table], list[tuple[Table, str | None]]]:
    """The tables of what is `given` in memory, and those of covariates with their columns of nodes.

    The `options` that speak of columns become what the core takes.
    """
    options |= {name: text(options[name]) for name in COLUMN_NAMES if name in options}
    if isinstance(options.get("where"), Mapping):
        options["where"] = [
            f"{text(name)}={text(value)}"
            for name, values in options["where"].items()
            for value in (values if is_list(values) else [values])
        ]
    key, tables = options.get("node_column"), {}
    for name, value in given.items():
        if is_frame(value):
            tables[name] = _frame(network, value)
        elif name == "labels":
            options["column"] = text(getattr(value, "name", None)) or "label"
            tables[name] = _by_node(network, value, options["column"], name, key)
        elif value is not None:
            tables[name] = _listed(network, value, name, key)

    covariates = options.pop("covariates", None)
    if covariates is None:
        return tables, []
    if isinstance(covariates, str) or _are_names(covariates):
        options["covariates"] = (
            covariates if isinstance(covariates, str) else list(map(text, covariates))
        )
        return tables, []
    return tables, _covariates(network, covariates, given.get("labels"), key)


def node_values(network: Network | None, values: Any, what: str) -> Table:
    """A table of `values` by node, for a graph in memory or else in a file.

    Entry i of an array belongs to the node named i.
    """
    spell = text if network is None else network.spell
    if is_a(values, "pandas", "Series"):
        nodes, values = values.index.tolist(), values.to_numpy()
    elif is_table(values):
        nodes, values = list(values), list(values.values())
    else:
        values = np.asarray(values)
        nodes = list(range(values.size))
        if values.ndim != 1 or (network is not None and network.texts != list(map(str, nodes))):
            raise InputError(
                f"`{what}` as an array needs one value for each node, and nodes that are "
                "0, 1, 2, … in that order; otherwise give a dict or a pandas Series by node"
            )
    return [column("node", nodes, spell), column("value", values)]


def _are_names(value: Any) -> bool:
    is_names = isinstance(value, list | tuple) or is_a(value, "pandas", "Index")
    return is_names and all(isinstance(one, Hashable) for one in value)


def _index(network: Network, index: Any) -> Table:
    levels = index_columns(index, whole=len(index) > 0 and network.has(index[0]))
    return [column(heading, cells, network.spell) for heading, cells in levels]


def _frame(network: Network, frame: Any) -> Table:
    """The columns of a frame, after its index, as `to_csv` would write them."""
    table = [column(heading, cells, network.spell) for heading, cells in named_columns(frame)]
    if not is_a(frame, "pandas", "DataFrame"):
        return table
    # An index that repeats a column says nothing more.
    headings = {own.heading for own in table}
    return [*(own for own in _index(network, frame.index) if own.heading not in headings), *table]


def _by_node(network: Network, values: Any, heading: str, what: str, key: str | None) -> Table:
    """A table of nodes and `values`, which are under `heading`."""
    nodes: Table
    if is_a(values, "pandas", "Series"):
        nodes = _index(network, values.index)
        if len(nodes) == 1 and (key or nodes[0].heading == heading):
            nodes = [nodes[0]._replace(heading=key or "")]
    elif is_table(values):
        nodes, values = [column(key or "node", list(values), network.spell)], list(values.values())
    elif network.is_numbered and is_list(values) and isinstance(values, Sized):
        nodes = [column(key or "node", network.names())]
        if getattr(values, "ndim", 1) != 1 or len(values) != len(nodes[0].cells):
            size = len(nodes[0].cells)
            raise InputError(f"`{what}` as an array needs one value for each of {size} nodes")
    else:
        raise InputError(
            f"`{what}` must be a dict or a pandas Series by node, or a table; an array will do "
            "only where the nodes have no names, as in a matrix"
        )
    return [*nodes, column(heading, values)]


def _listed(network: Network, nodes: Any, what: str, key: str | None) -> Table:
    """A list of nodes with any repeats, or a dict of their counts."""
    if is_table(nodes) and what == "observed":
        for name, count in nodes.items():
            if not isinstance(count, numbers.Integral) or int(count) < 0:
                raise InputError(
                    f"`observed` gives the node {name!r} {count!r} examples, which is no whole "
                    "number from 0 up; if these are labels, pass list(labels)"
                )
        return _by_node(
            network, {name: int(count) for name, count in nodes.items()}, "count", what, key
        )
    if is_a(nodes, "pandas", "Series"):
        if nodes.dtype.kind == "b":
            nodes = nodes.index[nodes.to_numpy(dtype=bool, na_value=False)]
        elif len(nodes) and all(map(network.has, nodes.index)):
            raise InputError(
                f"the nodes of `{what}` could be the values of the Series or its index; pass its "
                ".tolist() or its .index"
            )
    if is_a(nodes, VIEWS, "NodeView"):
        nodes = list(nodes)
    if not is_list(nodes):
        raise InputError(f"`{what}` must be a list of nodes or a path, not {type(nodes).__name__}")
    if isinstance(nodes, tuple) and network.has(nodes):
        raise InputError(f"`{what}` must be a list of nodes; for this one, pass [{nodes!r}]")
    names = values_of(nodes)
    if isinstance(names, np.ndarray) and names.ndim > 1:
        names = names.tolist()
    if isinstance(names, list):
        if any(isinstance(name, bool | np.bool_) for name in names):
            raise InputError(f"`{what}` must list nodes, and not True or False for each")
        # The rows of an array stand for nodes that are tuples.
        names = [tuple(one) if isinstance(one, list) else one for one in names]
    return [column(None, names, network.spell)]


def _covariates(
    network: Network, values: Any, labels: Any, key: str | None
) -> list[tuple[Table, str | None]]:
    """A table for a frame of covariates, or one for each in a dict."""
    if is_a(values, "pandas", "Series"):
        values = {"covariate" if values.name is None else values.name: values}
    if is_frame(values):
        table = [column(heading, cells, network.spell) for heading, cells in named_columns(values)]
        ids = [
            own.heading for own in table if own.heading == key or own.heading.lower() in ID_HEADINGS
        ]
        if not is_a(values, "pandas", "DataFrame") or (ids and values.index.name is None):
            return [(table, key if key in ids else next(iter(ids), None))]
    elif not isinstance(values, Mapping):
        raise InputError(
            "`covariates` must be names of columns beside the labels, a data frame, or a dict from "
            "each covariate's name to its values"
        )
    tables: list[tuple[Table, str | None]] = []
    for name, own in values.items():
        what = f"covariates[{name!r}]"
        if is_a(own, "pandas", "Series"):
            _check_rows(network, own.index, labels, what)
        table = _by_node(network, own, text(name), what, None)
        tables.append((table, "1" if len(table) == 2 else None))
    return tables


def _check_rows(network: Network, index: Any, labels: Any, what: str) -> None:
    """Refuses an unnamed index that may number rows: its own, or those of the frame of labels."""
    if index.name is not None or index.nlevels > 1:
        return
    if len(index) < len(network.texts) and index.tolist() == list(range(len(index))):
        raise InputError(
            f"the index of `{what}` may just number its rows; set it to the nodes, or if it holds "
            'them, name it with .rename_axis("node")'
        )
    if not is_a(labels, "pandas", "DataFrame") or labels.index.name is not None:
        return
    if not index.isin(labels.index).all():
        return
    rows = list(map(network.spell, labels.index))
    for heading, cells in labels.items():
        nodes = list(map(network.spell, cells))
        if nodes != rows and 2 * len(set(nodes)) > len(nodes) and all(map(network.has, cells)):
            raise InputError(
                f"the index of `{what}` may hold nodes, or rows of `labels`, whose nodes are in "
                f"{heading!r}; name columns of `labels` instead, or give the index the name `node`"
            )
