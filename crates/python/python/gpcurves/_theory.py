"""Theories that are Python functions."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._functions import parameters

Theory: TypeAlias = Callable[..., SupportsFloat]
Spectrum: TypeAlias = Callable[[], NDArray[np.float64]]


def _flat(table: Mapping[str, Any], within: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{within}{key}.")
        else:
            yield within + key, value


def _settings(panel: Mapping[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """A panel's parameters under the names that a theory may give them, and the swept names."""
    own = {
        key.removeprefix("graph.").removeprefix("kernel."): value
        for key, value in _flat(panel["model"])
    }
    named, swept = {key.replace(".", "_"): value for key, value in own.items()}, set()
    for key, text in panel.get("swept", []):
        try:
            value = own[key] if key in own else int(text) if text.isdigit() else float(text)
        except ValueError:
            value = text
        # Its last word will do, unless that already means something else.
        for name in {key.replace(".", "_"), key.rpartition(".")[2]} - (own.keys() - {key}):
            named[name] = value
            swept.add(name)
    return named, swept


def _keywords(
    name: str, theory: Theory, panel: Mapping[str, Any], spectrum: Spectrum
) -> tuple[dict[str, Any], bool]:
    """What `theory` asks for besides ν and the noise, and whether it takes those by name."""
    asked = {
        key: own
        for key, own in parameters(theory).items()
        if own.kind not in (own.VAR_POSITIONAL, own.VAR_KEYWORD)
    }
    # Passing them by name gets `lambda noise, nu:` right too.
    by_name = all(
        key in asked and asked[key].kind != asked[key].POSITIONAL_ONLY for key in ("nu", "noise")
    )
    further = [key for key in asked if key not in ("nu", "noise")] if by_name else list(asked)[2:]
    (settings, swept), keywords = _settings(panel), {}
    for key in further:
        is_needed = asked[key].default is asked[key].empty
        if key == "eigenvalues":
            keywords[key] = spectrum()
        elif key in swept or (is_needed and key in settings):
            keywords[key] = settings[key]
        elif is_needed:
            known = ", ".join(sorted({"eigenvalues", *settings} - {"kind", "sha256"}))
            raise InputError(f"the theory {name!r} asks for `{key}`, but there are only {known}")
    return keywords, by_name


def evaluate(
    name: str,
    theory: Theory,
    points: Iterable[tuple[float, float]],
    panel: Mapping[str, Any],
    spectrum: Spectrum,
) -> list[tuple[float, float, float]]:
    """The noise, ν and error at each of `points`, which are pairs of noise and ν."""
    keywords, by_name = _keywords(name, theory, panel, spectrum)
    values = []
    for noise, nu in points:
        where = f"the theory {name!r} at nu={nu!r}, noise={noise!r}"
        try:
            value: Any = (
                theory(nu=nu, noise=noise, **keywords) if by_name else theory(nu, noise, **keywords)
            )
        except Exception as error:
            error.add_note(f"raised by {where}")
            raise
        is_real = hasattr(value, "__float__") and not np.iscomplexobj(value)
        if not (is_real and np.ndim(value) == 0 and math.isfinite(value)):
            raise InputError(f"{where} returned {value!r}; it must return one finite number")
        values.append((noise, nu, float(value)))
    return values
