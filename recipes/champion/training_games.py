"""The games in which the champion trains."""

from pathlib import Path
from typing import Any

import numpy as np

from fogline import envs
from fogline.envs.mods.ctf import CaptureTheFlag

SCENARIOS = ("duel", "skirmish", "control", "raid", "royale", "battle", "ctf")
OWN_GAMES = Path(__file__).parent / "games"


class SilentFlags(CaptureTheFlag):
    """Without its events. So the network learns to go by the goals alone, which every mod's mode has."""

    event_fields = {}

    def announce(self, world: envs.ModWorld, **flags: np.ndarray) -> None:
        pass


def training_game(name: str, seed: int) -> envs.Scenario:
    """On `train` maps, with half of the kits generated. Each `seed` gives other maps and kits.

    A `generated-` game has only generated kits. A `stock-` game has none, and half of the time its own map.
    A number at the end only tells copies apart.
    """
    base = name.removeprefix("stock-").removeprefix("generated-").rstrip("-0123456789")
    game = envs.load_scenario(base if base in SCENARIOS else OWN_GAMES / f"{base}.toml")
    changes: dict[str, Any] = {"mods": [SilentFlags()]} if name == "ctf" else {}
    generator = {"seed": seed, "count": 24 if name == "battle" else 128}
    game = game.override(name=f"{name}-training", generator=generator, **changes)
    if name.startswith("stock-"):
        return envs.load_scenario(game, maps="mixed")
    return envs.load_scenario(game, maps="train", kits="mixed" if name == base else "train")
