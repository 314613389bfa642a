"""The tables inside a scenario. The bounds keep every value within the game's 16-bit arrays and events.

The defaults are those of format version 1, for ever. A later version states its own in its stock file.
"""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    model_serializer,
    model_validator,
)

from fogline.envs.scenario.model import Model, Name, Real, Whole
from fogline.envs.scenario.problems import refuse
from fogline.envs.support.limits import MAX_TICKS, MAX_UNITS

Amount = Annotated[Whole, Field(ge=0, le=2000)]
Timer = Annotated[Whole, Field(ge=0, le=250)]
Tick = Annotated[Whole, Field(ge=0, le=MAX_TICKS)]
Duration = Annotated[Whole, Field(ge=1, le=MAX_TICKS)]
Radius = Annotated[Whole, Field(ge=0, le=64)]
SightRadius = Annotated[Whole, Field(ge=1, le=12)]
TeamSize = Annotated[Whole, Field(ge=1, le=MAX_UNITS - 1)]
Weight = Annotated[Real, Field(ge=0, le=1e6)]
_SIZES = TypeAdapter(tuple[TeamSize, TeamSize])


def _quarter_turn(degrees: int) -> int:
    if degrees not in (0, 90, 180, 270):
        raise ValueError(f"must be 0, 90, 180 or 270 degrees, not {degrees}")
    return degrees


def _pair(cell: object) -> object:
    if not isinstance(cell, list | tuple) or len(cell) != 2:
        raise ValueError(f"must be a cell [x, y], not {cell!r}")
    return cell


class TeamSetup(Model):
    """One side. The world turned clockwise by `rotation` degrees is the frame in which it observes and acts.

    `size = [2, 5]` is read as `min_size` 2 and `size` 5: each game then draws how many of the five take part.
    """

    name: Name
    size: TeamSize
    min_size: int | None = Field(None, exclude=True)
    rotation: Annotated[Whole, AfterValidator(_quarter_turn)] = 0
    kits: tuple[Name, ...] = ()  # a deck, repeated until it covers `size`; the scenario fills an empty one
    shuffle: bool = True
    spawns: tuple[Annotated[tuple[Whole, Whole], BeforeValidator(_pair)], ...] = ()  # instead of the map's digits

    @classmethod
    def _complete(cls, values: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(size := values.get("size"), list | tuple):
            return values
        try:
            fewest, most = _SIZES.validate_python(size)
        except ValidationError:
            cause = f"must be a number, or a range [fewest, most] of whole numbers from 1 to {MAX_UNITS - 1}"
            raise refuse(f"{cause}, not {size!r:.80}", "size") from None
        if fewest > most:
            raise refuse(f"must be a range [fewest, most], not [{fewest}, {most}]", "size")
        return {**values, "size": most, "min_size": fewest if fewest < most else None}

    @model_serializer(mode="wrap")
    def _size_as_written(self, dump: Any) -> dict[str, Any]:
        """One key, so that a new `size` replaces the whole range."""
        values: dict[str, Any] = dump(self)
        if self.min_size and "size" in values:
            values["size"] = [self.min_size, self.size]
        return values


class Sight(Model):
    """A cone of `cone` degrees out to `radius`, and all round within `near`. `memory` is in ticks."""

    radius: SightRadius = 7
    near: SightRadius = 2
    cone: Annotated[Whole, Field(ge=1, le=360)] = 120
    memory: Duration = 30

    @model_validator(mode="after")
    def _near_is_nearer(self) -> Self:
        if self.near > self.radius:
            raise refuse(f"must be at most the sight's radius, {self.radius}, not {self.near}", "near")
        return self


class Noise(Model):
    """How far each kind of noise carries, in cells."""

    run: Radius = 5
    door: Radius = 7
    skill: Radius = 8
    work: Radius = 10


class Combat(Model):
    """The damage of a hit from behind and of a blocked one, in percent, and the health that a potion restores."""

    back_percent: Annotated[Whole, Field(ge=0, le=400)] = 150
    block_percent: Annotated[Whole, Field(ge=0, le=100)] = 25
    potion: Amount = 30


class Zone(Model):
    """The safe zone closes from tick `start` to tick `end`, down to `radius`. Outside it, `damage` is per tick."""

    start: Tick
    end: Duration
    radius: Radius = 1
    damage: Amount = 2

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.end <= self.start:
            raise refuse(f"must be after the zone's start, {self.start}, not {self.end}", "end")
        return self


class Objective(Model):
    """`radius` is in path steps. Control takes `capture` ticks and `score`; a raid, `work` and `extract` ticks."""

    radius: Radius = 1
    capture: Duration = 6
    score: Annotated[Whole, Field(ge=1, le=20_000)] = 200
    work: Duration = 12
    extract: Duration = 4


class Rewards(Model):
    """The most that each component pays in an episode. With `uncapped`, shaping may pay more, even more than a win."""

    outcome: Weight = 1.0
    damage: Weight = 0.0
    kills: Weight = 0.0
    objective: Weight = 0.0
    uncapped: bool = False

    @model_serializer(mode="wrap")
    def _without_the_default(self, dump: Any) -> dict[str, Any]:
        """Stored runs and tournaments know a scenario by its dump, which must stay as it was without this key."""
        return {key: value for key, value in dump(self).items() if value is not False}

    @model_validator(mode="after")
    def _a_win_pays_most(self) -> Self:
        shaping = round(self.damage + self.kills + self.objective, 12)
        if shaping >= self.outcome and not self.uncapped:
            raise refuse(
                f"damage + kills + objective ({shaping:g}) must be less than outcome ({self.outcome:g}), "
                "or shaping could outscore a win; to allow that, set uncapped = true"
            )
        return self


class Generator(Model):
    """How the `train` and `test` pools are drawn. `walls` and `cover` are loose pieces, in percent of all cells."""

    seed: Annotated[Whole, Field(ge=0, le=2**32 - 1)] = 0
    count: Annotated[Whole, Field(ge=1, le=1024)] = 64
    rooms: Annotated[Whole, Field(ge=0, le=30)] = 4
    opening: Annotated[Whole, Field(ge=0, le=5)] = 0  # the width of a gap that each room has besides its doors
    walls: Annotated[Whole, Field(ge=0, le=20)] = 5
    cover: Annotated[Whole, Field(ge=0, le=20)] = 4
