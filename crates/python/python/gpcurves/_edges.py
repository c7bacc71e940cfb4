"""Lists the edges of whatever stands for a graph, without importing the library that made it."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._keywords import is_list
from ._tables import Column, Table, column, is_a, is_absent

FORMATS = ("edge-list", "edge-index", "adjacency-matrix")
VIEWS = "networkx.classes.reportviews"
USUAL_ENDS = ({"source", "target"}, {"from", "to"})


@dataclass
class Edges:
    """A graph as it was given, with any self-loops, repeats and directions."""

    names: Sequence[Hashable]
    """The nodes. A `range` if they have only numbers."""
    ends: tuple[NDArray[Any], NDArray[Any]]
    """The numbers of each edge's two nodes."""
    data: NDArray[np.float64] | Table
    """The entries of a matrix, or a column for each attribute of the edges."""
    is_directed: bool = False
    """Whether an edge that is not also given in reverse loses its direction."""


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix")


def is_table(value: object) -> bool:
    """Whether `value` is meant as a dict. networkx's views and one of SciPy's formats are not."""
    is_view = any(is_a(value, VIEWS, name) for name in ("NodeView", "OutEdgeView"))
    return isinstance(value, Mapping) and not is_view and not is_sparse(value)


def is_graph(value: Any) -> bool:
    """Whether an item of a list is a whole graph, and not an edge or a row."""
    libraries = [("networkx", "Graph"), ("igraph", "Graph"), ("libpysal.weights", "W")]
    if any(is_a(value, *library) for library in libraries) or getattr(value, "ndim", 0) == 2:
        return True
    # An edge has at most three parts.
    return isinstance(value, list) and len(value) > 3 and all(map(is_list, value))


def edges_of(graph: Any, format: Any) -> Edges | Table:
    """The edges of anything but a data frame. Those that are only cells become a table."""
    if format is not None and format not in FORMATS:
        raise InputError(f"the `format` of an array is one of {', '.join(FORMATS)}")
    if is_a(graph, "networkx", "Graph"):
        return _from_networkx(graph)
    if is_a(graph, VIEWS, "OutEdgeView"):
        return _from_rows(graph.data())
    if is_a(graph, "igraph", "Graph"):
        return _from_igraph(graph)
    if is_a(graph, "libpysal.weights", "W"):
        pairs = {
            one: zip(graph.neighbors[one], graph.weights[one], strict=True)
            for one in graph.id_order
        }
        return _from_neighbours({one: dict(links) for one, links in pairs.items()})
    if is_a(graph, "libpysal.weights", "WSP"):
        return _from_sparse(graph.sparse, graph.id_order)
    if is_a(graph, "libpysal.graph", "Graph"):
        rows = ((*ends, weight) for ends, weight in graph.adjacency.items())
        return _from_rows(rows, graph.unique_ids.tolist(), is_directed=True)
    if is_sparse(graph):
        return _from_sparse(graph)
    if is_table(graph):
        if any(ends <= graph.keys() for ends in USUAL_ENDS) and _has_columns(graph):
            return [column(name, cells) for name, cells in graph.items()]
        return _from_neighbours(graph)
    if isinstance(graph, np.ma.MaskedArray) and np.ma.is_masked(graph):
        raise InputError("the graph's array has masked entries; fill them, or drop their rows")
    if hasattr(graph, "__array__"):
        return _from_array(np.asarray(graph), format)
    if not is_list(graph):
        raise TypeError(
            "a graph is a path, a networkx, igraph or libpysal graph, a dict of neighbours, a "
            f"matrix, or an array, list or table of edges, and not a {type(graph).__name__}"
        )
    listed = list(graph)
    # Lists in a list may be a matrix. Tuples are edges.
    if format not in (None, "edge-list") or (listed and all(map(_are_numbers, listed))):
        if len({len(row) if isinstance(row, Collection) else 0 for row in listed}) > 1:
            raise InputError("the graph's rows are not equally long")
        array = np.array(listed)
        if (format or _layout(array)) != "edge-list":
            return _from_array(array, format)
    return _from_rows(listed)


def _are_numbers(row: object) -> bool:
    return isinstance(row, list) and all(isinstance(cell, numbers.Real) for cell in row)


def _has_columns(graph: Mapping[Any, Any]) -> bool:
    """Whether a dict may hold the columns of a table: equally long lists that name no key."""
    if not all(isinstance(key, str) and is_list(cells) for key, cells in graph.items()):
        return False
    is_key = (isinstance(cell, str) and cell in graph for cells in graph.values() for cell in cells)
    return len({len(cells) for cells in graph.values()}) == 1 and not any(is_key)


def _attribute(name: Hashable, values: Sequence[Any]) -> Column:
    """Only numbers and texts can be weights, so other values are not spelt out."""
    kinds = (numbers.Number, str, np.generic)
    cells = [
        one if isinstance(one, kinds) or is_absent(one) else type(one).__name__ for one in values
    ]
    return column(name, [float(one) if isinstance(one, bool | np.bool_) else one for one in cells])


