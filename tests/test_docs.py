"""Every Python sample in the README and the docs runs, and every command parses. `make docs` checks the links."""

import importlib
import re
import shlex

import pytest
import tyro
from doc_samples import ROOT, run_samples, samples_in

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def samples(page):
    return samples_in(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda page: page.name)
def test_samples_run(page, tmp_path, monkeypatch):
    run_samples(samples(page), tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse(page):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))
    for line in re.findall(r"^fogline .*", blocks, re.MULTILINE):
        if "mine:Calm" not in line:  # Its options come from the reader's own class.
            _, name, *words = shlex.split(line, comments=True)
            command = importlib.import_module(f"fogline.cli.commands.{name}")
            tyro.cli(getattr(command, "all_args", lambda kind, _: kind)(command.Args, words), args=words)
