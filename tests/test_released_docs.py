"""The Python samples of each release's docs run against today's code, once the changelog's upgrade steps are made."""

import subprocess

import pytest
from doc_samples import ROOT, run_samples, samples_in

RELEASES = ("4a12422", "b4775f7")
QUICK = ("b4775f7", "README.md")  # The rest are for `make verify`.
# For each break that a sample meets: what it has, what to write in its place, and the changelog's words for that.
UPGRADES = []


def git(*words):
    return subprocess.run(["git", *words], cwd=ROOT, capture_output=True, encoding="utf-8").stdout


def pages(release):
    """Those with samples. A copy of the source without its history has none."""
    found = git("grep", "--name-only", "^```python", release, "--", "README.md", "docs/*.md").splitlines()
    return [line.partition(":")[2] for line in found]


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_the_history_has_the_release(release):
    assert "README.md" in pages(release), "run `git fetch --unshallow`"


@pytest.mark.parametrize(
    ("release", "page"),
    [
        pytest.param(release, page, marks=() if (release, page) == QUICK else pytest.mark.slow)
        for release in RELEASES
        for page in pages(release)
    ],
)
def test_a_released_pages_samples_run(release, page, tmp_path, monkeypatch):
    source = samples_in(git("show", f"{release}:{page}"))
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    for old, new, step in UPGRADES:
        assert step in changelog
        source = source.replace(old, new)
    assert source
    run_samples(source, tmp_path, monkeypatch)
