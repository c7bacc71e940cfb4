"""A graph in the core, with the user's own names for its nodes."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._console import Console
from ._display import objects
from ._edges import Edges, edges_of
from ._errors import InputError
from ._keywords import as_data, is_path
from ._tables import Table, column, index_columns, is_a, is_frame, named_columns, text

# The name of a graph in memory, in summaries and figures.
GIVEN = "given graph"

TABLE_ONLY = ("ends", "header", "no_header", "separator", "missing", "bipartite")

# The core's numbers of nodes have 32 bits. It has a lower limit of its own.
MOST_NODES = 2**32 - 1

# So many cells show whether a column holds nodes.
SAMPLE = 100


def reading_options() -> list[str]:
    """The keywords that say how to read a graph."""
    return _core.keywords("inspect")


def _texts(names: Sequence[Hashable]) -> list[str]:
    """A text of its own for each node, for messages and files. So 1 and "1" become 1 and '1'."""
    for spell in (text, repr):
        texts = list(map(spell, names))
        if all(texts) and len(set(texts)) == len(texts):
            return texts
    return [f"{own} #{node}" for node, own in enumerate(texts)]


def _integers(texts: Sequence[str]) -> NDArray[np.int64] | None:
    """The numbers that the texts are, if every one is spelt as Python spells it."""
    try:
        numbers = list(map(int, texts))
        return np.array(numbers, dtype=np.int64) if list(map(str, numbers)) == texts else None
    except (ValueError, OverflowError):
        return None


def _frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The columns of a frame of edges or of a matrix, with its index if that names anything."""
    columns = list(named_columns(frame))
    if not is_a(frame, "pandas", "DataFrame"):
        return columns
    index, headings = frame.index, [text(heading) for heading in frame.columns]
    is_positional = headings == list(map(str, range(len(headings))))
    is_square = len(index) == len(headings) and set(map(text, index)) == set(headings)
    if is_square and not (is_positional and list(map(text, index)) == headings):
        return [(None, index), *columns]
    is_counter = index.dtype.kind in "iu" and index.name is None
    return columns if is_counter else [*index_columns(index), *columns]


class Network:
    """A graph that the core holds."""

    def __init__(self, core: _core.Graph, names: Sequence[Hashable] | None = None) -> None:
        """Without `names`, the core has found them in a file or a table."""
        self.core, self._names = core, names
        self.is_numbered = isinstance(names, range)
        self._are_integers = False
        self._is_file = False
        self._objects: dict[str, Hashable] = {}

    @classmethod
    def of(
        cls, console: Console, graph: Any, options: Mapping[str, Any], notes: bool = True
    ) -> "Network":
        """Reads a file or a graph in memory. `options` are the keywords for reading."""
        keywords = as_data(options)
        if is_path(graph):
            network = cls(_core.Graph.read(console, keywords | as_data({"graph": graph}), notes))
            network._is_file = True
            return network
        if is_frame(graph) and options.get("format") == "edge-index":
            graph = np.asarray(graph)
        if is_frame(graph):
            return cls._of_columns(console, _frame_columns(graph), keywords, notes)
        edges = edges_of(graph, options.get("format"))
        if isinstance(edges, Edges):
            return cls._of_edges(console, edges, keywords, notes)
        columns = [(own.heading, own.cells) for own in edges]
        return cls._of_columns(console, columns, keywords | {"format": None}, notes)

    @classmethod
    def _of_columns(
        cls, console: Console, columns: list[tuple[Any, Any]], keywords: dict[str, Any], notes: bool
    ) -> "Network":
        found: dict[str, Hashable] = {}

        def spell(value: Any) -> str:
            own = text(value)
            if type(value) is not str and own and isinstance(value, Hashable):
                found.setdefault(own, value)
            return own

        table = [column(heading, cells, spell) for heading, cells in columns]
        network = cls(_core.Graph.from_table(console, keywords, notes, table))
        if len(network.texts) == len(table) and network._known <= {own.heading for own in table}:
            # Only the headings name the nodes of this matrix.
            network._objects = {text(heading): heading for heading, _ in columns}
        else:
            network._objects = found
            network._follow(table)
        return network

    @classmethod
    def _of_edges(
        cls, console: Console, edges: Edges, keywords: dict[str, Any], notes: bool
    ) -> "Network":
        for name in TABLE_ONLY:
            if keywords.get(name) is not None and keywords[name] is not False:
                raise InputError(f"`{name}` is only for a graph in a file or a table")
        names = edges.names
        if not 0 < len(names) <= MOST_NODES:
            raise InputError(f"the graph has {'too many' if names else 'no'} nodes")
        first, second = (np.ascontiguousarray(ends, np.uint32) for ends in edges.ends)
        nodes = len(names) if isinstance(names, range) else _texts(names)
        core = _core.Graph.from_edges(console, keywords, notes, nodes, (first, second), edges.data)
        if edges.is_directed and core.unrepeated_edges:
            console.warn("the graph is directed or not symmetric; the directions are ignored")
        if core.conflicting_weights:
            console.warn(
                f"pairs of nodes have several weights ({core.conflicting_weights} of them); the "
                "largest similarity is kept, and they are not summed"
            )
        return cls(core, names)

    @functools.cached_property
    def texts(self) -> list[str]:
        """Each node's name in the core."""
        return self.core.names()

    @functools.cached_property
    def _known(self) -> set[str]:
        return set(self.texts)

    @functools.cached_property
    def _spellings(self) -> dict[Hashable, str]:
        return dict(zip(self.names().tolist(), self.texts, strict=True))

    def spell(self, value: Any) -> str:
        """The core's name for the node `value`, or else its text."""
        if self._is_file or self.is_numbered or not isinstance(value, Hashable):
            return text(value)
        is_truth = isinstance(value, bool | np.bool_)
        return text(value) if is_truth else self._spellings.get(value) or text(value)

    def has(self, value: Any) -> bool:
        return self.spell(value) in self._known

    def _holds_nodes(self, cells: NDArray[Any] | list[str]) -> bool:
        sample = [own for own in map(text, cells[:SAMPLE]) if own]
        return 2 * sum(own in self._known for own in sample) > len(sample)

    def _follow(self, table: Table) -> None:
        """Takes the nodes for integers if the columns that hold them are numbers."""
        kinds = {isinstance(own.cells, list) for own in table if self._holds_nodes(own.cells)}
        self._are_integers = kinds == {False}

    def follow_ids(self, tables: Iterable[Table]) -> None:
        """Gives the nodes of a file the type that they have in the caller's own `tables`."""
        if self._is_file:
            self._follow([own for table in tables for own in table])

    def names(self) -> NDArray[Any]:
        """Each node's name, as the caller has it."""
        if isinstance(self._names, range):
            return np.arange(len(self._names))
        names = self._names
        if names is None:
            integers = _integers(self.texts) if self._are_integers else None
            if integers is not None:
                return integers
            names = [self._objects.get(own, own) for own in self.texts]
        are_integers = all(type(name) is int and abs(name) < 2**63 for name in names)
        return np.array(names, dtype=np.int64) if are_integers else objects(names)
