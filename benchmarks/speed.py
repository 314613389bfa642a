"""Fogline and its peers, measured in turn in one run. Prints the tables of docs/speed.md and draws its plot."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import footprint
import numpy as np
import phases
import tyro
from matplotlib.figure import Figure

from fogline import envs
from fogline.envs.files import atomic_file
from fogline.training.speed import Speed, record_play, stepper

HERE = Path(__file__).parent
REPEATS = 5
USUAL, LARGE = 1024, 10_240
Sweep = dict[int, Speed]  # by batch size


def repeated(run: Callable[[], float], units: int = 0) -> Speed:
    return Speed.of([run() for _ in range(REPEATS)], units)


def whole_games(scenario: str, worlds: int, opponent: str = "rush") -> Any:
    """Play that outlasts the clock, so that every world restarts."""
    return record_play(scenario, worlds, envs.load_scenario(scenario).clock + 20, opponent)


def ours(scenario: str, play: Any, sizes: tuple[int, ...], opponent: str | None = None, **options: Any) -> Sweep:
    """A world plays the same at any batch size, so one recording serves all."""
    arenas = (envs.Arena(scenario, worlds, **options) for worlds in sizes)
    return {a.num_worlds: repeated(stepper(a, play[:, : a.num_worlds].copy(), opponent), a.num_units) for a in arenas}


def one_parallel_env(play: Any, games: int = 20) -> Sweep:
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

    return {1: repeated(run)}


def writing_alone(threads: int) -> Speed:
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

    return repeated(run)


def peer(python: Path, *arguments: str) -> Sweep:
    done = subprocess.run([python, HERE / "peers.py", *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return {int(worlds): Speed.of(rates, 0) for worlds, rates in json.loads(done.stdout.splitlines()[-1]).items()}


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
    play, sizes = whole_games("control", LARGE), (1, 4, 16, 64, 256, 512, USUAL, 2048, 4096, LARGE)
    smax = peer(peers, "smax", "2s3z")
    compiled, single = ours("control", play, sizes), ours("control", play, sizes[:-2], threads=1)
    compare("`control`, `numba`", compiled, "SMAX 2s3z", smax)
    vectorised = ours("control", play, (64, 256, USUAL, 2048), backend="numpy")
    compare("`control`, `numpy`", vectorised, "SMAX 2s3z", smax)
    battle = ours("battle", whole_games("battle", 512), (128, 256, 512))
    compare("`battle`, `numba`", battle, "SMAX smacv2_20_units", peer(peers, "smax", "smacv2_20_units"))
    heuristic = peer(peers, "smax", "2s3z", "heuristic")
    for bot in ("utility", "goap", "phantom"):
        against = ours("control", whole_games("control", 2048, bot), (2048,), opponent=bot)
        compare(f"`control` against `{bot}`", against, "SMAX 2s3z, heuristic enemy", heuristic)
    compare('one `parallel_env("control")`', one_parallel_env(play), "MAgent2 battle", peer(peers, "magent"))

    threads, fastest = envs.Arena().threads, best(compiled)[1]
    per_agent = fastest.median * fastest.units / (best(battle)[1].median * best(battle)[1].units)
    print(f"\n{threads} threads against one, {USUAL:,} worlds: {compiled[USUAL].median / single[USUAL].median:.2f}")
    print(f"{LARGE:,} worlds against the best batch: {compiled[LARGE].median / fastest.median:.2f}")
    print(f"cost per agent, battle against control: {per_agent:.2f}")
    print(
        f"writing the observations alone, against a step: {writing_alone(threads).median / compiled[USUAL].median:.1f}"
    )
    for worlds in (USUAL, 4096, 16_384):
        print(f"KB per world at {worlds:,} worlds: {footprint.bytes_per_world(worlds) / 1000:.1f}")
    print(f"KB gained over a million steps: {footprint.growth_over_a_million_steps() / 1000:.0f}")
    warm = statistics.median(footprint.seconds_to_first_step(cold=False) for _ in range(REPEATS))
    print(f"seconds to the first step: {warm:.2f} warm, {footprint.seconds_to_first_step(cold=True):.0f} cold")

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
