"""Memory and start-up time, each measured in a new process. Memory is read from /proc, so this needs Linux.

As a script, it compares the first evaluation after installing with that of another revision.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import revisions
import tyro

_RESIDENT = """
import os, numpy as np
from fogline import envs

def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

envs.Arena({scenario!r}, **{options!r}).reset()
before = resident()
arena = envs.Arena({scenario!r}, {worlds}, max_cycles={max_cycles}, **{options!r})
arena.reset(seed=0)
actions = np.random.default_rng(0).integers(43, size=(7, {worlds}, arena.num_units), dtype=np.int8)
for steps in {steps}:
    for step in range(steps):
        arena.step(actions[step % 7])
    print(resident() - before)
"""
_FIRST_STEP = "from fogline import envs; a = envs.Arena('control'); a.reset(); a.step([[0] * 10])"
_FIRST_EVALUATION = "from fogline import training; training.evaluate('goap', 'utility')"
_CLOCK = "; import time; print(time.time())"


def _python(code: str, **environment: str) -> str:
    command = [sys.executable, "-P", "-c", code]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | environment).stdout


def bytes_per_world(worlds: int, scenario: str = "control", **options: str) -> float:
    """Beyond the shared tables, once every world has restarted."""
    code = _RESIDENT.format(scenario=scenario, options=options, worlds=worlds, max_cycles=5, steps=[12])
    return int(_python(code)) / worlds


def growth_over_a_million_steps() -> int:
    """Bytes gained by four worlds, after their first 10,000 steps."""
    code = _RESIDENT.format(scenario="control", options={}, worlds=4, max_cycles=None, steps=[10_000, 1_000_000])
    early, late = map(int, _python(code).split())
    return late - early


def seconds_to_first_step(cold: bool, bots: tuple[str, ...] = ()) -> float:
    """From starting the interpreter to the end of its first step, and of the first thought of each of `bots`."""
    thoughts = "".join(f"; envs.make_policy({bot!r}).act(a.teams[0].world_state)" for bot in bots)
    with tempfile.TemporaryDirectory() as empty:
        began = time.time()
        return float(_python(_FIRST_STEP + thoughts + _CLOCK, **({"NUMBA_CACHE_DIR": empty} if cold else {}))) - began


def seconds_to_first_evaluation(tree: Path) -> float:
    """From starting the interpreter to the end of `evaluate("goap", "utility")` with a tree's code and a cold cache."""
    with tempfile.TemporaryDirectory() as site, tempfile.TemporaryDirectory() as empty:
        revisions.install(tree, Path(site))
        began = time.time()
        return float(_python(_FIRST_EVALUATION + _CLOCK, NUMBA_CACHE_DIR=empty, PYTHONPATH=site)) - began


def main(revision: str, /, pairs: int = 3) -> None:
    """Args:
    revision: A commit or tag.
    pairs: How many pairs of runs to take the median of.
    """
    trees, ratios = [revisions.ROOT, revisions.checked_out(revision)], []
    for pair in range(pairs):
        seconds = {tree: seconds_to_first_evaluation(tree) for tree in (trees[::-1] if pair % 2 else trees)}
        ours, theirs = map(seconds.get, trees)
        ratios.append(ours / theirs)
        print(f"the first evaluation: {ours:.1f} s, and {theirs:.1f} s on {revision}", flush=True)
    print(f"{statistics.median(ratios):.2f} of the time of {revision}")


if __name__ == "__main__":
    tyro.cli(main)
