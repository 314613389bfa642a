"""What the `skill` network reads of the `entities-v1` observation."""

from itertools import pairwise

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
from fogline.envs.actions import CAST
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.observations.entities_v1_fields import GOALS, ME, PLACES, SKILLS, UNITS
from fogline.envs.observations.fields import SHARE, Fields
from fogline.envs.support.limits import MAX_TARGETS


def _between(field: str, *levels: float) -> list[Ramp]:
    """A ramp from each level to the next."""
    return [Ramp(field, zero, one) for zero, one in pairwise(levels)]


def _shares(field: str, *levels: float) -> list[Ramp]:
    """Likewise from 0 on, in shares of the typical kit's health or mana."""
    return _between(field, 0, *(level * SHARE for level in levels))


_STATUS = [
    *[Ramp("status_ticks", 0, 10), *_shares("status_health", 0.3), *_shares("status_health", -0.3)],
    *[*signed(60, "status_damage", "status_taken"), *signed(6, "status_sight")],
    *[Ramp("status_hidden", 0, 4), Ramp("status_rooted", 0, 3), Ramp("status_silenced", 0, 3)],
]
_HIT = [
    *[*_shares("damage", 0.12, 0.35, 1), *_shares("heal", 0.25, 1), *flags("interrupt", "pierce")],
    *[Ramp("stun", 0, 3), Ramp("slow", 0, 5), Ramp("block", 0, 3), Ramp("push", 0, 3), Ramp("push", 0, -3)],
    *_STATUS,
]
_SKILL = [
    *[*flags("present", "at_enemy", "at_ally", "at_self", "hostile"), *_between("range", 1, 2, 3, 5, 12)],
    *[*_shares("cost", 0.5, 1), *_between("cooldown", 1, 4, 12, 40), *_between("windup", 0, 1, 3, 8)],
    *[*_between("area", 0, 1, 4), Ramp("dash", 0, 4), Ramp("dash", 0, -4), Ramp("leech", 0, 100)],
    *[Ramp("critical_chance", 0, 100), Ramp("critical_bonus", 0, 200)],
    *_HIT,
]
_ME = [
    *[*flags("alive", "lag"), Ramp("slot", 0, 4), Ramp("respawn", 0, 20)],
    *signed(1, "facing_x", "facing_y", "nearest_heading_x", "nearest_heading_y", "noise_x", "noise_y"),
    *[Ramp("nearest_path", 0, 16), Ramp("noise_fresh", 0, 8), Ramp("noise_fresh", 6, 8)],
    *flags(*FREE),
    *[Ramp(field, 1, 6) for field in FREE],
    *[*flags("door_adjacent", "door_closed"), *signed(3, "door_dx", "door_dy")],
    *[Ramp("clock", 0, 200), Ramp("clock", 0, 25), Ramp("tick", 0, 40), Ramp("zone", 0, 14)],
    *[*signed(6, "zone_margin"), Ramp("zone_margin", 0, -1), Ramp("zone_margin", 1, 0)],
    *[Ramp("score_share", 0, 100), Ramp("rival_share", 0, 100)],
    *[*_between("allies", 0, 5, 20), *_between("enemies", 0, 5, 20)],
    # The rules that vary between scenarios. Each of the last four is 0 at its default.
    *[*_shares("zone_damage", 0.1), *_shares("potion", 1), Ramp("respawn_time", 0, 10), Ramp("teams", 2, 4)],
    *[Ramp("sight", 7, 12, -1), Ramp("back_percent", 150, 250, -1), Ramp("block_percent", 25, 100, -1)],
]
_BODY = [
    *[*_shares("health", 1.25), *_shares("health", 0.35), *_shares("hurt", 0.25), *_shares("mana", 0.5, 1.5)],
    *[*flags("potions", "slow", "carrying"), Ramp("windup", 0, 2), Ramp("stun", 0, 2), Ramp("block", 0, 3)],
]
_GOAL = [
    *[*signed(1, "heading_x", "heading_y", "owner"), *signed(12, "dx", "dy"), Ramp("path", 0, 32), Ramp("path", 0, 4)],
    *[Ramp("progress", 0, 100), *flags("inside", "stand", "work", "carry")],
]
_UNIT = [
    *[*flags("visible", "clear", "exposed", "carrying", "aims_at_me"), Ramp("age", 0, 16)],
    *[Ramp("distance", 0, 16), *steps("distance", 0, 1, 2, 3, 4, 5), Ramp("beside", 0, 2), Ramp("around", 0, 4)],
    *[*_shares("health", 1.25, 4), *_shares("health", 0.35), *_shares("wounds", 0.35)],
    *[*_shares("mana", 1.5), *_shares("max_mana", 2), *_shares("mana_regen", 0.1)],
    *[*_between("windup", 0, 1, 3), Ramp("stun", 0, 2), Ramp("slow"), Ramp("block", 0, 2)],
    *[*_shares("threat", 0.25), Ramp("attackers", 0, 3), *_shares("incoming", 0.45)],
    *_STATUS,
]
_PLACE = [
    *[Ramp("present"), *signed(1, "heading_x", "heading_y"), *signed(3, "dx", "dy"), *_between("path", 0, 1, 2, 5, 16)],
    *[*flags("area", "pickup", "terrain", "inside", "affects_me"), Ramp("radius", 0, 3)],
    *[*_between("wait", 0, 1, 4, 30), Ramp("age", 0, 30), *_shares("mana", 1)],
    *_HIT,
]
TABLES = {
    "me": ramp_table(ME, _ME),
    "body": ramp_table(UNITS, _BODY),
    "goals": ramp_table(GOALS, _GOAL, OBJECTIVE_SLOTS),
    "units": ramp_table(UNITS, _UNIT),
    "places": ramp_table(PLACES, _PLACE),
    "skills": ramp_table(SKILLS, _SKILL),
}
SKILL_WIDTH, PLACE_WIDTH = len(_SKILL), len(_PLACE)

