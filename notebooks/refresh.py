"""Run notebooks and keep their outputs: `python notebooks/refresh.py [NOTEBOOK...]`, by default all of them."""

import re
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from fogline.envs.support.files import write_atomically

_COMPILING = re.compile(r"(fogline: compiling .*\n)+")  # shown only while Numba's cache is cold


def execute(path: Path) -> nbformat.NotebookNode:
    """The notebook with fresh outputs. It runs in a folder of its own, so that it leaves no files behind."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=folder)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _COMPILING.fullmatch(output.get("text", ""))]
    return notebook


def drop_viewers(notebook: nbformat.NotebookNode) -> None:
    """Keep a replay's picture and not its player, which is large and stays blank until a notebook is trusted.

    A live match needs its kernel, so only its caption is kept.
    """
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "<iframe" in output.get("data", {}).get("text/html", ""):
                del output.data["text/html"]
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb"))):
        print(path.name, flush=True)
        notebook = execute(path)
        drop_viewers(notebook)
        write_atomically(path, nbformat.writes(notebook) + "\n")
