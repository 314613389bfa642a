"""This checkout against another revision, in the world step and in a Gymnasium environment, alternated in one run."""

import os
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tyro

ROOT = Path(__file__).parents[1]
# Only released names, so that it runs on any revision.
_WORKER = """
import sys, time, numpy as np
from fogline import envs

arena = envs.Arena(sys.argv[1], int(sys.argv[2]), observation=sys.argv[3])
seating, play = envs.Seating(arena), []
for team in arena.teams:
    seating.seat("rush-v0", team.id)
arena.reset(seed=0)
for _ in range(max(arena.scenario.clock + 20, 10_000 // arena.num_worlds)):
    play.append(seating.act().astype(np.int8))
    arena.step(play[-1])
print(flush=True)
for _ in sys.stdin:
    arena.reset(seed=0)
    began = time.perf_counter()
    for actions in play:
        arena.step(actions)
    print(len(play) * arena.num_worlds / (time.perf_counter() - began), flush=True)
"""
_GYMNASIUM = """
import sys, time, gymnasium, numpy as np

env = gymnasium.make(f"fogline.envs:fogline/{sys.argv[1].capitalize()}-v0")
env.reset(seed=0)
env.step(0)
print(flush=True)
for _ in sys.stdin:
    env.reset(seed=0)
    began = time.perf_counter()
    for action in np.random.default_rng(0).integers(env.action_space.n, size=400):
        if any(env.step(action)[2:4]):
            env.reset()
    print(400 / (time.perf_counter() - began), flush=True)
"""


def checked_out(revision: str) -> Path:
    """The tree of a commit or tag, under build/."""
    tree = ROOT / "build/revisions" / revision
    if not tree.exists():
        archive = subprocess.run(["git", "archive", revision], cwd=ROOT, check=True, capture_output=True).stdout
        tree.mkdir(parents=True)
        subprocess.run(["tar", "-x"], cwd=tree, input=archive, check=True)
    return tree


def install(tree: Path, site: Path) -> None:
    """Links a tree into `site` with its own entry points, which name its policies."""
    (site / "fogline").symlink_to(tree)
    policies = tomllib.loads((tree / "pyproject.toml").read_text())["project"]["entry-points"]["fogline.policies"]
    info = site / "fogline-0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: fogline\nVersion: 0\n")
    (info / "entry_points.txt").write_text("\n".join(["[fogline.policies]", *map(" = ".join, policies.items())]))


@contextmanager
def stepper(tree: Path, worker: str, *arguments: object) -> Iterator[Any]:
    """A function that runs a `worker` once on that tree's code, and returns world-steps per second."""
    with tempfile.TemporaryDirectory() as site:
        install(tree, Path(site))
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", worker, *map(str, arguments)]
        with subprocess.Popen(command, cwd=site, env=os.environ | {"PYTHONPATH": site}, **pipes) as process:

            def run() -> float:
                print(file=process.stdin, flush=True)
                return float(process.stdout.readline())

            process.stdout.readline()
            yield run


def main(revision: str, /, scenario: str = "control", worlds: tuple[int, ...] = (1024, 1), pairs: int = 41) -> None:
    """Args:
    revision: A commit or tag.
    scenario: A built-in scenario.
    worlds: The batch sizes.
    pairs: How many pairs of runs to take the median of.
    """
    other = checked_out(revision)
    cases = {f"{count:,} worlds": (_WORKER, scenario, count, "slots") for count in worlds}
    cases[f"{worlds[0]:,} worlds, with `entities`"] = (_WORKER, scenario, worlds[0], "entities")
    cases["one Gymnasium environment"] = (_GYMNASIUM, scenario)
    for name, case in cases.items():
        with stepper(ROOT, *case) as ours, stepper(other, *case) as theirs:
            ratios = [ours() / theirs() if pair % 2 else 1 / (theirs() / ours()) for pair in range(pairs)]
        low, middle, high = statistics.quantiles(ratios)
        print(f"{name}: {middle:.3f} times as fast as {revision} (quartiles {low:.3f} to {high:.3f})")


if __name__ == "__main__":
    tyro.cli(main)
