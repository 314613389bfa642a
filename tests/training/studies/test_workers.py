import os
import signal
import subprocess
import sys

from filelock import FileLock

STUDY = """
import os, threading
from filelock import FileLock
from fogline.training.studies.workers import outcomes

def job():
    with FileLock("run.lock"):
        print(os.getpid(), flush=True)
        threading.Event().wait()

next(outcomes([job], 1, None))
"""
# On Windows, a process keeps the id of its parent after that has ended.
AS_ON_WINDOWS = "import os; os.getppid = lambda parent=os.getppid(): parent"


def test_a_worker_ends_when_its_study_is_killed_even_on_windows(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(AS_ON_WINDOWS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with subprocess.Popen([sys.executable, "-c", STUDY], cwd=tmp_path, stdout=subprocess.PIPE) as study:
        worker = int(study.stdout.readline())
        study.kill()
    try:
        with FileLock(tmp_path / "run.lock", timeout=60) as lock:
            assert lock.is_locked
    except TimeoutError:
        os.kill(worker, signal.SIGKILL)
        raise
