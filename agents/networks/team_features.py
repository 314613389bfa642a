"""What the `team` network reads of the `entities` observation."""

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.ramps import (
    ACTIONS_IN_FRAME,
    BEARINGS,
    FRAMES,
    FREE,
    Constants,
    Ramp,
    bearings,
    flags,
    frame_toward,
    pair,
    pointers_among,
    ramp_table,
    signed,
    steps,
    unit_vectors,
)
from fogline.agents.networks.steering import COMPASS
from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.observations.fields import CASTER_ROW, FIXED_ROWS, ME, OBJECTIVES, SKILLS, UNITS
from fogline.envs.scenario import ROLES

_SLOTS = range(SKILL_SLOTS)
_ME = [
    *flags("alive", *ROLES, "potions", "slow", "lag", "carrying", "on_objective", "control", "raid"),
    *[Ramp("health", 0, 140), Ramp("health", 0, 40), Ramp("mana", 0, 70), Ramp("hurt", 0, 30), Ramp("slot", 0, 4)],
    *[Ramp("windup", 0, 2), Ramp("stun", 0, 2), Ramp("block", 0, 3), Ramp("respawn", 0, 20)],
    *signed(1, "facing_x", "facing_y", "nearest_heading_x", "nearest_heading_y", "noise_x", "noise_y"),
    *[Ramp("nearest_path", 0, 16), Ramp("noise_fresh", 0, 8), Ramp("noise_fresh", 6, 8)],
    *flags(*FREE),
    *[Ramp(field, 1, 6) for field in FREE],
    *[*flags("door_adjacent", "door_closed"), *signed(3, "door_dx", "door_dy")],
    *[Ramp("clock", 0, 200), Ramp("clock", 0, 25), Ramp("tick", 0, 40), Ramp("zone", 0, 14)],
    *[*signed(6, "zone_margin"), Ramp("zone_margin", 0, -1), Ramp("zone_margin", 1, 0)],
    *[Ramp("score_share", 0, 100), Ramp("rival_share", 0, 100)],
    *[Ramp(side, zero, one) for side in ("allies", "enemies") for zero, one in ((0, 5), (5, 20))],
]
_OBJECTIVE = [
    *[*signed(1, "heading_x", "heading_y", "owner"), *signed(12, "dx", "dy")],
    *[Ramp("path", 0, 32), Ramp("path", 0, 4), Ramp("progress", 0, 100)],
]
_SKILL = [Ramp("ready"), Ramp("wait", 0, 8), Ramp("wait", 1, 3), Ramp("range", 0, 6), Ramp("at_ally")]
_UNIT = [
    *[*flags("present", "enemy", "visible", "clear", "exposed", "carrying", *ROLES), Ramp("age", 0, 16)],
    *[Ramp("distance", 0, 16), *steps("distance", 0, 1, 2, 3, 4, 5)],
    *[Ramp("health", 0, 140), Ramp("health", 0, 40), Ramp("wounds", 0, 40)],
    *[Ramp(f"cooldown_{slot}", 0, 2 if slot == 0 else 6) for slot in _SLOTS],
    *[Ramp("windup"), Ramp("windup", 1, 3), Ramp("stun", 0, 2), Ramp("slow"), Ramp("block", 0, 2)],
    *[Ramp("threat", 0, 30), Ramp("attackers", 0, 3), Ramp("incoming", 0, 50)],
]
# The crowd: for enemies and for allies, within each reach, their health and its sum along x and y.
REACHES = np.array([4, 8, 32], np.float32)
CROWD = 2 * len(REACHES) * 3
# The contest for each objective: of enemies and of allies, how many are nearer to it, and the health that is close by.
CONTEST = OBJECTIVE_SLOTS * 2 * 2
CLOSE_CELLS = 6
SOFTNESS = 3  # No sum over units exceeds it, however large the teams.

