"""Reads what is said about nodes: lists of them, their labels and their covariates."""

import numbers
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._edges import VIEWS, is_a, is_table
from ._errors import InputError
from ._keywords import is_list, is_path
from ._network import Network, floats

# As in a file of observed nodes.
MOST_EXAMPLES = 10**9


def _listed(network: Network, nodes: Any, what: str) -> NDArray[np.uint32]:
    """The numbers of the nodes in a list, with any repeats."""
    if is_a(nodes, "pandas", "Series"):
        if nodes.dtype.kind == "b":
            nodes = nodes.index[nodes.to_numpy(dtype=bool, na_value=False)]
        elif len(nodes) and None not in network.find(nodes.index.tolist()):
            raise InputError(
                f"the nodes of `{what}` could be the values of the Series or its index; pass its "
                ".tolist() or its .index"
            )
    if is_a(nodes, VIEWS, "NodeView"):
        nodes = list(nodes)
    if not is_list(nodes) or is_a(nodes, "pandas", "DataFrame"):
        raise InputError(f"`{what}` must be a list of nodes or a path, not {type(nodes).__name__}")
    if isinstance(nodes, tuple) and network.find([nodes]) != [None]:
        raise InputError(f"`{what}` must be a list of nodes; for this one, pass [{nodes!r}]")
    names = list(nodes.tolist() if hasattr(nodes, "tolist") else nodes)
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise InputError(f"`{what}` must list nodes, and not True or False for each")
    # The rows of an array stand for nodes that are tuples.
    return network.numbers([tuple(one) if isinstance(one, list) else one for one in names], what)


def candidates(network: Network, nodes: Any) -> bytes | None:
    """The distinct nodes in rising order, unless the core is to read them from a file."""
    if nodes is None or is_path(nodes):
        return None
    return np.unique(_listed(network, nodes, "candidates")).tobytes()


def observed(network: Network, nodes: Any) -> bytes | None:
    """The number of examples at each node, unless the core is to read them from a file."""
    if nodes is None or is_path(nodes):
        return None
    size = network.core.size
    if not is_table(nodes):
        counts = np.bincount(_listed(network, nodes, "observed"), minlength=size)
        return counts.astype(np.uint32).tobytes()
    counts = np.zeros(size, dtype=np.int64)
    for node, (name, count) in zip(
        network.numbers(list(nodes), "observed"), nodes.items(), strict=True
    ):
        if not isinstance(count, numbers.Integral) or not (
            0 <= int(count) <= MOST_EXAMPLES - counts[node]
        ):
            raise InputError(
                f"`observed` gives the node {name!r} {count!r} examples, which is no whole number "
                "from 0 to 1e9; if these are labels, pass list(labels)"
            )
        counts[node] += int(count)
    return counts.astype(np.uint32).tobytes()


def _values(
    network: Network, values: Any, what: str
) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """The nodes that have a value, and those values."""
    if is_a(values, "pandas", "Series"):
        nodes, listed = network.numbers(values.index.tolist(), what), values.to_numpy()
        # The array of dates or durations would pass for numbers.
        listed = values.tolist() if listed.dtype.kind in "mM" else listed
    elif isinstance(values, Mapping):
        nodes, listed = network.numbers(list(values), what), list(values.values())
    elif network.is_numbered and isinstance(values, list | np.ndarray):
        nodes, listed = np.arange(network.core.size, dtype=np.uint32), values
        if getattr(values, "ndim", 1) != 1 or len(values) != len(nodes):
            raise InputError(f"`{what}` as an array needs one value for each of {len(nodes)} nodes")
    else:
        raise InputError(
            f"`{what}` must be a dict or a pandas Series, by node; an array will do only where the "
            "nodes have no names, as in a matrix"
        )
    found = floats(listed, f"the values of `{what}`")
    return nodes[~np.isnan(found)], found[~np.isnan(found)]


def labels(network: Network, values: Any) -> tuple[bytes, bytes, str] | None:
    """The nodes, their labels and the labels' name, unless the core is to read them from a file."""
    if is_path(values):
        return None
    nodes, found = _values(network, values, "labels")
    name = getattr(values, "name", None)
    return nodes.tobytes(), found.tobytes(), "label" if name is None else str(name)


def covariates(network: Network, columns: Any) -> list[tuple[str, bytes]]:
    """Each covariate's name and its value at every node, which is NaN where it has none."""
    if is_a(columns, "pandas", "Series"):
        columns = {"covariate" if columns.name is None else columns.name: columns}
    if not isinstance(columns, Mapping) and not is_a(columns, "pandas", "DataFrame"):
        raise InputError(
            "`covariates` must be a data frame, or a dict from each covariate's name to its values;"
            " names alone need `labels` in a data frame or a file"
        )
    dense = []
    for name, values in columns.items():
        nodes, found = _values(network, values, f"covariates[{name!r}]")
        full = np.full(network.core.size, np.nan)
        full[nodes] = found
        for node in nodes[full[nodes] != found][:1]:
            raise InputError(f"the covariate {name!r} has two values at {network.names()[node]!r}")
        dense.append((str(name), full.tobytes()))
    return dense


def column_names(value: Any) -> list[Hashable] | None:
    """The names in `covariates`, or `None` if it holds the values themselves."""
    if isinstance(value, str):
        return [value]
    is_names = isinstance(value, list | tuple) or is_a(value, "pandas", "Index")
    return list(value) if is_names and all(isinstance(one, Hashable) for one in value) else None


def split_frame(frame: Any, column: Any, node_column: Any, extra: Any) -> tuple[Any, Any]:
    """The labels and the covariates of a data frame, where `extra` is the option `covariates`."""
    names = column_names(extra)
    headings = list(frame.columns)
    for name in [column, node_column, *(names or ())]:
        if name is not None and headings.count(name) != 1:
            raise InputError(f"`labels` needs one column {name!r}, and has {headings}")
    if node_column is None and "node" in headings:
        node_column = "node"
    rest = [name for name in headings if name != node_column and name not in (names or ())]
    if column is None and len(rest) != 1:
        raise InputError(f"choose the labels' column with `column`, among {rest}")
    if column is not None and column not in rest:
        raise InputError(f"the column {column!r} cannot hold both labels and nodes or a covariate")
    frame = frame if node_column is None else frame.set_index(node_column)
    return frame[rest[0] if column is None else column], extra if names is None else frame[names]
