"""Tune the reference algorithms for `script-v1`, each with the same budget. Run it again to resume.

Each tries two learning rates with two amounts of exploration, on one seed that the results don't use, for half of each
task's steps. The best mean score over the tasks wins.
"""

import json
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import tyro

from fogline.envs.support.files import write_atomically
from fogline.training import study
from fogline.training.studies.protocols import PROTOCOLS

TUNED = Path(__file__).with_name("tuned.json")
SEED = 100

# These two have defaults for far larger budgets, so they take IPPO's.
_LIKE_IPPO = {"agents": 512, "horizon": 32, "minibatch": 1024, "gamma": 0.99, "gae_lambda": 0.95}
_FOGLINE_PPO = {"algo": "ppo", **_LIKE_IPPO, "keep": 1.0, "memory": 0, "imitate_steps": 0}
_MASKABLE_PPO = {"algo": "sb3", **_LIKE_IPPO, "epochs": 2, "value_weight": 0.5, "entropy_floor": 0.003}
_PLAIN = {"network": "mlp", "optimizer": "adam", "average": 0.0, "target_kl": 1000.0}  # none of Fogline's aids

_OF_POLICIES = {"learning_rate": (0.001, 0.003), "entropy": (0.003, 0.1)}
_OF_VALUES = {"learning_rate": (0.0007, 0.002), "exploration": (0.1, 0.4)}
# By method: its fixed settings, and the values to try.
SEARCHES: dict[str, tuple[dict[str, Any], dict[str, tuple[float, float]]]] = {
    "Fogline PPO": (_FOGLINE_PPO, {"learning_rate": (0.003, 0.01), "entropy": (0.1, 0.3)}),
    "IPPO": ({"algo": "ippo"}, _OF_POLICIES),
    "MAPPO": ({"algo": "mappo"}, _OF_POLICIES),
    "VDN": ({"algo": "vdn"}, _OF_VALUES),
    "QMIX": ({"algo": "qmix"}, _OF_VALUES),
    "MaskablePPO": (_MASKABLE_PPO | _PLAIN, _OF_POLICIES),
}


def candidates(method: str) -> dict[str, dict[str, Any]]:
    fixed, grid = SEARCHES[method]
    return {f"{method} {values}": fixed | dict(zip(grid, values, strict=True)) for values in product(*grid.values())}


def main(out: Path = Path("runs/reference/tuning"), processes: int | None = None) -> None:
    protocol = PROTOCOLS["script-v1"]
    tried = {name: settings for method in SEARCHES for name, settings in candidates(method).items()}
    shared = protocol.settings | {"seeds": [SEED], "games": 500, "points": 1, "processes": processes}
    scores = pd.DataFrame()
    for scenario, steps in protocol.budgets.items():
        found = study(tried, [scenario], steps=steps // 2, out=out / scenario, **shared)
        if len(found.failures):
            raise SystemExit(str(found))
        scores[scenario] = found.runs.set_index("method").score
    print(scores.round(2).to_string())
    best = {method: tried[scores.loc[list(candidates(method))].mean(axis=1).idxmax()] for method in SEARCHES}
    write_atomically(TUNED, json.dumps(best, indent=1) + "\n")


if __name__ == "__main__":
    tyro.cli(main)