TABLES = {
    "me": ramp_table(ME, _ME),
    "objectives": ramp_table(OBJECTIVES, _OBJECTIVE, OBJECTIVE_SLOTS),
    "skills": ramp_table(SKILLS, _SKILL, SKILL_SLOTS),
    "units": ramp_table(UNITS, _UNIT),
}
CROWD_AT = len(_ME) + OBJECTIVE_SLOTS * len(_OBJECTIVE) + SKILL_SLOTS * len(_SKILL)
POOLS = 3  # of the units' embeddings: the nearest enemy, all enemies, and all allies
PRESENT_AT = _UNIT.index(Ramp("present"))
OWN_WIDTH, BEARINGS_AT, UNIT_WIDTH = CROWD_AT + CROWD + CONTEST, len(_UNIT), len(_UNIT) + BEARINGS
_OWN = _ME + OBJECTIVE_SLOTS * _OBJECTIVE + SKILL_SLOTS * _SKILL
POINTERS = pointers_among(_OWN)
FOR_ALLIES = np.array([at for at, ramp in enumerate(_OWN) if ramp.field == "at_ally"])  # whether a skill is for allies


def team_constants() -> Constants:
    return Constants(
        TABLES,
        frames=FRAMES,
        reaches=REACHES,
        pointers=POINTERS.T,
        for_allies=FOR_ALLIES,
        compass=COMPASS,
        actions_in_frame=ACTIONS_IN_FRAME,
    )


def team_features(observations: dict[str, Tensor], constants: Constants) -> dict[str, Tensor]:
    """`own` (rows, OWN_WIDTH), `units` (rows, FIXED_ROWS, UNIT_WIDTH) and `frame` (rows,), from `entities`."""
    units, goal, at = observations["units"], observations["objectives"][:, 0], UNITS.at
    has_enemy = units[:, 0, at.present, None] > 0
    frame = frame_toward(torch.where(has_enemy, pair(units[:, 0], at.dx), pair(goal, OBJECTIVES.at.dx)))

    turn = constants["frames"][frame].transpose(1, 2)
    offset = pair(units, at.dx) @ turn / float(UNITS.scale[at.dx])
    toward, facing = unit_vectors(offset), unit_vectors(pair(units, at.facing_x) @ turn)
    parts = [constants.ramps("units", units, frame), bearings(offset, facing, facing[:, CASTER_ROW, None])]
    rows = torch.cat(parts, dim=2)[:, :FIXED_ROWS]

    distance, enemy = units[..., at.distance, None] / float(UNITS.scale[at.distance]), units[..., at.enemy, None]
    mass = units[..., at.health, None] * (1 - distance / constants["reaches"]).clamp(min=0) * (distance > 0)
    moments = torch.cat([torch.ones_like(enemy), toward], dim=2)
    crowd = (torch.cat([mass * enemy, mass * (1 - enemy)], dim=2).transpose(1, 2) @ moments).flatten(1)
    keys = ("me", "objectives", "skills")
    own = [constants.ramps(key, observations[key].flatten(1)[:, None], frame)[:, 0] for key in keys]
    sums = torch.cat([crowd, _contest(units, observations["objectives"][:, :OBJECTIVE_SLOTS])], dim=1)
    own += [SOFTNESS * sums / (SOFTNESS + sums.abs())]
    return {"own": torch.cat(own, dim=1), "units": rows, "frame": frame}


def _contest(units: Tensor, goals: Tensor) -> Tensor:
    at, cells = UNITS.at, 1 / float(UNITS.scale[UNITS.at.dx])
    goal = goals[..., None, OBJECTIVES.at.dx : OBJECTIVES.at.dx + 2] * cells
    mine, theirs = goal.abs().amax(-1), (goal - units[:, None, :, at.dx : at.dx + 2] * cells).abs().amax(-1)
    close = units[:, None, :, at.health] * (1 - theirs / CLOSE_CELLS).clamp(min=0)
    claims = torch.stack([((mine - theirs + 1) / 2).clamp(0, 1), close], dim=3)
    sides = torch.stack([units[..., at.enemy], 1 - units[..., at.enemy]], dim=1) * (units[:, None, :, at.distance] > 0)
    return (sides[:, None] @ claims * goals[..., OBJECTIVES.at.present, None, None]).flatten(1)
