"""The notebook and the manual's examples run."""

import re
import shutil

import nbclient
import nbformat
import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "crates/python/README.md"])
def test_the_examples_run(root, page):
    shutil.copytree(root / "examples", "examples")
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_notebook_runs_and_shows_its_figures(root):
    notebook = nbformat.read(root / "examples/tour.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not any("Warning" in output.get("text", "") for output in outputs)
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert shown.count("<img") == 2
    assert "disagrees" in shown
