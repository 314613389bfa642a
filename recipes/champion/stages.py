"""The stages of the champion's training, as settings of `train` and these further keys.

games: the weight of each of the `training_games`.
after: the stage whose policy it starts from.
teachers: the stage or policy that it imitates, by the start of a game's name.
hints: whether those label only a few states.
pool, pools: the seed of its maps and generated kits, and over how many such pools its games are spread.
"""

from typing import Any

from champion.aids import Anchored


def _games(*weights: float) -> dict[str, float]:
    names = ("skirmish", "duel", "control", "raid", "royale", "battle", "ctf")
    names += ("squads", "brawl", "deathmatch", "private-brawl", "private-control")
    return dict(zip(names, weights, strict=True))


_ANY: dict[str, Any] = {
    "preset": "self-play",
    "hidden": 256,
    "agents": 12_288,
    "minibatch": 6144,
    "gamma": 0.997,
    "target_kl": 0.015,
    "imitate_steps": 0,
    "evaluation_games": 0,
    "gauntlet_games": 0,
}
_EARLY = _ANY | {
    "gae_lambda": 0.88,
    "self_play": 0.7,
    "credit": 0.2,
    "final_credit": 0.2,
    "credit_taken": 0.5,
    "final_shaping": 4,
    "imitate": "goap-v1",  # `utility` keeps its team together, and so would its pupil.
    "imitate_floor": 0.005,  # A stage without this trace, and with less shaping, lost most of its strength.
}
_FEW_SNAPSHOTS = {"snapshots": 2, "snapshot_every": 300}  # Past selves are slow to play.
_LATE = _EARLY | _FEW_SNAPSHOTS | {"self_play": 0.6, "final_shaping": 2, "threads": 1}
_HINTED = _LATE | {
    "teachers": {"stock-": "champion-v1", "": "goap-v1"},
    "hints": True,
    "imitate_floor": 0.15,
    "pools": 4,
    "agents": 36_864,
    "minibatch": 12_288,
    "gae_lambda": 0.9,
    "learning_rate": 0.003,
    "shaping": 3,
}
_DUEL = _ANY | _FEW_SNAPSHOTS | {"self_play": 0.95, "gae_lambda": 0.8, "shaping": 2, "threads": 1}
_ANCHORED = _DUEL | {"algo": Anchored, "entropy": 0.08, "entropy_floor": 0.08, "final_shaping": 1}

