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


class Empty(envs.Mod):
    def tick(self, world: envs.ModWorld) -> None:
        pass


class Regeneration(envs.Mod):
    def tick(self, world: envs.ModWorld) -> None:
        health = world.units.health
        health[(health > 0) & (health < 50)] += 1


TASKS: dict[str, dict[str, Any]] = {
    '`observation="entities"`': {"observation": "entities"},
    '`observation="entities-v1"`': {"observation": "entities-v1"},
    '`observation="grid"`': {"observation": "grid"},
    '`vision="private"`': {"vision": "private"},
    '`reward="dense"`': {"reward": "dense"},
    "a reward of one's own that is always 0": {"reward": nothing},
    "a [radio](radio.md), on which all speak": {"radio": True},
    "an empty [mod](mods.md)": {"mods": [Empty()]},
    "a mod that regenerates health": {"mods": [Regeneration()]},
    "the scenario `ctf`, whose mode is a mod": {"scenario": "ctf"},
}


def seconds(arena: envs.Arena, play: Any) -> float:
    arena.reset(seed=0)
    speech = np.ones((arena.num_worlds, arena.num_units), np.int64) if arena.rules.has_radio else None
    began = time.perf_counter()
    for actions in play:
        arena.step(actions, speech)
    return time.perf_counter() - began


def main(scenario: str = "control", worlds: int = 1024, pairs: int = 9) -> None:
    """Args:
    scenario: A built-in scenario.
    worlds: The batch size.
    pairs: How many pairs of runs to take the median of.
    """
    ticks = envs.load_scenario(scenario).clock + 20
    default, usual = envs.Arena(scenario, worlds), record_play(scenario, worlds, ticks)
    print("| | speed against the default | quartiles |\n|---|---|---|")
    for name, options in TASKS.items():
        arena = envs.Arena(**{"scenario": scenario, "num_worlds": worlds} | options)
        play = record_play(arena.scenario, worlds, ticks)  # Other rules and sight make other actions legal.
        ratios = [seconds(default, usual) / seconds(arena, play) for _ in range(pairs)]
        low, middle, high = statistics.quantiles(ratios)
        print(f"| {name} | {middle:.2f} | {low:.2f} to {high:.2f} |", flush=True)
    for vision in ("fog", "private"):
        sizes = [
            f"{footprint.bytes_per_world(count, 'battle', vision=vision) / 1000:.0f}" for count in (256, 1024, 4096)
        ]
        print(f"KB per `battle` world with vision {vision}, at 256, 1,024 and 4,096 worlds: {', '.join(sizes)}")


if __name__ == "__main__":
    tyro.cli(main)
