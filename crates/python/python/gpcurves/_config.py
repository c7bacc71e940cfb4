"""Writes Python values as a config, and takes out the objects that it cannot hold."""

import json
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core
from ._console import Console
from ._edges import is_graph, is_table
from ._errors import InputError
from ._functions import Sampler, kernel_keys, name_of
from ._keywords import is_list, is_path, plain
from ._network import GIVEN, Network, reading_options
from ._nodes import node_values
from ._tables import Table, is_a
from ._theory import Theory

# A dict with none of these keys holds values by node.
KEYS_OF_VALUES = {"path", "column", "node_column", "standardise", "standardize"}
KEYS_OF_WEIGHTS = {"degree_exponent", "blocks", *KEYS_OF_VALUES}


def toml(value: Any, key: str) -> str:
    """The value of `key` in TOML, on one line. Entries that are `None` are left out."""
    value = plain(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return repr(int(value) if isinstance(value, numbers.Integral) else float(value))
    if is_path(value):
        # TOML has the escapes of JSON, but wants the control character DEL escaped too.
        return json.dumps(os.fsdecode(value), ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, Mapping):
        return "{ " + ", ".join(entries(value, f"{key}.")) + " }"
    if is_list(value):
        return "[" + ", ".join(toml(item, key) for item in value) + "]"
    raise InputError(f"`{key}` cannot be {value!r}: give a number, a text, a list or a dict")


def entries(table: Mapping[Any, Any], within: str = "") -> Iterable[str]:
    """The lines `key = value` of a table."""
    for key, value in table.items():
        name = str(plain(key))
        if value is not None:
            is_bare = name.isascii() and name.isidentifier()
            yield f"{name if is_bare else toml(name, name)} = {toml(value, within + name)}"


def _kernel(kernel: Any) -> Any:
    """The kernel with a series in place of its function, which may stand beside other keys."""
    if is_table(kernel) and callable(kernel.get("function")):
        others = {key: value for key, value in kernel.items() if key != "function"}
        return kernel_keys(kernel["function"]) | others
    return kernel_keys(kernel) if callable(kernel) else kernel


class Objects:
    """The graphs, functions and values in memory that a run's settings held."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.graphs: list[tuple[str, _core.Graph]] = []
        self.lists: list[tuple[str, list[_core.Graph]]] = []
        self.samplers: list[tuple[str, Callable[[int, int], _core.Graph]]] = []
        self.tables: list[tuple[str, Table]] = []
        self._networks: dict[str | None, Network | None] = {}
        """The true graph of each panel, or of `None` for all, if it is in memory."""
        self.theories: list[tuple[str | None, str, Theory]] = []
        """Each with its panel, or `None` for all, and its name."""

    def take(self, settings: Mapping[str, Any], panel: str | None = None) -> dict[str, Any]:
        """The settings without their functions, and with a path in place of each object."""
        rest = {key: value for key, value in settings.items() if value is not None}
        for key, kind in [("graph", {"kind": "file"}), ("student_graph", {})]:
            if key in rest:
                # A dict with other keys than texts is a graph, as lists of neighbours.
                has_keys = is_table(rest[key]) and all(isinstance(one, str) for one in rest[key])
                table = rest[key] if has_keys else {**kind, "path": rest[key]}
                if "path" in table:
                    table, network = self._graph({**kind, **table}, key)
                    self._networks |= {panel: network} if key == "graph" else {}
                rest[key] = table
        network = self._networks.get(panel, self._networks.get(None))
        for key in ("inputs", "measure"):
            if key in rest:
                rest[key] = self._values(rest[key], key, network, KEYS_OF_WEIGHTS)
        if "kernel" in rest:
            rest["kernel"] = _kernel(rest["kernel"])
        if is_table(rest.get("teacher")):
            teacher = rest["teacher"] = dict(rest["teacher"])
            teacher["kernel"] = _kernel(teacher.get("kernel"))
            teacher["target"] = self._values(
                teacher.get("target"), "teacher.target", network, KEYS_OF_VALUES
            )
        if "theory" in rest:
            files = self._theories(rest.pop("theory"), panel)
            rest |= {"theory": files} if files else {}
        if panel is None and is_list(rest.get("panel")):
            rest["panel"] = [
                self.take(own, own.get("name") or f"panel-{number}") if is_table(own) else own
                for number, own in enumerate(rest["panel"], 1)
            ]
        return rest

    def _path(self, name: str) -> str:
        """`name`, numbered if another object has it."""
        taken = [own for own, _ in (*self.graphs, *self.lists, *self.samplers, *self.tables)]
        return f"{name} {len(taken) + 1}" if name in taken else name

    def _graph(self, table: dict[str, Any], key: str) -> tuple[dict[str, Any], Network | None]:
        graph = table["path"]
        is_sequence = isinstance(graph, list | tuple) and len(graph) > 0
        if is_path(graph) or (isinstance(graph, list) and graph and all(map(is_path, graph))):
            return table, None
        reading = {name: table[name] for name in reading_options() if name in table}
        # networkx's views of edges can be called too.
        if key == "graph" and callable(graph) and not isinstance(graph, Iterable):
            path = self._path(name_of(graph, "own sampler"))
            self.samplers.append((path, Sampler(graph, path, reading)))
        elif key == "graph" and is_sequence and all(map(is_graph, graph)):
            path = self._path("given graphs")
            self.lists.append((path, [Network.of(self.console, g, reading).core for g in graph]))
        else:
            path, network = self._path(GIVEN), Network.of(self.console, graph, reading)
            self.graphs.append((path, network.core))
            return table | {"path": path}, network
        return table | {"kind": "folder", "path": path}, None

    def _values(self, given: Any, what: str, network: Network | None, keys: set[str]) -> Any:
        """The table of a config, with a path in place of any values by node."""
        has_keys = is_table(given) and any(key in keys for key in given)
        table = dict(given) if has_keys else {"path": given}
        values = table.get("path")
        is_words = isinstance(values, list | tuple) and all(map(is_path, values))
        if is_words or not (
            is_table(values) or is_a(values, "pandas", "Series") or is_list(values)
        ):
            return given
        path = self._path("given values")
        self.tables.append((path, node_values(network, values, what)))
        return table | {"path": path}

    def _theories(self, theory: Any, panel: str | None) -> list[Any]:
        """Keeps the functions, and returns the tables that name files."""
        files = []
        for one in theory if is_list(theory) else [theory]:
            if callable(one):
                self.theories.append((panel, name_of(one, "theory"), one))
            elif isinstance(one, Mapping) and all(map(callable, one.values())):
                self.theories += [(panel, str(name), function) for name, function in one.items()]
            elif isinstance(one, Mapping) and not any(map(callable, one.values())):
                files.append(one)
            else:
                raise InputError(
                    "a `theory` is a function of nu and noise, a dict from names to such "
                    f"functions, or a dict of a `name` and a `path`, and not {one!r}"
                )
        return files
