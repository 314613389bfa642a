"""What the `team` network reads of the `entities` observation.

The rules are the same under all eight turns and mirrorings of the grid. So each unit's view is put into the one frame
in which its nearest enemy, or else its objective, lies between east and south-east, and what it learns about one
direction holds for all eight.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.steering import COMPASS
from fogline.envs.actions import FACE, NUM_ACTIONS, RUN, SKILL_SLOTS, SNEAK
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.observations.fields import CASTER_ROW, FIXED_ROWS, ME, OBJECTIVES, SKILLS, UNITS, Fields
from fogline.envs.scenario import ROLES
from fogline.envs.support.geometry import DX, DY


class Ramp(NamedTuple):
    """A feature that is 0 where a field's integer is `zero` and 1 where it is `one`. It stays within `least` and 1."""

    field: str
    zero: float = 0
    one: float = 1
    least: float = 0


def _signed(one: float, *fields: str) -> list[Ramp]:
    return [Ramp(field, 0, one, -1) for field in fields]


def _steps(field: str, *levels: int) -> list[Ramp]:
    """Whether it is above each level."""
    return [Ramp(field, level, level + 1) for level in levels]


def _flags(*fields: str) -> list[Ramp]:
    return [Ramp(field) for field in fields]


_SLOTS = range(SKILL_SLOTS)
_FREE = [f"free_{direction}" for direction in range(8)]
_ME = [
    *_flags("alive", *ROLES, "potions", "slow", "lag", "carrying", "on_objective", "control", "raid"),
    *[Ramp("health", 0, 140), Ramp("health", 0, 40), Ramp("mana", 0, 70), Ramp("hurt", 0, 30), Ramp("slot", 0, 4)],
    *[Ramp("windup", 0, 2), Ramp("stun", 0, 2), Ramp("block", 0, 3), Ramp("respawn", 0, 20)],
    *_signed(1, "facing_x", "facing_y", "nearest_heading_x", "nearest_heading_y", "noise_x", "noise_y"),
    *[Ramp("nearest_path", 0, 16), Ramp("noise_fresh", 0, 8), Ramp("noise_fresh", 6, 8)],
    *_flags(*_FREE),
    *[Ramp(field, 1, 6) for field in _FREE],
    *[*_flags("door_adjacent", "door_closed"), *_signed(3, "door_dx", "door_dy")],
    *[Ramp("clock", 0, 200), Ramp("clock", 0, 25), Ramp("tick", 0, 40), Ramp("zone", 0, 14)],
    *[*_signed(6, "zone_margin"), Ramp("zone_margin", 0, -1), Ramp("zone_margin", 1, 0)],
    *[Ramp("score_share", 0, 100), Ramp("rival_share", 0, 100)],
    *[Ramp(side, zero, one) for side in ("allies", "enemies") for zero, one in ((0, 5), (5, 20))],
]
_OBJECTIVE = [
    *[*_signed(1, "heading_x", "heading_y", "owner"), *_signed(12, "dx", "dy")],
    *[Ramp("path", 0, 32), Ramp("path", 0, 4), Ramp("progress", 0, 100)],
]
_SKILL = [Ramp("ready"), Ramp("wait", 0, 8), Ramp("wait", 1, 3), Ramp("range", 0, 6), Ramp("at_ally")]
_UNIT = [
    *[*_flags("present", "enemy", "visible", "clear", "exposed", "carrying", *ROLES), Ramp("age", 0, 16)],
    *[Ramp("distance", 0, 16), *_steps("distance", 0, 1, 2, 3, 4, 5)],
    *[Ramp("health", 0, 140), Ramp("health", 0, 40), Ramp("wounds", 0, 40)],
    *[Ramp(f"cooldown_{slot}", 0, 2 if slot == 0 else 6) for slot in _SLOTS],
    *[Ramp("windup"), Ramp("windup", 1, 3), Ramp("stun", 0, 2), Ramp("slow"), Ramp("block", 0, 2)],
    *[Ramp("threat", 0, 30), Ramp("attackers", 0, 3), Ramp("incoming", 0, 50)],
]
# After those, a unit's row has: the unit vector to it, its offset, and how squarely each of the two faces the other.
BEARINGS = 7
OFFSET_CELLS = 6
# The crowd: for enemies and for allies, within each reach, their health and its sum along x and y.
REACHES = np.array([4, 8, 32], np.float32)
CROWD = 2 * len(REACHES) * 3
# The contest for each objective: of enemies and of allies, how many are nearer to it, and the health that is close by.
CONTEST = OBJECTIVE_SLOTS * 2 * 2
CLOSE_CELLS = 6
SOFTNESS = 3  # No sum over units exceeds it, however large the teams.


