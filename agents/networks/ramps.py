"""Fixed features of an observation's fields, in a view that is turned.

The rules are the same under all eight turns and mirrorings of the grid. So each unit's view is put into the one frame
in which its nearest enemy, or else its first goal, lies between east and south-east, and what it learns about one
direction holds for all eight.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fogline.envs.actions import FACE, NUM_ACTIONS, RUN, SNEAK
from fogline.envs.observations.fields import Fields
from fogline.envs.support.geometry import DX, DY

FREE = [f"free_{direction}" for direction in range(8)]
# Of another unit: the unit vector to it, its offset, and how squarely each of the two faces the other.
BEARINGS = 7
OFFSET_CELLS = 6


class Ramp(NamedTuple):
    """A feature that is 0 where a field's integer is `zero` and 1 where it is `one`. It stays within `least` and 1."""

    field: str
    zero: float = 0
    one: float = 1
    least: float = 0


def signed(one: float, *fields: str) -> list[Ramp]:
    return [Ramp(field, 0, one, -1) for field in fields]


def steps(field: str, *levels: int) -> list[Ramp]:
    """Whether it is above each level."""
    return [Ramp(field, level, level + 1) for level in levels]


def flags(*fields: str) -> list[Ramp]:
    return [Ramp(field) for field in fields]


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
    if name in FREE:
        return fields.at.free + _TURNED[frame].tolist().index(FREE.index(name)), 1
    if name.rpartition("_")[2] in ("x", "y", "dx", "dy"):
        row = FRAMES[frame, "xy".index(name[-1])]
        return getattr(fields.at, name[:-1] + "xy"[abs(row).argmax()]), row.sum()
    return getattr(fields.at, name), 1


def ramp_table(fields: Fields, ramps: list[Ramp], rows: int = 1) -> RampTable:
    """For so many `rows` of these fields, laid end to end."""
    sources = np.array([[_source(fields, ramp.field, frame) for ramp in ramps] for frame in range(8)])
    columns, (zero, one, least) = sources[..., 0].astype(np.int64), np.array([ramp[1:] for ramp in ramps]).T
    floats = sources[..., 1] / fields.scale[columns] / (one - zero), -zero / (one - zero), least
    columns = np.concatenate([columns + row * fields.width for row in range(rows)], axis=1)
    return RampTable(columns, *(np.tile(each, rows).astype(np.float32) for each in floats))


def pointers_among(ramps: list[Ramp]) -> np.ndarray:
    """(2, pointers): where these features have the x and the y of each thing to walk toward."""
    x = np.array([at for at, ramp in enumerate(ramps) if ramp.field.endswith(("_x", "door_dx"))])
    return np.stack([x, x + 1])


class Constants(nn.Module):
    """Arrays and ramp tables as buffers, which move to a network's device with it, and are not saved."""

    def __init__(self, tables: Mapping[str, RampTable], **arrays: np.ndarray) -> None:
        super().__init__()
        arrays |= {f"{key}_{name}": array for key, table in tables.items() for name, array in table._asdict().items()}
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def __getitem__(self, name: str) -> Tensor:
        return self.get_buffer(name)

    def ramps(self, key: str, rows: Tensor, frame: Tensor) -> Tensor:
        """(batch, rows, features) by the table `key`, from (batch, rows, fields) and each one's frame (batch,)."""
        columns, gains, offsets, least = (self[f"{key}_{name}"] for name in RampTable._fields)
        picked = rows.gather(2, columns[frame][:, None].expand(-1, rows.shape[1], -1))
        return (picked * gains[frame][:, None] + offsets).maximum(least).clamp(max=1)


def pair(rows: Tensor, start: int) -> Tensor:
    """A field of x, and the y that follows it."""
    return rows[..., start : start + 2]


def frame_toward(offset: Tensor) -> Tensor:
    """(batch,): the frame in which an offset (batch, 2) lies between east and south-east."""
    x, y = offset.T
    return (x < 0).long() + 2 * (y < 0).long() + 4 * (y.abs() > x.abs()).long()


def unit_vectors(vectors: Tensor) -> Tensor:
    return vectors * (vectors.square().sum(-1, keepdim=True) + 1e-8).rsqrt()


def bearings(offset: Tensor, facing: Tensor, own_facing: Tensor) -> Tensor:
    """(batch, units, BEARINGS), from the units' offsets in cells, and from facings as unit vectors."""
    toward = unit_vectors(offset)
    theirs = -(facing * toward).sum(-1, keepdim=True)
    sideways = facing[..., :1] * toward[..., 1:] - facing[..., 1:] * toward[..., :1]
    mine = (own_facing * toward).sum(-1, keepdim=True)
    return torch.cat([toward, (offset / OFFSET_CELLS).clamp(-1, 1), theirs, sideways, mine], dim=2)
