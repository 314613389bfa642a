"""Memory and start-up time, each measured in a new process. Memory is read from /proc, so this needs Linux."""

import os
import subprocess
import sys
import tempfile
import time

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
_CLOCK = "; import time; print(time.time())"


def _python(code: str, **environment: str) -> str:
    command = [sys.executable, "-c", code]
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