class RampTable(NamedTuple):
    """Features as `clip(row[columns[frame]] * gains[frame] + offsets, least, 1)`. Turning picks a column and a sign."""

    columns: np.ndarray  # (frames, features)
    gains: np.ndarray  # (frames, features)
    offsets: np.ndarray
    least: np.ndarray


def _frames() -> np.ndarray:
    """(frames, 2, 2). A frame's bits say: negate x, negate y, and then swap the two."""
    signs = [np.diag([1 - 2 * (frame & 1), 1 - (frame & 2)]) for frame in range(8)]
    return np.array([sign[::-1] if frame & 4 else sign for frame, sign in enumerate(signs)], np.float32)


FRAMES = _frames()
_STEPS = np.stack([DX[:8], DY[:8]])
_TURNED = ((FRAMES @ _STEPS)[..., None] == _STEPS[:, None]).all(axis=1).argmax(axis=-1)  # (frames, direction)
# (frames, actions): the action in the frame that stands for each real one
ACTIONS_IN_FRAME = np.tile(np.arange(NUM_ACTIONS), (8, 1))
for _gait in (RUN, SNEAK, FACE):
    ACTIONS_IN_FRAME[:, _gait : _gait + 8] = _gait + _TURNED


def _source(fields: Fields, name: str, frame: int) -> tuple[int, float]:
    """The column and the sign that give a field in a frame."""
    if name in _FREE:
        return fields.at.free + _TURNED[frame].tolist().index(_FREE.index(name)), 1
    if name.rpartition("_")[2] in ("x", "y", "dx", "dy"):
        row = FRAMES[frame, "xy".index(name[-1])]
        return getattr(fields.at, name[:-1] + "xy"[abs(row).argmax()]), row.sum()
    return getattr(fields.at, name), 1


def _table(fields: Fields, ramps: list[Ramp], rows: int = 1) -> RampTable:
    sources = np.array([[_source(fields, ramp.field, frame) for ramp in ramps] for frame in range(8)])
    columns, (zero, one, least) = sources[..., 0].astype(np.int64), np.array([ramp[1:] for ramp in ramps]).T
    floats = sources[..., 1] / fields.scale[columns] / (one - zero), -zero / (one - zero), least
    columns = np.concatenate([columns + row * fields.width for row in range(rows)], axis=1)
    return RampTable(columns, *(np.tile(each, rows).astype(np.float32) for each in floats))


TABLES = {
    "me": _table(ME, _ME),
    "objectives": _table(OBJECTIVES, _OBJECTIVE, OBJECTIVE_SLOTS),
    "skills": _table(SKILLS, _SKILL, SKILL_SLOTS),
    "units": _table(UNITS, _UNIT),
}
CROWD_AT = len(_ME) + OBJECTIVE_SLOTS * len(_OBJECTIVE) + SKILL_SLOTS * len(_SKILL)
POOLS = 3  # of the units' embeddings: the nearest enemy, all enemies, and all allies
PRESENT_AT = _UNIT.index(Ramp("present"))
OWN_WIDTH, BEARINGS_AT, UNIT_WIDTH = CROWD_AT + CROWD + CONTEST, len(_UNIT), len(_UNIT) + BEARINGS
_NAMES = [ramp.field for ramp in _ME + OBJECTIVE_SLOTS * _OBJECTIVE + SKILL_SLOTS * _SKILL]
# Where the unit's own features have the x and the y of each thing to walk toward; and whether a skill is for allies.
POINTERS = np.array([at for at, name in enumerate(_NAMES) if name.endswith(("_x", "door_dx"))]) + np.array([[0], [1]])
FOR_ALLIES = np.array([at for at, name in enumerate(_NAMES) if name == "at_ally"])


