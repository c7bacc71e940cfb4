"""Runs a config, or opens a stored run."""

import functools
import itertools
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsFloat

from . import _core
from ._config import Objects, entries
from ._console import Console
from ._errors import InputError
from ._keywords import FilePath, as_data, check_keywords, is_list, is_path
from ._results import Results
from ._theory import Theory, evaluate


def run(
    config: FilePath | Mapping[str, Any] | None = None,
    *,
    theory: Theory | Mapping[str, Theory] | Iterable[Theory | Mapping[str, Any]] | None = None,
    seed: int | None = None,
    panel: str | Iterable[str] | None = None,
    set: str | Iterable[str] | None = None,
    out: FilePath | None = None,
    force: bool = False,
    fresh: bool = False,
    threads: int | None = None,
    memory: SupportsFloat | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Results:
    """Computes learning curves, by simulation and by theory, and judges whether they agree.

    Args:
        config: The name of a shipped config, such as "quick", the path of a TOML file, or a dict
            with the same keys. Without one, `settings` are the config.
        theory: Your own, to be drawn and judged like the built-in ones: a function of ν and σ²,
            `theory(nu, noise)`, a list of them, or a dict from names to them. It also gets any
            parameter of the panel that it names, such as `p`, and `eigenvalues`, which are those
            of the student's covariance matrix, with a mean of 1.
        seed: The seed, in place of the config's.
        panel: The names of the panels to run (all).
        set: Overrides as on the command line, such as "panel.walk.kernel.p=3".
        out: A folder for the results, tables and figures, from which a stopped run resumes. By
            default nothing is written.
        force: Replaces earlier results in `out`, which otherwise move to a numbered subfolder.
        fresh: Ignores the work saved in `out`.
        threads: The number of threads (all cores).
        memory: The memory that may be used, in GB (all).
        quiet: Shows no progress or notes.
        **settings: Config keys, such as `nu=[0.1, 1]` or `kernel={"p": 4}`, which override every
            panel's key by key. `graph` may also be any graph that `inspect` takes,
            `{"path": graph, "weighted": True}`, a function of `nodes` and `seed` that draws one,
            or a list of them. `kernel` may be a function of an array of λ. `inputs`, `measure`
            and `teacher.target` may be an array, a dict or a Series by node.
    """
    arguments = locals()
    options = {name: arguments[name] for name in _core.keywords("run")}
    check_keywords("run", settings, json.loads(_core.schema())["properties"])
    if config is None:
        config, settings = settings, {}
    if not is_path(config) and not isinstance(config, Mapping):
        raise TypeError(
            f"a config is a name, a path or a dict, and not a {type(config).__name__}; "
            "a graph goes in `graph=`"
        )
    names = list(panel) if is_list(panel) else panel
    if isinstance(names, list) and not all(isinstance(name, str) for name in names):
        raise InputError("`panel` takes the names of the panels to run; define them in the config")
    with Console(quiet) as console:
        objects = Objects(console)
        text = "\n".join(entries(objects.take(config))) if isinstance(config, Mapping) else ""
        changes = list(entries(objects.take({**settings, "theory": theory})))
        changes += [set] if isinstance(set, str) else list(() if set is None else set)
        options.update(config=config if is_path(config) else None, panel=names, set=changes)
        held = objects.graphs, objects.lists, objects.samplers, objects.tables
        plan, theories = _core.Plan(console, as_data(options), text, *held), []
        for index, own in enumerate(json.loads(plan.panels())):
            points = list(itertools.product(own["noise"], own["nu"]))
            spectrum = functools.partial(plan.eigenvalues, console, index)
            theories += [
                (own["name"], name, evaluate(name, function, points, own, spectrum))
                for owner, name, function in objects.theories
                if owner in (None, own["base_name"])
            ]
        return Results(plan.run(console, theories), console)


def load(path: FilePath) -> Results:
    """Opens the output folder of `run` or `predict`, or the `results.json` in it."""
    with Console() as console:
        return Results(_core.load(console, os.fsdecode(path)), console)
