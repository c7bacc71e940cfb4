"""A graph in the core, with the user's own names for its nodes."""

import functools
import json
import numbers
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._console import Console
from ._display import objects
from ._edges import Edges, edges_of, is_absent
from ._errors import InputError
from ._keywords import switch

# The name of a graph in memory, in summaries and figures.
GIVEN = "given graph"

FILE_ONLY = ("header", "no_header", "separator", "missing", "bipartite")

# The core's numbers of nodes have 32 bits. It has a lower limit of its own.
MOST_NODES = 2**32 - 1


def reading_options() -> list[str]:
    """The keywords that say how to read a graph."""
    return _core.keywords("inspect")


def floats(values: Any, what: str) -> NDArray[np.float64]:
    """The values as floats, with NaN for those that are absent."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return np.ma.filled(values.astype(np.float64), np.nan)

    def number(value: Any) -> float:
        if is_absent(value):
            return np.nan
        try:
            if isinstance(value, str | bytes) or np.ndim(value) or np.iscomplexobj(value):
                raise TypeError
            return float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{what} must be numbers, and one is {reprlib.repr(value)}") from None

    return np.array([value if type(value) is float else number(value) for value in values])


def _texts(names: Sequence[Hashable]) -> list[str]:
    """A text of its own for each node, for messages and files. So 1 and "1" become 1 and '1'."""
    for spell in (str, repr):
        texts = list(map(spell, names))
        if all(texts) and len(set(texts)) == len(texts):
            return texts
    return [f"{text} #{node}" for node, text in enumerate(texts)]


def _varies(weights: Any) -> bool:
    if isinstance(weights, np.ndarray) and weights.dtype.kind in "biuf":
        return bool((weights != weights[:1]).any())
    return len({weight if isinstance(weight, numbers.Real) else None for weight in weights}) > 1


def _weights(edges: Edges, keys: Sequence[Hashable]) -> NDArray[np.float64]:
    if edges.weights is None and len(edges.ends[0]):
        raise InputError(
            f"weights were asked for, but no edge has {' or '.join(map(repr, keys))}; name their "
            "attribute with `weight_column`, or leave `weighted` out"
        )
    weights = floats([] if edges.weights is None else edges.weights, "weights")
    for bad in np.flatnonzero(np.isnan(weights))[:1]:
        first, second = (edges.names[ends[bad]] for ends in edges.ends)
        raise InputError(f"the edge from {first!r} to {second!r} has no weight")
    return weights


class Network:
    """A graph that the core holds."""

    def __init__(
        self,
        console: Console,
        core: _core.Graph,
        names: Sequence[Hashable] | None = None,
        has_weights: bool = False,
    ) -> None:
        """Without `names` the graph is from a file, and has that file's."""
        self.console, self.core, self._names, self.has_weights = console, core, names, has_weights
        self.is_numbered = isinstance(names, range)

    @classmethod
    def convert(cls, console: Console, graph: object, options: Mapping[str, Any]) -> "Network":
        """Hands over a graph in memory. `options` are those of a graph file."""
        for name in FILE_ONLY:
            if options.get(name) is not None and options[name] is not False:
                raise InputError(f"`{name}` is only for a graph in a file")
        column, weighted = options.get("weight_column"), options.get("weighted")
        invert = switch("invert_weights", options.get("invert_weights"))
        is_wanted = switch("weighted", weighted) or invert or column is not None
        if is_wanted and weighted is not None and not weighted:
            raise InputError("`weighted=False` does not go with the other options about weights")
        keys = [*(("length", "distance") if invert else ()), "weight", "weights", "value"]
        keys = keys if column is None else [column]

        edges = edges_of(graph, keys, options.get("format"), options.get("ends"))
        names = edges.names
        if not 0 < len(names) <= MOST_NODES:
            raise InputError(f"the graph has {'too many' if names else 'no'} nodes")
        first, second = (ends.astype(np.uint32).tobytes() for ends in edges.ends)
        core = _core.Graph.build(
            console,
            len(names),
            None if isinstance(names, range) else json.dumps(_texts(names)).encode(),
            (first, second),
            _weights(edges, keys).tobytes() if is_wanted else None,
            invert,
        )
        has_weights = edges.weights is not None and _varies(edges.weights)
        if has_weights and not is_wanted and weighted is None:
            console.warn(
                "the graph's weights are ignored; pass weighted=True to use them as similarities, "
                "invert_weights=True if they are lengths, or weighted=False to confirm this"
            )
        if edges.is_directed and core.unrepeated_edges:
            console.warn("the graph is directed or not symmetric; the directions are ignored")
        if core.conflicting_weights:
            console.warn(
                f"pairs of nodes have several weights ({core.conflicting_weights} of them); the "
                "largest similarity is kept, and they are not summed"
            )
        return cls(console, core, names, has_weights or is_wanted)

    def names(self) -> NDArray[Any]:
        """Each node's name."""
        if self._names is None:
            return objects(json.loads(self.core.names(self.console)))
        return np.arange(self.core.size) if self.is_numbered else objects(self._names)

    @functools.cached_property
    def _number(self) -> dict[Hashable, int]:
        return {name: node for node, name in enumerate(self._names or ())}

    def find(self, names: Sequence[Any]) -> list[int | None]:
        """The number of the node of each name, if there is one."""
        if self._names is None:
            texts = json.dumps(list(map(str, names))).encode()
            found: list[int | None] = json.loads(self.core.find(self.console, texts))
            return found
        return [self._number.get(name) if isinstance(name, Hashable) else None for name in names]

    def numbers(self, names: Sequence[Any], what: str) -> NDArray[np.uint32]:
        """As `find`, for names that must all be nodes."""
        found = self.find(names)
        if None in found:
            raise InputError(
                f"`{what}` has the node {reprlib.repr(names[found.index(None)])}, which is not in "
                f"the graph; its nodes are {reprlib.repr(self.names()[:7].tolist())}"
            )
        return np.array(found, dtype=np.uint32)
