"""Kernels and samplers of graphs that are Python functions."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._console import Console
from ._errors import Error, InputError
from ._network import Network


def name_of(function: Callable[..., Any], default: str) -> str:
    """What messages and figures call `function`, or the one that it is a partial of."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() else default


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Its parameters, or none if it does not tell."""
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}


def kernel_keys(function: Callable[..., Any]) -> dict[str, Any]:
    """The keys of a config for a `function` of an array of the Laplacian's eigenvalues."""
    name, grid = name_of(function, "own kernel"), np.array(_core.kernel_grid())
    try:
        # The core names the λ of a value that is not finite.
        with np.errstate(all="ignore"):
            values = np.asarray(function(grid.copy()))
    except Exception as error:
        raise InputError(f"the kernel `{name}`, given an array of λ, raised {error!r}") from error
    if values.dtype.kind not in "biuf" or values.shape not in (grid.shape, ()):
        raise InputError(
            f"the kernel `{name}` must return a real number for each λ of an array; for "
            f"{len(grid)} it gave the shape {values.shape} and the type {values.dtype}"
        )
    series = _core.kernel_series(name, np.broadcast_to(values, grid.shape).astype(float).tolist())
    return {"kind": "chebyshev", "name": name, "coefficients": series}


class Sampler:
    """A `function` of `nodes` and `seed`, whose graphs are read with `options`."""

    def __init__(self, function: Callable[..., Any], name: str, options: Mapping[str, Any]) -> None:
        self._function, self._name, self._options = function, name, options
        self._named = {"nodes", "seed"} & parameters(function).keys()
        self._console = Console(quiet=True)

    def __call__(self, nodes: int, seed: int) -> _core.Graph:
        where = f"the sampler `{self._name}`, given nodes={nodes} and seed={seed},"
        # networkx's generators call the size `n`, and have other parameters before `seed`.
        given = {"nodes": nodes, "seed": seed}
        by_name = {name: given.pop(name) for name in self._named if "seed" in self._named}
        try:
            graph = self._function(*given.values(), **by_name)
        except Exception as error:
            raise InputError(f"{where} raised {error!r}") from error
        try:
            with self._console:
                return Network.of(self._console, graph, self._options, notes=False).core
        except (Error, TypeError) as error:
            raise InputError(f"{where} gave no graph that can be used: {error}") from None
