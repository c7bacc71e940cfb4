"""Theories that are Python functions."""

import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any, SupportsFloat, TypeAlias

import numpy as np

from ._errors import InputError

Theory: TypeAlias = Callable[..., SupportsFloat]


def default_name(theory: Theory) -> str:
    name = getattr(theory, "__name__", "")
    return name if name.isidentifier() else "theory"


def _takes_keywords(theory: Theory) -> bool:
    try:
        inspect.signature(theory).bind(nu=1, noise=1)
        return "nu" in inspect.signature(theory).parameters
    except (TypeError, ValueError):
        return False


def evaluate(
    name: str, theory: Theory, points: Iterable[tuple[float, float]]
) -> list[tuple[float, float, float]]:
    """The noise, ν and error at each of `points`, which are pairs of noise and ν."""
    # Passing them by name gets `lambda noise, nu:` right too.
    by_name = _takes_keywords(theory)
    values = []
    for noise, nu in points:
        where = f"the theory {name!r} at nu={nu!r}, noise={noise!r}"
        try:
            value: Any = theory(nu=nu, noise=noise) if by_name else theory(nu, noise)
        except Exception as error:
            error.add_note(f"raised by {where}")
            raise
        is_real = hasattr(value, "__float__") and not np.iscomplexobj(value)
        if not (is_real and np.ndim(value) == 0 and math.isfinite(value)):
            raise InputError(f"{where} returned {value!r}; it must return one finite number")
        values.append((noise, nu, float(value)))
    return values
