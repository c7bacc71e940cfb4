"""Lists the edges of whatever stands for a graph, without importing the library that made it."""

import numbers
import sys
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._keywords import is_list

FORMATS = ("edge-list", "edge-index", "adjacency-matrix")
VIEWS = "networkx.classes.reportviews"
USUAL_ENDS = (("source", "target"), ("from", "to"))


@dataclass
class Edges:
    """A graph as it was given, with any self-loops, repeats and directions."""

    names: Sequence[Hashable]
    """The nodes. A `range` if they have only numbers."""
    ends: tuple[NDArray[Any], NDArray[Any]]
    """The numbers of each edge's two nodes."""
    weights: Sequence[Any] | NDArray[Any] | None = None
    """Each edge's weight, or `None` where it has none."""
    is_directed: bool = False
    """Whether an edge that is not also given in reverse loses its direction."""


def is_a(value: object, module: str, name: str) -> bool:
    """Whether `value` is of a library's class, which it cannot be unless that has been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix")


def is_table(value: object) -> bool:
    """Whether `value` is meant as a dict. networkx's views and one of SciPy's formats are not."""
    is_view = any(is_a(value, VIEWS, name) for name in ("NodeView", "OutEdgeView"))
    return isinstance(value, Mapping) and not is_view and not is_sparse(value)


def is_absent(value: object) -> bool:
    """Whether `value` is `None`, NaN or pandas' NA."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def edges_of(graph: Any, keys: Sequence[Hashable], format: Any, ends: Any) -> Edges:
    """The edges of `graph`, with the weights under the first of `keys` that it has."""
    is_frame = is_a(graph, "pandas", "DataFrame")
    if ends is not None and not is_frame:
        raise InputError("`ends` is only for files and data frames")
    if format is not None and format not in FORMATS:
        raise InputError(f"the `format` of an array is one of {', '.join(FORMATS)}")
    if is_a(graph, "networkx", "Graph"):
        return _from_networkx(graph, keys)
    if is_a(graph, VIEWS, "OutEdgeView"):
        return _from_rows(list(graph.data()), keys)
    if is_a(graph, "igraph", "Graph"):
        return _from_igraph(graph, keys)
    if is_sparse(graph):
        return _from_sparse(graph)
    if is_frame:
        return _from_frame(graph, keys, ends)
    if isinstance(graph, np.ma.MaskedArray) and np.ma.is_masked(graph):
        raise InputError("the graph's array has masked entries; fill them, or drop their rows")
    if hasattr(graph, "__array__"):
        return _from_array(np.asarray(graph), keys, format)
    if not is_list(graph):
        raise TypeError(
            "a graph is a path, a networkx or igraph graph, a SciPy sparse matrix, or an array, "
            f"list or data frame of edges, and not a {type(graph).__name__}"
        )
    rows = list(graph)
    # Lists in a list may be a matrix. Tuples are edges.
    if format not in (None, "edge-list") or (rows and all(_are_numbers(row) for row in rows)):
        if len({len(row) if isinstance(row, Collection) else 0 for row in rows}) > 1:
            raise InputError("the graph's rows are not equally long")
        array = np.array(rows)
        if (format or _layout(array)) != "edge-list":
            return _from_array(array, keys, format)
    return _from_rows(rows, keys)


def _are_numbers(row: object) -> bool:
    return isinstance(row, list) and all(isinstance(cell, numbers.Real) for cell in row)


def _attribute(attributes: Sequence[Mapping[Any, Any]], keys: Sequence[Hashable]) -> Any:
    key = next((key for key in keys if any(key in own for own in attributes)), None)
    return None if key is None else [own.get(key) for own in attributes]


def _pairs(flat: Sequence[Any] | NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    first, second = np.asarray(flat, dtype=np.int64).reshape(-1, 2).T
    return first, second


def _from_networkx(graph: Any, keys: Sequence[Hashable]) -> Edges:
    number = {name: node for node, name in enumerate(graph)}
    ends, attributes = [], []
    for first, second, own in graph.edges(data=True):
        ends += [number[first], number[second]]
        attributes.append(own)
    return Edges(list(number), _pairs(ends), _attribute(attributes, keys), graph.is_directed())


def _from_igraph(graph: Any, keys: Sequence[Hashable]) -> Edges:
    names = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
    if None in names or len(set(names)) < len(names):
        raise InputError("give each vertex a `name` of its own, or delete that attribute")
    weights = next((graph.es[key] for key in keys if key in graph.es.attributes()), None)
    return Edges(names, _pairs(graph.get_edgelist()), weights, graph.is_directed())


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"an adjacency matrix must be square, and this has the shape {shape}; if its rows and "
            "columns are two kinds of node, pass scipy.sparse.bmat([[None, B], [B.T, None]])"
        )


def _from_sparse(matrix: Any) -> Edges:
    _check_square(matrix.shape)
    # To SciPy, repeated entries stand for their sum.
    entries = matrix.tocoo(copy=True)
    if not getattr(matrix, "has_canonical_format", False):
        entries = entries.tocsr().tocoo()
    return _from_entries(range(matrix.shape[0]), entries.row, entries.col, entries.data)


def _from_dense(matrix: NDArray[Any], names: Sequence[Hashable]) -> Edges:
    _check_square(matrix.shape)
    rows, columns = np.nonzero(matrix)
    return _from_entries(names, rows, columns, matrix[rows, columns])


