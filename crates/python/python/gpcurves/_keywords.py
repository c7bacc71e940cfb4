"""Turns keyword arguments into plain data, from which the core fills a command's options."""

import difflib
import numbers
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from . import _core
from ._errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

# These choose what is printed or the exit status, or spread a run over processes.
SHELL_ONLY = ("json", "strict", "check", "shard", "dry_run")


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
    """Refuses a keyword that is neither one of the command's nor among `more`."""
    known = sorted({*_core.keywords(command), "quiet", *more})
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            advice = f"did you mean {near[0]!r}?" if near else f"use one of {', '.join(known)}"
            if name in SHELL_ONLY:
                advice = "that flag is only for the command line"
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}; {advice}")


def _data(name: str, value: Any) -> Any:
    value = plain(value)
    if value is None or isinstance(value, bool):
        return value
    if is_path(value):
        text = os.fsdecode(value)
        if any("\ud800" <= letter <= "\udfff" for letter in text):
            raise InputError(f"`{name}` cannot be {value!r}, which is not valid Unicode")
        return text
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
        return int(value)
    if isinstance(value, numbers.Real) and abs(value) <= sys.float_info.max:  # type: ignore[operator]
        return float(value)
    if isinstance(value, Mapping):
        return {str(key): _data(name, item) for key, item in value.items()}
    if is_list(value):
        return [_data(name, item) for item in value]
    raise InputError(f"`{name}` cannot be {value!r}: give a finite number or a text")


def as_data(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords with only those types of values that JSON has."""
    return {name: _data(name, value) for name, value in keywords.items()}
