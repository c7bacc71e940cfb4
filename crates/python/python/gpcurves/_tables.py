"""Turns pandas, polars and Arrow tables into plain columns, without importing those libraries.

Nothing here decides what a column means. The core reads the columns as it reads those of a file.
"""

import numbers
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Spell: TypeAlias = Callable[[Any], str]


class Column(NamedTuple):
    heading: str
    cells: NDArray[Any] | list[str]
    """64-bit integers, floats with NaN for a gap, or texts with "" for one."""
    is_categorical: bool = False


Table: TypeAlias = list[Column]


def is_a(value: object, module: str, name: str) -> bool:
    """Whether `value` is of a library's class, which it cannot be unless that has been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_absent(value: object) -> bool:
    """Whether `value` is `None`, NaN, or pandas' NA or NaT."""
    if type(value) in (str, int):
        return False
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def is_frame(value: object) -> bool:
    classes = [("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame")]
    classes += [("pyarrow", "Table"), ("pyarrow", "RecordBatch")]
    has_fields = isinstance(value, np.ndarray) and value.dtype.names is not None
    return has_fields or any(is_a(value, *own) for own in classes)


def text(value: Any) -> str:
    """A value as a file would hold it."""
    if type(value) in (str, int):
        return str(value)
    if is_absent(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    return str(value).removesuffix(" 00:00:00") if hasattr(value, "hour") else str(value)


def values_of(cells: Any) -> NDArray[Any] | list[Any]:
    """The cells of any library's column: an array if they are plain numbers, and else a list."""
    is_arrow = hasattr(cells, "to_pylist")
    if is_arrow and sys.modules["pyarrow"].types.is_primitive(cells.type) and not cells.null_count:
        cells = np.asarray(cells)
    elif is_arrow:
        return list(cells.to_pylist())
    elif is_a(cells, "polars", "Series") and cells.dtype.is_numeric() and not cells.null_count():
        cells = cells.to_numpy()
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and not np.ma.is_masked(cells):
        return np.asarray(cells)
    if isinstance(cells, np.ndarray):
        # As a list, dates and durations would pass for numbers.
        return list(cells) if cells.dtype.kind in "mM" else list(cells.tolist())
    return list(cells.to_list() if hasattr(cells, "to_list") else cells)


def _is_number(value: object) -> bool:
    """Whether a float holds `value` exactly, or as well as it is known."""
    if type(value) is float or value is None:
        return True
    if isinstance(value, numbers.Integral):
        return not isinstance(value, bool | np.timedelta64) and abs(int(value)) < 2**53
    return isinstance(value, numbers.Real) or is_absent(value)


def column(heading: object, cells: Any, spell: Spell = text) -> Column:
    """A column of any library, or a list. `spell` gives the text of what is no number."""
    kind = str(getattr(cells, "dtype", getattr(cells, "type", ""))).lower()
    name = "" if heading is None else text(heading)
    is_categorical = kind.startswith(("categor", "enum", "dictionary"))
    if kind == "geometry":
        return Column(name, [""] * len(cells))
    values = values_of(cells)
    if isinstance(values, np.ndarray) and values.dtype != np.uint64:
        dtype = np.float64 if values.dtype.kind == "f" else np.int64
        return Column(name, np.ascontiguousarray(values, dtype), is_categorical)
    if all(map(_is_number, values)):
        floats = [np.nan if is_absent(value) else value for value in values]
        return Column(name, np.array(floats, dtype=np.float64), is_categorical)
    return Column(name, list(map(spell, values)), is_categorical)


def named_columns(frame: Any) -> Iterable[tuple[Any, Any]]:
    """The heading and the cells of each column, without pandas' index."""
    if is_a(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if is_a(frame, "pandas", "DataFrame"):
        return list(frame.items())
    if is_a(frame, "polars", "DataFrame"):
        return zip(frame.columns, frame.get_columns(), strict=True)
    if isinstance(frame, np.ndarray):
        return [(name, frame[name]) for name in frame.dtype.names or ()]
    # Arrow keeps the unnamed index of a pandas frame under a name of its own.
    names = [None if name == "__index_level_0__" else name for name in frame.column_names]
    return sorted(zip(names, frame.columns, strict=True), key=lambda own: own[0] is not None)


def index_columns(index: Any, whole: bool = False) -> list[tuple[Any, Any]]:
    """The columns of pandas' index. Named levels are columns of their own, unless `whole`."""
    if index.nlevels > 1 and not whole and None not in index.names:
        return [(name, index.get_level_values(k)) for k, name in enumerate(index.names)]
    return [(index.name, index)]