class Constants(nn.Module):
    """Arrays as buffers, which move to a network's device with it, and are not saved."""

    def __init__(self, **arrays: np.ndarray) -> None:
        super().__init__()
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def __getitem__(self, name: str) -> Tensor:
        return self.get_buffer(name)


def team_constants() -> Constants:
    tables = {f"{key}_{name}": array for key, table in TABLES.items() for name, array in table._asdict().items()}
    return Constants(
        frames=FRAMES,
        reaches=REACHES,
        pointers=POINTERS.T,
        for_allies=FOR_ALLIES,
        compass=COMPASS,
        actions_in_frame=ACTIONS_IN_FRAME,
        **tables,
    )


def team_features(observations: dict[str, Tensor], constants: Constants) -> dict[str, Tensor]:
    """`own` (rows, OWN_WIDTH), `units` (rows, FIXED_ROWS, UNIT_WIDTH) and `frame` (rows,), from `entities`."""
    units, goal, at = observations["units"], observations["objectives"][:, 0], UNITS.at

    def pair(rows: Tensor, start: int) -> Tensor:
        return rows[..., start : start + 2]

    x, y = torch.where(units[:, 0, at.present, None] > 0, pair(units[:, 0], at.dx), pair(goal, OBJECTIVES.at.dx)).T
    frame = (x < 0).long() + 2 * (y < 0).long() + 4 * (y.abs() > x.abs()).long()

    def ramps(key: str, rows: Tensor) -> Tensor:
        columns, gains, offsets, least = (constants[f"{key}_{name}"] for name in RampTable._fields)
        picked = rows.gather(2, columns[frame][:, None].expand(-1, rows.shape[1], -1))
        return (picked * gains[frame][:, None] + offsets).maximum(least).clamp(max=1)

    def unit_vectors(vectors: Tensor) -> Tensor:
        return vectors * (vectors.square().sum(-1, keepdim=True) + 1e-8).rsqrt()

    turn = constants["frames"][frame].transpose(1, 2)
    offset = pair(units, at.dx) @ turn / float(UNITS.scale[at.dx])
    toward, facing = unit_vectors(offset), unit_vectors(pair(units, at.facing_x) @ turn)
    bearings = [toward, (offset / OFFSET_CELLS).clamp(-1, 1), -(facing * toward).sum(-1, keepdim=True)]
    bearings += [facing[..., :1] * toward[..., 1:] - facing[..., 1:] * toward[..., :1]]
    bearings += [(facing[:, CASTER_ROW, None] * toward).sum(-1, keepdim=True)]
    rows = torch.cat([ramps("units", units), *bearings], dim=2)[:, :FIXED_ROWS]

    distance, enemy = units[..., at.distance, None] / float(UNITS.scale[at.distance]), units[..., at.enemy, None]
    mass = units[..., at.health, None] * (1 - distance / constants["reaches"]).clamp(min=0) * (distance > 0)
    moments = torch.cat([torch.ones_like(enemy), toward], dim=2)
    crowd = (torch.cat([mass * enemy, mass * (1 - enemy)], dim=2).transpose(1, 2) @ moments).flatten(1)
    own = [ramps(key, observations[key].flatten(1)[:, None])[:, 0] for key in ("me", "objectives", "skills")]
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
