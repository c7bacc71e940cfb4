"""Keywords, exceptions, warnings, and how results show."""

import inspect
import pickle
import typing
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gpcurves
from gpcurves import _core

RING = nx.cycle_graph(12)


@pytest.mark.parametrize("command", ["run", "inspect", "predict", "variance", "fit", "backtest"])
def test_the_typed_keywords_are_the_flags(command):
    function = getattr(gpcurves, command)
    keywords = set(inspect.signature(function).parameters) - {"graph", "config", "theory"}
    for shared in typing.get_args(function.__annotations__.get("options")):
        keywords |= set(shared.__annotations__)
    assert keywords - {"options", "settings"} == {*_core.keywords(command), "quiet"}


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match="'nosie'; did you mean 'noise'"):
        gpcurves.variance(RING, nosie=0.1)
    with pytest.raises(TypeError, match="'target_error'; did you mean 'target_errors'"):
        gpcurves.run("quick", target_error=0.1)
    with pytest.raises(TypeError, match="only for the command line"):
        gpcurves.run("quick", strict=True)


def test_a_kernel_may_be_a_dict():
    kernel = {"kind": "matern", "smoothness": 2, "lengthscale": 5, "normalisation": "local"}
    flat = dict(smoothness=2, lengthscale=4, normalisation="local")
    found = gpcurves.variance(RING, [0], kernel=kernel, lengthscale=4)
    assert found.data == gpcurves.variance(RING, [0], **flat).data


def test_numpy_values_are_plain_values():
    plain = gpcurves.variance(RING, [0], p=4, noise=0.1, suggest=2, seed=3)
    numpy = dict(p=np.float64(4), noise=np.float32(0.1), suggest=np.int8(2), seed=np.array(3))
    assert gpcurves.variance(RING, [0], **numpy, weighted=np.False_).data == plain.data


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 2.5}, "whole number"),
        ({"p": []}, "`p` is empty"),
        ({"p": True}, "`p` cannot be True"),
        ({"p": [1, 2]}, "give one `p`"),
        ({"noise": [1, 2]}, "`noise` cannot be .*: give a number"),
        ({"noise": np.nan}, "`noise` cannot be nan"),
        ({"kernel": "matérn"}, "give one of `random-walk`"),
        ({"kernel": "diffusion", "p": 2}, "`p` belongs to `kernel` random-walk"),
        ({"threads": 0}, "`threads`"),
        ({"suggest": -1}, "`suggest`"),
    ],
)
def test_messages_speak_of_keywords(options, message):
    with pytest.raises(ValueError, match=message) as caught:
        gpcurves.variance(RING, **options)
    assert "--" not in str(caught.value)


def test_exceptions_tell_the_cause(small):
    Path("taken").write_text("mine")
    local = {"normalisation": "local"}
    for kind, call in [
        (gpcurves.FileError, lambda: gpcurves.inspect("absent.csv")),
        (gpcurves.FileError, lambda: gpcurves.load("absent")),
        (gpcurves.FileError, lambda: gpcurves.run("absent")),
        (gpcurves.OutputError, lambda: gpcurves.variance(RING, out="taken")),
        (gpcurves.OutOfMemoryError, lambda: gpcurves.run(small, memory=1e-9)),
        (
            gpcurves.UnsupportedError,
            lambda: gpcurves.run(small, methods="eigenvalue", kernel=local),
        ),
    ]:
        with pytest.raises(gpcurves.Error) as caught:
            call()
        assert type(caught.value) is kind
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert Path("taken").read_text() == "mine"


def test_an_input_is_never_overwritten():
    Path("edges.csv").write_text("a,b\nb,c\nc,a\n")
    with pytest.raises(gpcurves.OutputError, match="it is an input"):
        gpcurves.variance("edges.csv", out="edges.csv", force=True)


def test_warnings_and_notes(root, grid, labels, capfd):
    with pytest.warns(gpcurves.GpcurvesWarning, match="label") as caught:
        found = gpcurves.fit(grid, dict(list(labels.items())[::2]), p=10, quiet=True)
    assert [str(one.message) for one in caught] == found.warnings
    assert caught[0].filename == __file__
    town = root / "examples/town.csv"
    assert "`invert_weights`" in gpcurves.variance(town, quiet=True).notes[-1]
    assert capfd.readouterr() == ("", "")
    gpcurves.variance(town)
    assert "note: " in capfd.readouterr().err


@pytest.mark.filterwarnings("ignore:only 41 nodes have a label")
def test_results_show_and_pickle_and_write_nothing(small, grid, labels):
    results = gpcurves.run(small, title="<b>")
    for found in [
        results,
        gpcurves.inspect(grid),
        gpcurves.variance(grid, suggest=1),
        gpcurves.predict(grid, p=2, precision=0.05),
        gpcurves.fit(grid, labels, p=10),
        gpcurves.backtest(grid, labels, p=10, pilot=20, budget=30, repeats=2, suggest=0),
    ]:
        copy = pickle.loads(pickle.dumps(found))
        assert (repr(copy), copy.data) == (repr(found), found.data)
        assert 2 < len(repr(found).splitlines()) < 60
        if hasattr(type(found), "_repr_html_"):
            assert copy.figure._repr_png_().startswith(b"\x89PNG")
            assert "<img" in copy._repr_html_()
    assert "<b>" not in results._repr_html_()
    assert "std_error" in repr(results.curves)
    assert "<td>cavity</td>" in results.curves._repr_html_()
    assert len(repr(gpcurves.variance(grid).nodes).splitlines()) == 13
    assert r"\begin{tabular" in results.table("latex") or "longtable" in results.table("latex")
    assert not list(Path().iterdir())

    results.figure.save("figure.pdf")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(gpcurves.InputError, match=".svg, .png or .pdf"):
        results.figure.save("figure.jpg")