def _from_entries(
    names: Sequence[Hashable], rows: NDArray[Any], columns: NDArray[Any], values: NDArray[Any]
) -> Edges:
    if values.dtype.kind not in "biuf":
        raise InputError(f"an adjacency matrix must hold real numbers, not {values.dtype}")
    # Even without weights such an entry is no edge: the matrix may be a Laplacian.
    for bad in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
        raise InputError(
            f"the adjacency matrix has {values[bad]} in row {rows[bad]}, column {columns[bad]}; "
            "its entries must be finite and not negative"
        )
    if not values.all():
        rows, columns, values = (array[values != 0] for array in (rows, columns, values))
    is_triangle = (rows <= columns).all() or (rows >= columns).all()
    return Edges(names, (rows, columns), values, is_directed=not is_triangle)


def _layout(array: NDArray[Any]) -> str:
    """The one of `FORMATS` that an array can have."""
    if array.ndim != 2:
        raise InputError(f"an array of edges has two dimensions, not the shape {array.shape}")
    rows, columns = array.shape
    is_numeric = array.dtype.kind in "biuf"
    if columns > 3:
        if rows not in (2, columns):
            raise InputError(
                f"an array of the shape {array.shape} is neither a square matrix nor edges, which "
                "have two columns of nodes and perhaps one of weights"
            )
        return "edge-index" if rows == 2 else "adjacency-matrix"
    rival = "edge-index" if array.shape == (2, 3) else None
    if rows == columns and is_numeric:
        is_symmetric = rows == 3 and (array == array.T).all()
        if is_symmetric or not array.diagonal().any() or np.isin(array, (0, 1)).all():
            rival = "adjacency-matrix"
    if rival:
        raise InputError(
            f"an array of the shape {array.shape} can be read in two ways; pass "
            f'format="edge-list" if each row is an edge, or else format="{rival}"'
        )
    return "edge-list"


def _from_array(array: NDArray[Any], keys: Sequence[Hashable], format: str | None) -> Edges:
    format = format or _layout(array)
    if format == "adjacency-matrix":
        return _from_dense(array, range(len(array)))
    array = array.T if format == "edge-index" else array
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InputError("each edge needs two nodes, and may have a weight")
    if array.dtype.kind not in "iuf":
        return _from_rows(array.tolist(), keys)
    listed = array[:, :2].ravel()
    if array.dtype.kind == "f":
        # Beyond this, floats cannot tell neighbouring whole numbers apart.
        largest = 2 ** (np.finfo(listed.dtype).nmant + 1)
        for bad in listed[~((abs(listed) < largest) & (np.floor(listed) == listed))][:1]:
            raise InputError(f"the array of edges has the node {bad}, which is no whole number")
        listed = listed.astype(np.int64)
    names, ends = _number_in_order(listed)
    return Edges(names, _pairs(ends), array[:, 2] if array.shape[1] == 3 else None)


def _number_in_order(listed: NDArray[Any]) -> tuple[list[int], NDArray[Any]]:
    """Numbers whole names in the order in which they first appear, as in a file."""
    count = len(listed)
    # Small names can index a table, which saves a slow sort.
    if count and listed.min() >= 0 and listed.max() < count:
        names, places = np.arange(int(listed.max()) + 1), listed.astype(np.int64)
    else:
        names, places = np.unique(listed, return_inverse=True)
    first = np.full(len(names), count)
    np.minimum.at(first, places, np.arange(count))
    order = np.argsort(first)
    return names[order[first[order] < count]].tolist(), np.argsort(order)[places]


def _from_rows(rows: Sequence[Any], keys: Sequence[Hashable]) -> Edges:
    number: dict[Hashable, int] = {}
    ends, attributes = [], []
    for row in rows:
        cells = list(row) if is_list(row) else []
        nodes, rest = cells[:2], cells[2:]
        is_named = all(isinstance(node, Hashable) and not is_absent(node) for node in nodes)
        if len(cells) not in (2, 3) or not is_named:
            raise InputError(f"{row!r} is not an edge: give two nodes, and perhaps a weight")
        ends += [number.setdefault(node, len(number)) for node in nodes]
        own = rest[0] if rest else {}
        attributes.append(own if isinstance(own, Mapping) else {keys[0]: own})
    return Edges(list(number), _pairs(ends), _attribute(attributes, keys))


def _from_frame(frame: Any, keys: Sequence[Hashable], ends: Any) -> Edges:
    headings = list(frame.columns)
    if len(set(headings)) < len(headings):
        raise InputError("two columns of the data frame have one name; rename one")
    if ends is None and headings == list(frame.index):
        is_numbered = headings == list(range(len(headings)))
        if is_numbered:
            return _from_array(frame.to_numpy(), keys, None)
        return _from_dense(frame.to_numpy(), headings)
    if ends is None:
        usual = (pair for pair in USUAL_ENDS if set(pair) <= set(headings))
        ends = next(usual, headings if len(headings) == 2 else ())
    ends = ends.split(",") if isinstance(ends, str) else list(ends)
    if len(set(ends)) != 2 or not set(ends) <= set(headings):
        raise InputError(f"name the two columns of nodes with `ends=(a, b)`, among {headings}")
    edges = _from_rows(list(zip(frame[ends[0]], frame[ends[1]], strict=True)), keys)
    edges.weights = next((frame[key].tolist() for key in keys if key in headings), None)
    return edges
