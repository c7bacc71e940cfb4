"""The keyword arguments that several commands share, for type checkers. `None` is the default."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsFloat, TypeAlias, TypedDict

from ._keywords import FilePath

Numbers: TypeAlias = SupportsFloat | Iterable[SupportsFloat]
Codes: TypeAlias = str | SupportsFloat | Iterable[str | SupportsFloat]
Likelihood: TypeAlias = Literal["auto", "gaussian", "log-normal", "poisson", "binomial", "classes"]


class Reading(TypedDict, total=False):
    weighted: bool | None
    unweighted: bool | None
    exact_names: bool | None
    invert_weights: bool | None
    weight_column: str | None
    format: str | None
    ends: str | Iterable[str | int] | None
    header: bool | None
    no_header: bool | None
    separator: str | None
    missing: str | int | Iterable[str | int] | None
    bipartite: bool | None


class Model(Reading, total=False):
    kernel: Literal["random-walk", "diffusion", "matern"] | Mapping[str, Any] | None
    p: Numbers | None
    a: SupportsFloat | None
    lengthscale: Numbers | None
    smoothness: SupportsFloat | None
    normalisation: Literal["global", "local"] | None
    normalization: Literal["global", "local"] | None
    laplacian: Literal["normalised", "normalized", "combinatorial"] | None
    isolated_laplacian: Literal[0, 1] | None
    noise: SupportsFloat | None
    solver: Literal["auto", "dense", "sparse", "columns", "iterative"] | None
    seed: int | None
    node_column: str | None
    where: str | Iterable[str] | Mapping[Any, Any] | None
    missing_value: Codes | None
    threads: int | None
    memory: SupportsFloat | None
    out: FilePath | None
    force: bool | None
