"""The exceptions, one for each cause, and the warning."""


class Error(Exception):
    """The base of this package's exceptions."""


class InputError(Error, ValueError):
    """An input is not valid, or does not go with another."""


class FileError(InputError, OSError):
    """An input file is missing, or cannot be understood."""


class UnsupportedError(InputError):
    """The method does not cover this problem, though another may."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit in the memory allowed."""


class OutputError(Error, OSError):
    """An output cannot be written."""


class BusyError(OutputError):
    """Another run is using the output folder."""


class NumericsError(Error, ArithmeticError):
    """The arithmetic broke down."""


class GpcurvesWarning(UserWarning):
    """An input may not have been read as it was meant, or an answer is in doubt."""


# By the names of the runner's `ErrorKind`.
BY_KIND: dict[str, type[Error]] = {
    "Input": InputError,
    "File": FileError,
    "Unsupported": UnsupportedError,
    "Memory": OutOfMemoryError,
    "Busy": BusyError,
    "Output": OutputError,
    "Numerics": NumericsError,
}