def _pairs(flat: Sequence[Any] | NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    first, second = np.asarray(flat, dtype=np.int64).reshape(-1, 2).T
    return first, second


def _from_igraph(graph: Any) -> Edges:
    # `Graph.from_networkx` keeps the nodes under the second name.
    key = next((key for key in ("name", "_nx_name") if key in graph.vs.attributes()), None)
    names = range(graph.vcount()) if key is None else graph.vs[key]
    if None in names or len(set(names)) < len(names):
        raise InputError("give each vertex a `name` of its own, or delete that attribute")
    data = [_attribute(name, graph.es[name]) for name in graph.es.attributes()]
    return Edges(names, _pairs(graph.get_edgelist()), data, graph.is_directed())


def _from_neighbours(graph: Mapping[Any, Any]) -> Edges:
    """Each node has a list of neighbours, or a dict from them to weights or attributes."""
    if 1 < len(graph) <= 3 and _has_columns(graph) and len(next(iter(graph.values()))) > len(graph):
        raise InputError(
            f"the keys {list(graph)} may be nodes or the headings of columns; pass a data frame, "
            "or a list of edges"
        )
    rows: list[tuple[Any, ...]] = []
    for node, others in graph.items():
        if isinstance(others, Mapping):
            rows += [(node, other, own) for other, own in others.items()]
        elif is_list(others):
            for other in others.tolist() if hasattr(others, "tolist") else others:
                is_pair = isinstance(other, tuple | list) and len(other) == 2
                has_weight = is_pair and tuple(other) not in graph and not isinstance(node, tuple)
                rows.append((node, *other) if has_weight else (node, other))
        else:
            raise InputError(
                f"the node {node!r} needs a list or dict of neighbours, not {others!r}"
            )
    return _from_rows(rows, graph)


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"an adjacency matrix must be square, and this has the shape {shape}; if its rows and "
            "columns are two kinds of node, pass scipy.sparse.bmat([[None, B], [B.T, None]])"
        )


def _from_sparse(matrix: Any, names: Sequence[Hashable] | None = None) -> Edges:
    _check_square(matrix.shape)
    # To SciPy, repeated entries stand for their sum.
    entries = matrix.tocoo(copy=True)
    if not getattr(matrix, "has_canonical_format", False):
        entries = entries.tocsr().tocoo()
    names = range(matrix.shape[0]) if names is None else list(names)
    return _from_entries(names, entries.row, entries.col, entries.data)


def _from_dense(matrix: NDArray[Any]) -> Edges:
    _check_square(matrix.shape)
    rows, columns = np.nonzero(matrix)
    return _from_entries(range(len(matrix)), rows, columns, matrix[rows, columns])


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
    return Edges(names, (rows, columns), values.astype(np.float64), is_directed=not is_triangle)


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


def _from_array(array: NDArray[Any], format: str | None) -> Edges | Table:
    format = format or _layout(array)
    if format == "adjacency-matrix":
        return _from_dense(array)
    array = array.T if format == "edge-index" else array
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InputError("each edge needs two nodes, and may have a weight")
    if array.dtype.kind not in "iuf":
        return _from_rows(array.tolist())
    listed = array[:, :2].ravel()
    if array.dtype.kind == "f":
        # Beyond this, floats cannot tell neighbouring whole numbers apart.
        largest = 2 ** (np.finfo(listed.dtype).nmant + 1)
        for bad in listed[~((abs(listed) < largest) & (np.floor(listed) == listed))][:1]:
            raise InputError(f"the array of edges has the node {bad}, which is no whole number")
    return [column(*own) for own in zip(("source", "target", "weight"), array.T, strict=False)]


def _from_networkx(graph: Any) -> Edges:
    """The rows of `graph.edges`, without a step of Python for each: a sampler gives many graphs."""
    if graph.is_multigraph() or any(map(is_absent, graph)):
        return _from_rows(graph.edges(data=True), graph, graph.is_directed())
    number = {name: node for node, name in enumerate(graph)}
    adjacency = dict(graph.adjacency())
    around = [adjacency[name] for name in number]
    first = np.repeat(np.arange(len(around)), list(map(len, around)))
    second = np.fromiter(map(number.__getitem__, chain.from_iterable(around)), np.int64)
    is_kept = (first <= second) | graph.is_directed()
    attributes = chain.from_iterable(links.values() for links in around)
    data = _attributes(list(compress(attributes, is_kept.tolist())))
    return Edges(list(number), (first[is_kept], second[is_kept]), data, graph.is_directed())


def _from_rows(
    rows: Iterable[Any], nodes: Iterable[Hashable] = (), is_directed: bool = False
) -> Edges:
    """Each row has two nodes, and perhaps a weight or a dict of attributes."""
    number = {name: node for node, name in enumerate(nodes)}
    ends, attributes = [], []
    for row in rows:
        cells = row if type(row) is tuple else tuple(row) if is_list(row) else ()
        try:
            if len(cells) not in (2, 3) or is_absent(cells[0]) or is_absent(cells[1]):
                raise TypeError
            ends += [number.setdefault(node, len(number)) for node in cells[:2]]
        except TypeError:
            raise InputError(
                f"{row!r} is not an edge: give two nodes, and perhaps a weight"
            ) from None
        own = cells[2] if len(cells) == 3 else {}
        attributes.append(own if isinstance(own, dict | Mapping) else {"weight": own})
    return Edges(list(number), _pairs(ends), _attributes(attributes), is_directed)


def _attributes(of_edges: list[Mapping[Any, Any]]) -> list[Any]:
    keys = dict.fromkeys(chain.from_iterable(of_edges))
    return [_attribute(key, [own.get(key) for own in of_edges]) for key in keys]
