"""The notebook and the manual's examples run."""

import asyncio
import re
import shutil

import nbclient
import nbformat
import pytest
from conftest import ROOT


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


PAGES = [ROOT / "README.md", ROOT / "crates/python/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page", [page.relative_to(ROOT).as_posix() for page in PAGES if examples(page)]
)
def test_the_examples_run(page):
    shutil.copytree(ROOT / "examples", "examples")
    exec("\n".join(examples(ROOT / page)), {})


def test_the_notebook_runs_and_shows_its_figures(root):
    notebook = nbformat.read(root / "examples/tour.ipynb", as_version=4)
    # pyzmq needs a loop with `add_reader`, and warns under Windows' default one.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(nbclient.NotebookClient(notebook, timeout=300).async_execute())
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not any("Warning" in output.get("text", "") for output in outputs)
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert shown.count("<img") == 3
    assert "disagrees" in shown
