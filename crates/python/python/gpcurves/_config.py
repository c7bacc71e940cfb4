"""Writes Python values as a config, and takes out the graphs and functions that it cannot hold."""

import json
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._console import Console
from ._edges import is_table
from ._errors import InputError
from ._keywords import is_list, is_path, plain
from ._network import GIVEN, Network, reading_options
from ._theory import Theory, default_name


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


class Objects:
    """The graphs and theories in memory that a run's settings held."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.graphs: list[tuple[str, _core.Graph]] = []
        self.theories: list[tuple[str | None, str, Theory]] = []
        """Each with its panel, or `None` for all, and its name."""

    def take(self, settings: Mapping[str, Any], panel: str | None = None) -> dict[str, Any]:
        """The settings without their functions, and with a path in place of each graph."""
        rest = {key: value for key, value in settings.items() if value is not None}
        for key, kind in [("graph", {"kind": "file"}), ("student_graph", {})]:
            if key in rest:
                # A dict with other keys than texts is a graph, as lists of neighbours.
                has_keys = is_table(rest[key]) and all(isinstance(one, str) for one in rest[key])
                table = rest[key] if has_keys else {**kind, "path": rest[key]}
                rest[key] = self._graph({**kind, **table}) if "path" in table else table
        if "theory" in rest:
            files = self._theories(rest.pop("theory"), panel)
            rest |= {"theory": files} if files else {}
        if panel is None and is_list(rest.get("panel")):
            rest["panel"] = [
                self.take(own, own.get("name") or f"panel-{number}") if is_table(own) else own
                for number, own in enumerate(rest["panel"], 1)
            ]
        return rest

    def _graph(self, table: dict[str, Any]) -> dict[str, Any]:
        graph = table["path"]
        if is_path(graph) or (isinstance(graph, list) and graph and all(map(is_path, graph))):
            return table
        reading = {name: table[name] for name in reading_options() if name in table}
        path = f"{GIVEN} {len(self.graphs) + 1}" if self.graphs else GIVEN
        self.graphs.append((path, Network.of(self.console, graph, reading).core))
        return table | {"path": path}

    def _theories(self, theory: Any, panel: str | None) -> list[Any]:
        """Keeps the functions, and returns the tables that name files."""
        files = []
        for one in theory if is_list(theory) else [theory]:
            if callable(one):
                self.theories.append((panel, default_name(one), one))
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
