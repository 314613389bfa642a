import pytest


@pytest.fixture
def in_process(tmp_path, monkeypatch):
    """A study's jobs run in this process and in a new working folder, and it writes no tables."""
    monkeypatch.setattr("fogline.training.studies.workers.outcomes", lambda jobs, *_: (job() for job in jobs))
    monkeypatch.setattr("fogline.training.Study.save", lambda self, folder: None)
    monkeypatch.setattr("__main__.__file__", __file__, raising=False)  # Jobs set it.
    monkeypatch.chdir(tmp_path)
