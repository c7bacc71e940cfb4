"""Learning curves of Gaussian process regression on graphs, by simulation and by cavity theory.

`run` computes and judges the curves of a config, and `load` opens a stored run. `inspect`,
`predict`, `variance`, `fit` and `backtest` answer questions about a graph of your own. Each gives
the numbers of the `reproduce` command of that name, whose flags and config keys are its keyword
arguments. Nothing is written unless you pass `out`.
"""

from ._commands import backtest, fit, inspect, predict, variance
from ._core import VERSION as _VERSION
from ._display import Figure, Table
from ._errors import (
    BusyError,
    Error,
    FileError,
    GpcurvesWarning,
    InputError,
    NumericsError,
    OutOfMemoryError,
    OutputError,
    UnsupportedError,
)
from ._results import Backtest, Fit, Inspection, Prediction, Results, Variances
from ._run import load, run

__version__: str = _VERSION

__all__ = [
    "Backtest",
    "BusyError",
    "Error",
    "Figure",
    "FileError",
    "Fit",
    "GpcurvesWarning",
    "InputError",
    "Inspection",
    "NumericsError",
    "OutOfMemoryError",
    "OutputError",
    "Prediction",
    "Results",
    "Table",
    "UnsupportedError",
    "Variances",
    "backtest",
    "fit",
    "inspect",
    "load",
    "predict",
    "run",
    "variance",
]

# Tracebacks and pickles then use the public names, and the private modules stay free to change.
for _name in __all__:
    globals()[_name].__module__ = __name__
