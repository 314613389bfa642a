"""What `entities`, shared sight and memory are worth, as one study. Run it again to resume."""

from pathlib import Path
from typing import Any

import tyro

from fogline import envs
from fogline.training import study

SKIRMISH = envs.load_scenario("skirmish-v0")
SHARED = SKIRMISH.override(name="shared")
PRIVATE = SKIRMISH.override(name="private", vision="private")
FORGETFUL = SKIRMISH.override(name="forgetful", vision="private", sight={"memory": 1})
# method -> its settings, and the scenarios in which it trains
METHODS: dict[str, tuple[dict[str, Any], list[envs.Scenario]]] = {
    "entity over slots": ({"network": "entity", "critic": "tallies"}, [SHARED]),
    "team over entities": ({"network": "team"}, [SHARED, PRIVATE, FORGETFUL]),
    "the same with memory": ({"network": "team", "memory": 64}, [PRIVATE, FORGETFUL]),
}
COMMON: dict[str, Any] = {
    "preset": "self-play",
    "opponent": "utility-v0",
    "imitate": "utility-v0",
    "imitate_steps": 1_000_000,
    "imitate_floor": 0.0,
    "worlds": 340,
    "minibatch": 2048,
    "entropy": 0.015,
    "entropy_floor": 0.002,
    "final_shaping": 8.0,
    "final_credit": 0.5,
    "credit_taken": 1.0,
    "keep": 1.0,  # Memory needs every sample, so all get every sample.
    "points": 2,
}


def main(
    steps: int = 3_000_000, seeds: int = 5, out: Path = Path("runs/ablations"), processes: int | None = None
) -> None:
    for name, (settings, scenarios) in METHODS.items():
        found = study({name: settings}, scenarios, seeds, out=out, processes=processes, steps=steps, **COMMON)
    print(found, found.improvement(), found.runs.groupby(["method", "scenario"]).seconds.median(), sep="\n")


if __name__ == "__main__":
    tyro.cli(main)
