"""What each observation, reward and kind of sight costs, against the default in the same run."""

import statistics
import time
from typing import Any

import footprint
import numpy as np
import tyro

from fogline import envs
from fogline.training.speed import record_play


def nothing(state: envs.TeamWorldState) -> Any:
    return np.zeros(state.shape, np.float32)


TASKS: dict[str, dict[str, Any]] = {
    '`observation="entities"`': {"observation": "entities"},
    '`observation="grid"`': {"observation": "grid"},
    '`vision="private"`': {"vision": "private"},
    '`reward="dense"`': {"reward": "dense"},
    "a reward of one's own that is always 0": {"reward": nothing},
}


def seconds(arena: envs.Arena, play: Any) -> float:
    arena.reset(seed=0)
    began = time.perf_counter()
    for actions in play:
        arena.step(actions)
    return time.perf_counter() - began


def main(scenario: str = "control", worlds: int = 1024, pairs: int = 9) -> None:
    """Args:
    scenario: A built-in scenario.
    worlds: The batch size.
    pairs: How many pairs of runs to take the median of.
    """
    ticks = envs.load_scenario(scenario).clock + 20
    # Under private sight other actions are legal, so those games are recorded apart.
    plays = {vision: record_play(scenario, worlds, ticks, vision=vision) for vision in ("fog", "private")}
    default = envs.Arena(scenario, worlds)
    print("| | speed against the default | quartiles |\n|---|---|---|")
    for name, options in TASKS.items():
        arena = envs.Arena(scenario, worlds, **options)
        ratios = [seconds(default, plays["fog"]) / seconds(arena, plays[arena.scenario.vision]) for _ in range(pairs)]
        low, middle, high = statistics.quantiles(ratios)
        print(f"| {name} | {middle:.2f} | {low:.2f} to {high:.2f} |", flush=True)
    for vision in ("fog", "private"):
        sizes = [
            f"{footprint.bytes_per_world(count, 'battle', vision=vision) / 1000:.0f}" for count in (256, 1024, 4096)
        ]
        print(f"KB per `battle` world with vision {vision}, at 256, 1,024 and 4,096 worlds: {', '.join(sizes)}")


if __name__ == "__main__":
    tyro.cli(main)
