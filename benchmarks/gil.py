"""The share of the default run, on one thread, in which it holds the GIL. No number of cores can shorten that part."""

import subprocess
import tempfile
from pathlib import Path

import tyro
from revisions import ROOT, checked_out
from training_speed import paused_run

_RATE = 200  # samples a second


def main(
    revision: str | None = None,
    scenario: str = "skirmish",
    seconds: int = 20,
    py_spy: Path = ROOT / ".venv-peers/bin/py-spy",
) -> None:
    """Args:
    revision: A commit or tag, in place of this checkout.
    scenario: A built-in scenario.
    seconds: Of sampling.
    py_spy: The profiler, which needs leave to read another process.
    """
    tree = checked_out(revision) if revision else ROOT
    settings = {"scenario": scenario, "threads": 1, "steps": 30_000_000}
    with tempfile.TemporaryDirectory() as folder, paused_run(tree, **settings) as (process, turn):
        turn(8)  # so that it has met each kind of opponent
        output, options = Path(folder, "stacks"), ["--gil", "--nonblocking", "--format=raw", f"--rate={_RATE}"]
        options += [f"--pid={process}", f"--duration={seconds}", f"--output={output}"]
        with subprocess.Popen([py_spy, "record", *options], stdout=subprocess.DEVNULL) as profiler:
            while profiler.poll() is None:
                turn(2)
        held = sum(int(line.rpartition(" ")[2]) for line in output.read_text().splitlines())
    print(f"the GIL is held for {held / (_RATE * seconds):.1%} of the time")


if __name__ == "__main__":
    tyro.cli(main)
