"""Every Python sample in the README and the docs runs, and their links lead somewhere."""

import re

import pytest
from doc_samples import ROOT, run_samples, samples_in

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def samples(page):
    return samples_in(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda page: page.name)
def test_samples_run(page, tmp_path, monkeypatch):
    run_samples(samples(page), tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