# The row of a unit or a place begins with whether it is present, and the way to it. A unit's goes on with the rest of
# its bearings, whether it is the first of its side, and its ramps. Then come its kit's number, and its skills' gates.
PRESENT_AT, WAY_AT, FIRST_AT = 0, 1, 1 + BEARINGS
UNIT_WIDTH = KIT_AT = FIRST_AT + 1 + len(_UNIT)
GATES_AT = KIT_AT + 1
# How much each of a unit's skills adds to its embedding: as one that it has, that is not ready, that is far from
# ready, that it winds up, and that is ready and within reach.
GATES = 5
SOON, LATE = 2, 8  # ticks of cooldown

# The crowd of each side: within each reach, their health and its sum along x and y.
REACHES = np.array([4, 8, 32], np.float32)
CROWD = len(REACHES) * 3
# And for each goal: how many of that side are nearer to it, and the health that is close by.
CONTEST = OBJECTIVE_SLOTS * 2
CLOSE_CELLS = 6
SOFTNESS = 3  # No sum over units exceeds it, however large the teams.

POOLS = 5  # of embeddings: the nearest enemy, the other enemies, the unit itself, its allies, and the places
_OWN = _ME + _BODY + OBJECTIVE_SLOTS * _GOAL
SUMS_AT, POINTERS = len(_OWN), pointers_among(_OWN)
OWN_WIDTH = SUMS_AT + 2 * (CROWD + CONTEST)


def skill_constants() -> Constants:
    in_frame = ACTIONS_IN_FRAME[:, :CAST]
    return Constants(
        TABLES, frames=FRAMES, reaches=REACHES, pointers=POINTERS.T, compass=COMPASS, actions_in_frame=in_frame
    )


