"""Where a call's notes, progress and warnings go, and its exceptions."""

import sys
import warnings
from types import FrameType, TracebackType
from typing import Self

from . import _core
from ._errors import BY_KIND, Error, GpcurvesWarning
from ._keywords import switch


class Console:
    """The listener of one call. As a context, it turns the core's failures into exceptions."""

    def __init__(self, quiet: bool = False) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._stream = None if switch("quiet", quiet) else sys.stderr
        is_notebook = type(self._stream).__module__.startswith("ipykernel")
        self.is_terminal = is_notebook or getattr(self._stream, "isatty", bool)()
        """Whether a line of progress can be overwritten."""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, _: type[BaseException] | None, error: BaseException | None, __: TracebackType | None
    ) -> None:
        if isinstance(error, _core.Failure):
            kind, message = error.args
            raise BY_KIND.get(kind, Error)(message) from None

    def warn(self, text: str) -> None:
        """Warns, from the line of the user's code that made the call."""
        self.warnings.append(text)
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, GpcurvesWarning, stacklevel=level)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self.write(f"note: {text}\n")

    def write(self, text: str) -> None:
        if self._stream is not None:
            print(text, end="", file=self._stream, flush=True)
