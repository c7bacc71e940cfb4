"""Turns keyword arguments into the flags of `reproduce`, and its messages back."""

import difflib
import functools
import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from . import _core
from ._errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

COMMANDS = ("run", "inspect", "predict", "variance", "fit", "backtest")

# These choose what is printed or the exit status, or spread a run over processes.
SHELL_ONLY = ("json", "strict", "check", "shard", "dry_run", "no_header")

# Any other flag has a default, which an empty list must not bring in unnoticed.
MAY_BE_EMPTY = ("budget", "target_rmse", "missing", "set")


@functools.cache
def flags(command: str) -> dict[str, bool]:
    """The command's flags as keywords, each with whether it takes a value."""
    return {name.replace("-", "_"): takes_value for name, takes_value in _core.flags(command)}


def is_path(value: object) -> TypeGuard[FilePath]:
    return isinstance(value, str | os.PathLike)


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    """Whether `value` holds several values. Texts, mappings and arrays of no dimension do not."""
    is_single = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_single


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, and anything else as it is."""
    if not isinstance(value, np.generic | np.ndarray) or value.ndim > 0:
        return value
    # By way of its shortest digits, float32(0.1) is 0.1, and not 0.10000000149.
    return float(str(value)) if value.dtype.kind == "f" else value.item()


def switch(name: str, value: object) -> bool:
    """The value of an option that is on or off. `None` is off."""
    if value is not None and not isinstance(plain(value), bool):
        raise InputError(f"`{name}` must be True or False, not {value!r}")
    return bool(value)


def check_keywords(command: str, given: Iterable[str], more: Collection[str] = ()) -> None:
    """Refuses a keyword that is neither one of the command's flags nor among `more`."""
    known = sorted({*flags(command), *more}.difference(SHELL_ONLY))
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            advice = f"did you mean {near[0]!r}?" if near else f"use one of {', '.join(known)}"
            if name in flags(command):
                advice = "that flag is only for the command line"
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}; {advice}")


def _word(name: str, value: Any) -> str:
    value = plain(value)
    if is_path(value):
        return os.fsdecode(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"`{name}` cannot be {value!r}: give a number or a text")
    if isinstance(value, numbers.Integral):
        return str(int(value))
    # A flag that counts something takes 200.0 too.
    return repr(float(value)).removesuffix(".0")


def arguments(command: str, first: FilePath, options: Mapping[str, Any]) -> list[str]:
    """The command line for these options. Those that are `None` keep their defaults."""
    words = [command]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is None:
            continue
        if not flags(command)[name]:
            off = ["--no-header"] if name == "header" else []
            words += [flag] if switch(name, value) else off
            continue
        values = [_word(name, item) for item in (value if is_list(value) else [value])]
        if not values and name not in MAY_BE_EMPTY:
            raise InputError(f"`{name}` is empty; give a value, or None for the default")
        words += [f"{flag}={word}" for word in ([",".join(values)] if name == "ends" else values)]
    return [*words, "--", os.fsdecode(first)]


def in_python(message: str) -> str:
    """A message of the command line, with keywords in place of flags."""

    def keyword(match: re.Match[str]) -> str:
        name = match["name"].replace("-", "_")
        if name == "no_header":
            return "`header=False`"
        return f"`{name}`" if any(name in flags(command) for command in COMMANDS) else match[0]

    # Some messages name both the config key and the flag.
    message = re.sub(r"(?<=`) \(--[a-z-]+\)", "", message.removeprefix("--set "))
    message = re.sub(r"`reproduce (fit|backtest|predict|variance|inspect)`", r"`\1`", message)
    message = re.sub(r"'(--[a-z-]+) <[^>]*>'", r"\1", message)
    return re.sub(r"(?<![^\s(])--(?P<name>[a-z]+(-[a-z]+)*)\b", keyword, message)