def skill_features(observations: dict[str, Tensor], book: Tensor, constants: Constants) -> dict[str, Tensor]:
    """`own` (batch, OWN_WIDTH); rows of `enemies`, `allies` and `places`; and `frame` and `target_slots` (batch,)."""
    me, enemies, allies = (observations[key] for key in ("me", "enemies", "allies"))
    goals, nearest = observations["goals"][:, :OBJECTIVE_SLOTS], enemies[:, 0]
    has_enemy = nearest[:, UNITS.at.present, None] > 0
    frame = frame_toward(torch.where(has_enemy, pair(nearest, UNITS.at.dx), pair(goals[:, 0], GOALS.at.dx)))
    turn = constants["frames"][frame].transpose(1, 2)
    own_facing = unit_vectors(pair(allies[:, :1], UNITS.at.facing_x) @ turn)

    features, sums = {}, []
    for key, units in (("enemies", enemies), ("allies", allies)):
        offset = pair(units, UNITS.at.dx) @ turn / float(UNITS.scale[UNITS.at.dx])
        sums += [_crowd(units, unit_vectors(offset), constants["reaches"]), _contest(units, goals)]
        units, offset = units[:, :MAX_TARGETS], offset[:, :MAX_TARGETS]
        present, facing = units[..., UNITS.at.present, None], unit_vectors(pair(units, UNITS.at.facing_x) @ turn)
        first = (torch.arange(units.shape[1], device=units.device) == 0)[:, None] * present
        kit = _integers(units, UNITS, "kit").clamp(0, book.shape[0] - 1)
        gates = _gates(observations, units, book[kit.long()], is_self=first * (key == "allies"))
        parts = [present, bearings(offset, facing, own_facing), first, constants.ramps("units", units, frame)]
        features[key] = torch.cat([*parts, kit[..., None], gates], dim=2)

    own = {"me": me[:, None], "body": allies[:, :1], "goals": goals.flatten(1)[:, None]}
    ramps, totals = [constants.ramps(key, rows, frame)[:, 0] for key, rows in own.items()], torch.cat(sums, dim=1)
    return features | {
        "own": torch.cat([*ramps, SOFTNESS * totals / (SOFTNESS + totals.abs())], dim=1),
        "places": constants.ramps("places", observations["places"], frame),
        "frame": frame,
        "target_slots": _integers(me, ME, "target_slots").clamp(1, MAX_TARGETS).long(),
    }


def _integers(rows: Tensor, fields: Fields, name: str) -> Tensor:
    return rows[..., fields.places[name]] / float(fields.scale[getattr(fields.at, name)])


def _gates(observations: dict[str, Tensor], units: Tensor, skills: Tensor, is_self: Tensor) -> Tensor:
    """(batch, units, skills * GATES), given each unit's `skills` from the book.

    Another unit's skill is within reach if it would reach the observer, and the observer's own if it would reach the
    nearest enemy. Only of its own does the observer know whether they are affordable.
    """
    count, nearest = skills.shape[2], observations["enemies"][:, :1]
    wait = _integers(units, UNITS, "cooldown")[..., :count]
    own_unready = 1 - observations["skills"][:, None, :count, SKILLS.at.ready]
    unready = (wait / SOON).clamp(max=1).maximum(is_self * own_unready)
    casting = _integers(units, UNITS, "casting")[..., None] == torch.arange(1, count + 1, device=units.device)
    distance = (_integers(units, UNITS, "distance") + is_self[..., 0] * _integers(nearest, UNITS, "distance"))[
        ..., None
    ]
    in_reach = ((_integers(skills, SKILLS, "range") - distance + 2) / 2).clamp(0, 1) * (distance > 0) * (1 - unready)
    gates = torch.stack([torch.ones_like(wait), unready, (wait / LATE).clamp(max=1), casting.float(), in_reach], dim=3)
    return (gates * (skills[..., SKILLS.at.present] * units[..., UNITS.at.present, None])[..., None]).flatten(2)


def _crowd(units: Tensor, toward: Tensor, reaches: Tensor) -> Tensor:
    distance = _integers(units, UNITS, "distance")[..., None]
    mass = units[..., UNITS.at.health, None] * (1 - distance / reaches).clamp(min=0) * (distance > 0)
    return (mass.transpose(1, 2) @ torch.cat([torch.ones_like(distance), toward], dim=2)).flatten(1)


def _contest(units: Tensor, goals: Tensor) -> Tensor:
    cells = 1 / float(UNITS.scale[UNITS.at.dx])
    goal = pair(goals, GOALS.at.dx)[:, :, None] * cells
    mine, theirs = goal.abs().amax(-1), (goal - pair(units, UNITS.at.dx)[:, None] * cells).abs().amax(-1)
    close = units[:, None, :, UNITS.at.health] * (1 - theirs / CLOSE_CELLS).clamp(min=0)
    claims = torch.stack([((mine - theirs + 1) / 2).clamp(0, 1), close], dim=3)
    others = (units[:, None, :, UNITS.at.distance, None] > 0) * goals[..., GOALS.at.present, None, None]
    return (claims * others).sum(2).flatten(1)
