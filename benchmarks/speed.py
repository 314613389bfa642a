"""Fogline and its peers, measured in turn in one run. Prints the tables of docs/speed.md and draws its plot."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import footprint
import numpy as np
import phases
import tyro
from matplotlib.figure import Figure

from fogline import envs
from fogline.envs.support.files import atomic_file
from fogline.training.speed import Speed, record_play, stepper

HERE = Path(__file__).parent
REPEATS = 5
USUAL, LARGE = 1024, 10_240
BOTS, BOT_WORLDS = ("utility-v0", "utility-v1", "goap-v0", "goap-v1", "phantom-v0", "phantom-v1"), 4096
Runs = dict[int, Callable[[], float]]  # by batch size; each call measures once
Sweep = dict[int, Speed]


def in_turn(*contenders: Runs) -> list[Sweep]:
    """Each repeat runs every contender once, so that a machine's slow minute hits all alike."""
    rates: list[dict[int, list[float]]] = [{worlds: [] for worlds in runs} for runs in contenders]
    for _ in range(REPEATS):
        for runs, kept in zip(contenders, rates, strict=True):
            for worlds, run in runs.items():
                kept[worlds].append(run())
    return [{worlds: Speed.of(values) for worlds, values in kept.items()} for kept in rates]


def whole_games(scenario: str, worlds: int, opponent: str = "rush") -> Any:
    """Play that outlasts the clock, so that every world restarts."""
    return record_play(scenario, worlds, envs.load_scenario(scenario).clock + 20, opponent)


def ours(scenario: str, play: Any, sizes: tuple[int, ...], opponent: str | None = None, **options: Any) -> Runs:
    """A world plays the same at any batch size, so one recording serves all."""
    arenas = (envs.Arena(scenario, worlds, **options) for worlds in sizes)
    return {arena.num_worlds: stepper(arena, play[:, : arena.num_worlds].copy(), opponent) for arena in arenas}


def one_parallel_env(play: Any, games: int = 100) -> Runs:
    env = envs.parallel_env("control")
    seeds = envs.Arena("control", games)
    seeds.reset(seed=0)
    scripts = [[dict(zip(env.possible_agents, row, strict=True)) for row in play[:, w].tolist()] for w in range(games)]

    def run() -> float:
        steps, began = 0, time.perf_counter()
        for seed, script in zip(seeds.world.match.seed.tolist(), scripts, strict=True):
            env.reset()
            env.unwrapped.arena.reset(seed=[seed])  # The recorded game, so that its actions make sense.
            for joint in script:
                env.step(joint)
                steps += 1
                if not env.agents:
                    break
        return steps / (time.perf_counter() - began)

    return {1: run}


def gain_from_threads(play: Any, threads: int) -> float:
    """At the usual batch: the median ratio of runs made back to back, since the machine drifts in between others."""
    many, one = (ours("control", play, (USUAL,), threads=count)[USUAL] for count in (threads, 1))
    return statistics.median(many() / one() for _ in range(3 * REPEATS))


def writing_alone(threads: int) -> Runs:
    """Nothing but filling the usual batch's observations."""
    shares = np.array_split(envs.Arena("control", USUAL).reset().observations, threads)

    def fill(share: Any) -> None:
        for _ in range(200):
            share.fill(0.5)

    def run() -> float:
        with ThreadPoolExecutor(threads) as pool:
            began = time.perf_counter()
            list(pool.map(fill, shares))
            return 200 * USUAL / (time.perf_counter() - began)

    return {USUAL: run}


