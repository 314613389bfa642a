"""Every notebook runs, and what it keeps reads well without running."""

import re
import runpy
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def assert_clean_outputs(notebook):
    """Each cell has run, in order, with no error or warning, and there is something to look at."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"] == []
    shown = [output.data for output in outputs if "data" in output]
    assert any("image/png" in data for data in shown)
    assert all("image/png" in data for data in shown if "<Figure" in data["text/plain"])


def test_there_are_nine():
    assert len(NOTEBOOKS) == 9


def runs():
    """All in full, for the long checks. The quick tests run the first three, which don't train."""
    for path in NOTEBOOKS:
        yield pytest.param(path, "", id=f"full-{path.stem}", marks=pytest.mark.slow)
        marks = pytest.mark.slow if path in NOTEBOOKS[3:] else ()
        yield pytest.param(path, "1", id=f"quick-{path.stem}", marks=marks)


@pytest.mark.parametrize(("path", "quick"), list(runs()))
def test_it_runs(path, quick, monkeypatch):
    monkeypatch.setenv("FOGLINE_QUICK", quick)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    assert_clean_outputs(runpy.run_path(str(FOLDER / "refresh.py"))["execute"](path))


@each_notebook
def test_its_kept_outputs_are_small_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert_clean_outputs(notebook)
    assert path.stat().st_size < 400_000
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            text = output.get("text") or output.data["text/plain"]
            assert not re.search(r"(?<![\w.])/\w+/\w", text), "an absolute path"
        for link in re.findall(r"\]\(([^)#]+)", cell.source if cell.cell_type == "markdown" else ""):
            assert (FOLDER / link).exists()
