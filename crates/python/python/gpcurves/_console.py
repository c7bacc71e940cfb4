"""What a call says: progress and notes on `sys.stderr`, warnings, and exceptions."""

import sys
import time
import warnings
from types import FrameType, TracebackType
from typing import Self

from . import _core
from ._errors import BY_KIND, Error, GpcurvesWarning
from ._flags import in_python, switch

# A call shows its progress once it has taken this many seconds, and then as often. In a log, which
# cannot overwrite a line, it waits longer.
SCREEN_SECONDS = 1
LOG_SECONDS = 15


class Console:
    """The listener of one call. As a context, it turns the core's failures into exceptions."""

    def __init__(self, quiet: bool = False) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._stream = None if switch("quiet", quiet) else sys.stderr
        is_notebook = type(self._stream).__module__.startswith("ipykernel")
        self._is_screen = is_notebook or getattr(self._stream, "isatty", bool)()
        self._started = self._shown = time.monotonic()
        self._status = "working"
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, _: type[BaseException] | None, error: BaseException | None, __: TracebackType | None
    ) -> None:
        self._clear()
        if isinstance(error, _core.Failure):
            kind, message = error.args
            raise BY_KIND.get(kind, Error)(in_python(message)) from None

    def __call__(self, lines: list[str]) -> None:
        """Takes the lines that the command would print to standard error."""
        for line in lines:
            kind, _, text = line.partition(": ")
            if kind == "warning":
                self.warn(in_python(text))
            elif kind == "note":
                self._note(in_python(text))
            else:
                self._status = line
        now = time.monotonic()
        if now - self._shown >= (SCREEN_SECONDS if self._is_screen else LOG_SECONDS):
            self._shown = now
            status = f"{self._status} ({now - self._started:.0f} s so far)"
            self._write(f"\r{status:{self._width}}" if self._is_screen else f"{status}\n")
            self._width = max(self._width, len(status)) if self._is_screen else 0

    def warn(self, text: str) -> None:
        """Warns, from the line of the user's code that made the call."""
        self._clear()
        self.warnings.append(text)
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, GpcurvesWarning, stacklevel=level)

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self._clear()
            self.notes.append(text)
            self._write(f"note: {text}\n")

    def _clear(self) -> None:
        if self._width:
            self._write(f"\r{' ' * self._width}\r")
            self._width = 0

    def _write(self, text: str) -> None:
        if self._stream is not None:
            print(text, end="", file=self._stream, flush=True)
