"""Tables and figures, and how they show in a terminal and a notebook."""

import base64
import csv
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._keywords import FilePath

# These columns hold names, even where the names look like numbers.
NAMES = ("panel", "method", "node", "against", "group", "class")

# A long table shows this many rows at each end.
ROWS_SHOWN = 5


class Table(dict[str, NDArray[Any]]):
    """A dict of columns, each a NumPy array. `pandas.DataFrame(table)` makes a data frame.

    A number that is absent is NaN.
    """

    def _cells(self) -> tuple[list[list[str]], str]:
        """The header and the rows to show, and the size in words."""
        length = len(next(iter(self.values()), ()))
        rows: Sequence[int | None] = range(length)
        if length > 4 * ROWS_SHOWN:
            rows = [*rows[:ROWS_SHOWN], None, *rows[-ROWS_SHOWN:]]

        def cell(column: NDArray[Any], row: int | None) -> str:
            if row is None:
                return "..."
            return f"{column[row]:.6g}" if column.dtype.kind == "f" else str(column[row])

        body = [[cell(column, row) for column in self.values()] for row in rows]
        return [list(self), *body], f"{length} rows, {len(self)} columns"

    def __repr__(self) -> str:
        lines, size = self._cells()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([*("  ".join(map(str.rjust, line, widths)) for line in lines), size])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        (header, *body), size = self._cells()
        rows = "".join(row("td", cells) for cells in body)
        return f"<table><thead>{row('th', header)}</thead><tbody>{rows}</tbody></table>{size}"


def objects(values: Iterable[Any]) -> NDArray[Any]:
    """An array of one dimension that holds the values themselves, even tuples."""
    return np.fromiter(values, dtype=object)


def _column(name: str, cells: Sequence[str]) -> NDArray[Any]:
    if name not in NAMES:
        try:
            if cells and all(cell.isdecimal() for cell in cells):
                return np.array(cells, dtype=np.int64)
            return np.array([cell or "nan" for cell in cells], dtype=np.float64)
        except (ValueError, OverflowError):
            pass
    # A CSV file has an apostrophe before what a spreadsheet would take for a formula.
    return objects(re.sub(r"^'(?=\s*[-=+@])", "", cell) for cell in cells)


def from_csv(content: bytes) -> Table:
    """The columns of one of the program's own CSV files."""
    columns = zip(*csv.reader(io.StringIO(content.decode())), strict=True)
    return Table({name: _column(name, cells) for name, *cells in columns})


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure as `svg`, `png` and `pdf`. It shows itself in a notebook."""

    svg: str
    png: bytes
    pdf: bytes

    def save(self, path: FilePath) -> None:
        """Writes the figure in the format that `path` ends in: `.svg`, `.png` or `.pdf`."""
        contents = {".svg": self.svg.encode(), ".png": self.png, ".pdf": self.pdf}
        content = contents.get(Path(path).suffix.lower())
        if content is None:
            raise InputError(f"{path}: a figure's name must end in .svg, .png or .pdf")
        Path(path).write_bytes(content)

    def __repr__(self) -> str:
        return "<gpcurves.Figure: use .save(path), .svg, .png or .pdf>"

    def _repr_png_(self) -> bytes:
        return self.png


def figures(files: Mapping[str, bytes]) -> dict[str, Figure]:
    """The figures among a command's files, by name."""
    names = [name.removesuffix(".svg") for name in files if name.endswith(".svg")]
    return {
        name: Figure(files[f"{name}.svg"].decode(), files[f"{name}.png"], files[f"{name}.pdf"])
        for name in names
    }


def page(summary: str, *shown: Figure) -> str:
    """A summary above its figures, as HTML."""
    sources = (f"data:image/png;base64,{base64.b64encode(own.png).decode()}" for own in shown)
    style = "display: block; max-width: min(100%, 50em)"
    images = "".join(f'<img src="{source}" alt="A figure" style="{style}">' for source in sources)
    return f"<pre>{html.escape(summary)}</pre>{images}"