@contextmanager
def peer(python: Path, *arguments: str) -> Iterator[Runs]:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, HERE / "peers.py", *arguments], **pipes) as process:
        sizes = next(line.split()[1:] for line in process.stdout if line.startswith("ready"))

        def run(worlds: str) -> float:
            print(worlds, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield {int(worlds): partial(run, worlds) for worlds in sizes}


def best(sweep: Sweep) -> tuple[int, Speed]:
    return max(sweep.items(), key=lambda item: item[1].median)


def compare(name: str, sweep: Sweep, peer_name: str, peer_sweep: Sweep) -> None:
    (worlds, speed), (peer_worlds, peer_speed) = best(sweep), best(peer_sweep)
    cells = [name, _spread(speed), f"{worlds:,}", peer_name, _spread(peer_speed), f"{peer_worlds:,}"]
    print(f"| {' | '.join(cells)} | **{speed.median / peer_speed.median:.1f}** |", flush=True)


def _spread(speed: Speed) -> str:
    return f"{speed.median / 1000:,.1f} ({speed.low / 1000:,.1f} to {speed.high / 1000:,.1f})"


def draw(curves: dict[str, Sweep], path: Path) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for (label, sweep), colour in zip(curves.items(), ("#0072B2", "#56B4E9", "#009E73", "#D55E00"), strict=True):
        axes.loglog(list(sweep), [s.median for s in sweep.values()], "o-", color=colour, label=label)
        axes.fill_between(
            list(sweep), *zip(*((s.low, s.high) for s in sweep.values()), strict=True), color=colour, alpha=0.2
        )
    axes.set(xlabel="worlds in the batch", ylabel="world-steps per second", title="5v5 throughput: median and range")
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic_file(path) as file:
        figure.savefig(file, format="png", dpi=110)


def main(peers: Path, plot: Path = HERE.parent / "docs/images/throughput.png") -> None:
    """Args:
    peers: The Python of an environment that has benchmarks/peers.txt installed.
    plot: Where to draw throughput against batch size.
    """
    print("Thousands of world-steps per second: median (range) of", REPEATS, "repeats, at the best batch size\n")
    print("| Fogline | speed | worlds | peer | speed | worlds | ratio |\n|---|---|---|---|---|---|---|")
    threads, play = envs.Arena().threads, whole_games("control", LARGE)
    sizes = (1, 4, 16, 64, 256, 512, USUAL, 2048, 4096, LARGE)
    with peer(peers, "smax", "2s3z") as smax_runs, peer(peers, "smax", "smacv2_20_units") as large_runs:
        compiled, single, smax, vectorised, battle, large_smax, writing = in_turn(
            ours("control", play, sizes),
            ours("control", play, sizes[:-3], threads=1),
            smax_runs,
            ours("control", play[:, :2048], (256, USUAL, 2048), backend="numpy"),
            ours("battle", whole_games("battle", 512), (128, 256, 512)),
            large_runs,
            writing_alone(threads),
        )
    compare("`control`, `numba`", compiled, "SMAX 2s3z", smax)
    compare("`control`, `numpy`", vectorised, "SMAX 2s3z", smax)
    compare("`battle`, `numba`", battle, "SMAX smacv2_20_units", large_smax)
    bots = {bot: ours("control", whole_games("control", BOT_WORLDS, bot), (BOT_WORLDS,), bot) for bot in BOTS}
    with peer(peers, "smax", "2s3z", "heuristic") as runs:
        heuristic, *against = in_turn(runs, *bots.values())
    for bot, sweep in zip(bots, against, strict=True):
        compare(f"`control` against `{bot}`", sweep, "SMAX 2s3z, heuristic enemy", heuristic)
    with peer(peers, "magent") as runs:
        one, magent = in_turn(one_parallel_env(play), runs)
    compare('one `parallel_env("control")`', one, "MAgent2 battle", magent)

    usual, fastest = compiled[USUAL].median, best(compiled)[1].median
    units = envs.Arena("control").num_units / envs.Arena("battle").num_units
    print(f"\n{threads} threads against one, {USUAL:,} worlds: {gain_from_threads(play, threads):.2f}")
    print(f"{LARGE:,} worlds against the best batch: {compiled[LARGE].median / fastest:.2f}")
    print(f"cost per agent, battle against control: {units * fastest / best(battle)[1].median:.2f}")
    print(f"writing the observations alone, against a step: {writing[USUAL].median / usual:.1f}")
    for worlds in (USUAL, 4096, 16_384):
        print(f"KB per world at {worlds:,} worlds: {footprint.bytes_per_world(worlds) / 1000:.1f}")
    print(f"KB gained over a million steps: {footprint.growth_over_a_million_steps() / 1000:.0f}")
    warm = statistics.median(footprint.seconds_to_first_step(cold=False) for _ in range(REPEATS))
    print(f"seconds to the first step: {warm:.2f} warm, {footprint.seconds_to_first_step(cold=True):.0f} cold")
    every = ("rush", "utility-v0", "goap-v0", "utility", "goap", "phantom")
    warm, cold = (footprint.seconds_to_first_step(cold, every) for cold in (False, True))
    print(f"and to the first thought of every scripted policy: {warm:.2f} warm, {cold:.0f} cold")

    shares = phases.shares()
    print("\n| phase | `numba` | `numpy` |\n|---|---|---|")
    for phase in phases.PHASES:
        print(f"| {phase} | {shares['numba'][phase]:.0%} | {shares['numpy'][phase]:.0%} |")
    labels = (
        f"Fogline control, numba, {threads} threads",
        "Fogline control, numba, 1 thread",
        "Fogline control, numpy",
    )
    draw(dict(zip((*labels, "SMAX 2s3z"), (compiled, single, vectorised, smax), strict=True)), plot)


if __name__ == "__main__":
    tyro.cli(main)