# fmt: off
STAGES: dict[str, dict[str, Any]] = {
    "general-1": _EARLY | {
        "pool": 0, "steps": 44_000_000, "games": _games(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1),
        "imitate_steps": 12_000_000, "imitate_floor": 0.01, "minibatch": 4096, "gae_lambda": 0.85, "target_kl": 0.01,
        "self_play": 0.75, "entropy": 0.025, "entropy_floor": 0.012, "final_shaping": 6, "credit": 0.4,
    },
    "general-2": _EARLY | {
        "after": "general-1", "pool": 1, "steps": 180_000_000,
        "games": _games(1.5, 1, 2, 2, 0.5, 1, 1, 0.5, 0.5, 2, 0.5, 0.5),
        "imitate_steps": 1, "learning_rate": 0.007, "entropy": 0.015, "entropy_floor": 0.012, "shaping": 6,
    },
    "general-3": _EARLY | _FEW_SNAPSHOTS | {
        "after": "general-2", "pool": 2, "steps": 160_000_000,
        "games": _games(2, 2, 1.5, 2.5, 0.7, 0.4, 0.5, 0.3, 0.3, 2.5, 0.3, 0.3),
        "self_play": 0.6, "learning_rate": 0.004, "entropy": 0.012, "entropy_floor": 0.01, "shaping": 4,
    },
    "general-4": _LATE | {
        "after": "general-3", "teachers": {"stock-": "champion-v1", "": "general-3"}, "pool": 3, "steps": 50_000_000,
        "games": _games(0.7, 0.7, 0.5, 0.7, 0.5, 1, 0.7, 0.3, 0.3, 1, 0.3, 0.3)
        | {"stock-skirmish": 2, "stock-duel": 1.5, "stock-control": 2.5, "stock-raid": 3},
        "imitate_steps": 45_000_000, "imitate_floor": 0.02, "agents": 24_576, "gae_lambda": 0.92,
        "learning_rate": 0.004, "entropy": 0.005, "entropy_floor": 0.005, "shaping": 2,
    },
    "general-5": _HINTED | {
        "after": "general-4", "pool": 4, "steps": 150_000_000,
        "games": {
            "generated-skirmish": 3, "generated-duel": 2.5, "generated-deathmatch": 2, "generated-pit": 3, "raid": 1,
            "control": 0.5, "royale": 0.7, "battle": 0.7, "ctf": 0.5, "private-brawl": 0.4, "stock-skirmish": 0.6,
            "stock-raid": 1, "stock-control": 0.6, "stock-duel": 0.5,
        },
        "self_play": 0.7, "entropy": 0.007, "entropy_floor": 0.005,
    },
    "general-6": _HINTED | {
        "after": "general-5", "pool": 5, "steps": 120_000_000,
        "games": {
            "generated-skirmish": 1.2, "generated-deathmatch": 3, "generated-pit": 4, "pit": 2, "raid": 0.6,
            "control": 0.4, "royale": 0.6, "battle": 0.6, "ctf": 0.4, "private-brawl": 0.4, "stock-skirmish": 0.5,
            "stock-raid": 1.6, "stock-control": 0.5,
        },
        "entropy": 0.005, "entropy_floor": 0.003,
    },
    "general-7": _LATE | {  # It learns again what the last two stages cost it.
        "after": "general-6", "pool": 10, "pools": 2, "steps": 60_000_000,
        "teachers": {"stock-": "champion-v1", "battle": "general-4", "": "general-6"},
        "games": {
            "generated-skirmish": 1, "generated-deathmatch": 1, "generated-pit": 1.5, "skirmish": 1, "raid": 0.6,
            "control": 0.4, "royale": 0.8, "battle": 1.5, "ctf": 0.4, "private-brawl": 0.4, "stock-raid": 4,
            "stock-control": 2.5,
        },
        "imitate_steps": 55_000_000, "imitate_floor": 0.05, "agents": 24_576, "gae_lambda": 0.92,
        "learning_rate": 0.003, "entropy": 0.003, "entropy_floor": 0.003, "shaping": 2,
    },
    "general-8": _HINTED | {
        "after": "general-7", "pool": 12, "steps": 70_000_000,
        "teachers": {"stock-": "champion-v1", "battle": "general-7", "": "goap-v1"},
        "games": {
            "generated-skirmish": 1, "generated-deathmatch": 2, "generated-pit": 3, "pit": 2, "raid": 0.5,
            "royale": 1.5, "battle": 0.8, "ctf": 0.4, "private-brawl": 0.3, "stock-skirmish": 0.5, "stock-raid": 2.5,
            "stock-control": 1.2, "stock-royale": 1.5,
        },
        "learning_rate": 0.0015, "entropy": 0.003, "entropy_floor": 0.003, "shaping": 2,
    },
    "duel-1": _ANCHORED | {
        "after": "general-4", "pool": 5, "steps": 60_000_000, "games": {"generated-duel": 1, "stock-duel": 2},
        "learning_rate": 0.003, "generated_entropy": 0.08, "average": 0.3,
    },
    "duel-2": _DUEL | {  # A narrower network trains faster.
        "teachers": {"": "duel-1"}, "pool": 6, "steps": 12_000_000, "games": {"generated-duel": 1, "stock-duel": 1},
        "hidden": 128, "imitate_steps": 12_000_000, "imitate_floor": 0.05, "agents": 6144, "minibatch": 2048,
        "entropy": 0.03, "entropy_floor": 0.03, "final_shaping": 2,
    },
    "duel-3": _ANCHORED | {
        "after": "duel-2", "pool": 7, "steps": 130_000_000, "games": {"generated-duel": 1, "stock-duel": 1},
        "hidden": 128, "learning_rate": 0.005, "average": 0.2,
    },
    "duel-4": _ANCHORED | {  # With one pool of kits, it learns those by heart.
        "after": "duel-3", "pool": 11, "pools": 5, "steps": 200_000_000,
        "games": {f"generated-duel-{copy}": 1 for copy in range(4)} | {"stock-duel": 3},
        "hidden": 128, "self_play": 0.85, "minibatch": 12_288, "agents": 24_576, "learning_rate": 0.004,
        "entropy": 0.11, "entropy_floor": 0.11, "generated_entropy": 0.0, "anchor_weight": 0.1, "average": 0.2,
    },
}
# fmt: on
SHIPPED = {"general-v2": "general-8", "duel-v2": "duel-4"}
