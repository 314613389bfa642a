"""The arrays behind the teams' TeamWorldStates. Row [world, team] is folded from that team's events alone."""

import numpy as np

from fogline.envs.actions import NUM_ACTIONS, SKILL_SLOTS
from fogline.envs.knowledge.events import INWARD, OUTWARD
from fogline.envs.observations.layout import NUM_FEATURES, NUM_OBSERVED
from fogline.envs.support.columns import OwnsArrays, Table, aligned_zeros, int16s, record
from fogline.envs.tables.boards import MAX_OBJECTIVES
from fogline.envs.tables.rules import MAX_TEAMS, Rules

NEVER = -1

SITUATION = record(
    ("key", np.uint32),  # for the team's own draws
    ("closed", np.uint32),  # a bit per door, as last seen
    ("doors_seen", np.uint32),  # this tick
    *int16s("tick", "first_tick", "map", "board", "zone", "site", "work", "hold", "ended", "rank", "margin"),
    ("scores", np.int16, (MAX_TEAMS,)),
    ("owner", np.int16, (MAX_OBJECTIVES,)),
    ("progress", np.int16, (MAX_OBJECTIVES,)),
    ("damage_lead", np.int64),
    ("kill_lead", np.int64),
    ("paid", np.int64, (4,)),  # by reward component: its potential so far
    ("reward", np.float32, (4,)),
)
KNOWN = record(
    *int16s(*OUTWARD, *INWARD),  # as last seen; the inward ones and the cooldowns only of own units
    ("cooldown", np.int16, (SKILL_SLOTS,)),
    ("ready", np.int16, (SKILL_SLOTS,)),  # the tick at which a skill that was seen in use has cooled down, or 0
    *int16s("alive", "seen", "hurt", "heard", "heard_direction", "role"),  # `seen` and `heard` are ticks, or NEVER
)
VIEW = np.dtype(
    {
        "names": ["features", "legal"],  # `legal` has a bit per action
        "formats": [(np.int16, (NUM_FEATURES,)), np.uint64],
        "itemsize": 2 * NUM_FEATURES + 32,  # Whole vectors, so that every row is aligned.
    },
    align=True,
)


class Knowledge(OwnsArrays):
    """What all teams know, each in its own frame, and what each session makes of it."""

    def __init__(self, rules: Rules, worlds: int, packed: bool) -> None:
        teams, units = rules.num_teams, rules.num_units
        self.rules = rules
        self.detached = False  # from any arena
        self.situation = Table(SITUATION, (worlds, teams), packed)
        self.roster = Table(KNOWN, (worlds, teams, units), packed)
        self.views = Table(VIEW, (worlds, units), packed)
        # Handed to users, and never read back.
        self.observations = aligned_zeros((worlds, units, NUM_OBSERVED), np.float32)
        self.masks = np.zeros((worlds, units, NUM_ACTIONS), bool)
