"""Running the Python samples of a Markdown page, in order, as one script."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent


def samples_in(text):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def run_samples(source, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    script = folder / "samples.py"
    script.write_text(source, encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")
