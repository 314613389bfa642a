"""Kits, their skills, and the statuses and tiles that act on units.

The defaults are those of format version 1, for ever. A later version states its own in its stock file.
"""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from fogline.envs.scenario.model import AnyCase, Model, Name, OrFalse, Whole
from fogline.envs.scenario.parts import Amount, SightRadius, Tick, Timer
from fogline.envs.scenario.problems import refuse
from fogline.envs.support.limits import MAX_AREA, MAX_PERCENT, MAX_SHOVE, MAX_SKILLS

Role = Literal["guard", "blade", "archer", "mender"]
ROLES: tuple[str, ...] = get_args(Role)

Percent = Annotated[Whole, Field(ge=0, le=MAX_PERCENT)]
Shove = Annotated[Whole, Field(ge=-MAX_SHOVE, le=MAX_SHOVE)]

_HARMFUL = ("damage", "stun", "slow", "interrupt", "pierce")
_HELPFUL = ("heal", "block")
Side = Literal["enemies", "allies"]


def _a_table(critical: Any) -> Any:
    if isinstance(critical, int | float):
        raise ValueError(f"must be a table such as {{ chance = 15, percent = 200 }}, not {str(critical).lower()}")
    return critical


def _a_name(status: Any) -> Any:
    if not isinstance(status, str | None):
        raise ValueError(f"must be the name of one status, which [statuses] defines, not {status!r:.80}")
    return status


StatusName = Annotated[Name | None, BeforeValidator(_a_name), OrFalse]


class Critical(Model):
    """With a `chance` in percent, a cast does `percent` of its damage or healing."""

    chance: Annotated[Whole, Field(ge=1, le=100)]
    percent: Annotated[Whole, Field(ge=101, le=MAX_PERCENT)] = 200


class Skill(Model):
    """One thing that a unit can cast. Give its fields as keywords. Times are in ticks, and distances in cells.

    `damage`, `stun`, `slow`, `interrupt` and `pierce` are only for skills that land on enemies. `heal` and `block` are
    only for the others.
    """

    target: Annotated[Literal["enemy", "ally", "self"], AnyCase]
    """Whom it is aimed at: `"enemy"`, `"ally"` or `"self"`. The caster counts as an ally."""
    windup: Timer = 0
    """The time from the cast until it lands, up to 250."""
    cooldown: Timer = 0
    """The time from the cast until it can be cast again, up to 250."""
    cost: Amount = 0
    """The mana that a cast spends."""
    range: Annotated[Whole, Field(ge=0, le=12)] = 1
    """How far away the target may be, up to the scenario's `sight.radius`."""
    damage: Amount = 0
    """The health that a hit takes, up to 2,000."""
    heal: Amount = 0
    """The health that a hit restores, up to 2,000."""
    block: Timer = 0
    """How long its target blocks attacks, up to 250."""
    stun: Timer = 0
    """How long its target can only idle, up to 250."""
    slow: Timer = 0
    """How long each step takes its target a tick more, up to 250."""
    interrupt: bool = False
    """Whether a hit cancels its target's wind-up."""
    pierce: bool = False
    """Whether it ignores a block."""
    area: Annotated[Whole, Field(ge=0, le=MAX_AREA)] = 0
    """The radius around the target's cell within which it hits, up to 6. With 0 it hits only the target."""
    affects: Annotated[Side | None, AnyCase] = None
    """Whom an area takes in: `"enemies"` or `"allies"`. By default that follows from its effects."""
    push: Shove = 0
    """How far it moves those that it hits away, from -8 to 8. Below 0 it pulls."""
    dash: Shove = 0
    """How far the caster moves toward the target, from -8 to 8. Below 0 it moves away."""
    leech: Percent = 0
    """The percentage of the damage that heals the caster, up to 1,000."""
    critical: Annotated[Critical | None, BeforeValidator(_a_table), OrFalse] = None
    """A table: with a `chance` in percent, a cast does `percent` of its damage or healing, by default 200."""
    status: StatusName = None
    """The name of one of the scenario's `statuses`, which it gives to those that it hits."""

    @property
    def hostile(self) -> bool:
        """Whether it lands on enemies. An area's side follows from its effects, unless `affects` names it."""
        if self.area and self.affects:
            return self.affects == "enemies"
        if self.area and any(getattr(self, effect) for effect in _HARMFUL):
            return True
        if self.area and any(getattr(self, effect) for effect in _HELPFUL):
            return False
        return self.target == "enemy" or (self.target == "self" and self.area > 0 and self.push != 0)

    def _affecting(self, side: Side | None) -> Self:
        """For the `side` that its status is for, if it is an area whose side nothing else decides.

        That is not among the fields that were set, so a changed copy of the scenario works it out again.
        """
        decided = self.affects or any(getattr(self, effect) for effect in (*_HARMFUL, *_HELPFUL))
        if not self.area or decided or side is None or self.hostile == (side == "enemies"):
            return self
        skill = self.model_copy(update={"affects": side})
        skill.model_fields_set.discard("affects")
        return skill

    @model_validator(mode="after")
    def _effects_fit_the_target(self) -> Self:
        for effect in _HELPFUL if self.hostile else _HARMFUL:
            if getattr(self, effect) and self.area:
                side = "enemies" if self.hostile else "allies"
                raise refuse(f"is not for an area that affects {side}: one area cannot both harm and help", effect)
            if getattr(self, effect):
                wanted = "'ally' or 'self'" if self.hostile else "'enemy'"
                raise refuse(f"is only for skills whose target is {wanted}, not {self.target!r}", effect)
        if self.target == "enemy" and self.range == 0:
            raise refuse("must be at least 1 to reach an enemy", "range")
        return self

    @model_validator(mode="after")
    def _effects_have_what_they_need(self) -> Self:
        if self.affects and not self.area:
            raise refuse("needs an `area`: a skill without one affects only its target", "affects")
        if self.leech and not self.damage:
            raise refuse("needs `damage`, of which it is a share", "leech")
        if self.critical and not (self.damage or self.heal):
            raise refuse("needs `damage` or `heal` to multiply", "critical")
        if self.push and self.target == "self" and not self.area:
            raise refuse("needs a target other than 'self', or an `area`; `dash` moves the caster", "push")
        return self


class Kit(Model):
    """A kind of character: its health, mana and skills. Give its fields as keywords."""

    role: Annotated[Role | None, AnyCase, OrFalse] = None
    """One of `ROLES`, or None. It picks the kit's icon, and its flag in observations."""
    health: Annotated[Whole, Field(ge=1, le=2000)] = 100
    """Its full health, from 1 to 2,000."""
    mana: Amount = 60
    """Its full mana, up to 2,000."""
    mana_regen: Amount = 1
    """The mana that it regains in each tick."""
    potions: Annotated[Whole, Field(ge=0, le=9)] = 1
    """The potions that it starts with, up to 9."""
    skills: tuple[Name, ...]
    """The names of its 1 to 8 skills, in the order of the actions."""

    @model_validator(mode="after")
    def _has_skills(self) -> Self:
        if not 1 <= len(self.skills) <= MAX_SKILLS:
            raise refuse(f"must name 1 to {MAX_SKILLS} skills, not {len(self.skills)}", "skills")
        return self


class Status(Model):
    """What holds for a unit for some `ticks`. `health` is gained in each, and `sight` replaces the sight's radius."""

    ticks: Annotated[Whole, Field(ge=1, le=250)]
    health: Annotated[Whole, Field(ge=-2000, le=2000)] = 0
    damage_percent: Percent = 100
    taken_percent: Percent = 100
    hidden: bool = False
    rooted: bool = False
    silenced: bool = False
    sight: Annotated[SightRadius | None, OrFalse] = None

    def is_for(self, usual_sight: int) -> Side | None:
        """Enemies if it only harms, allies if it only helps, and None if it does both."""
        sight = (self.sight or usual_sight) - usual_sight
        gains = (self.health, self.damage_percent - 100, 100 - self.taken_percent, sight, self.hidden)
        helps, harms = max(gains) > 0, min(gains) < 0 or self.rooted or self.silenced
        return None if helps == harms else "allies" if helps else "enemies"

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.model_dump(exclude={"ticks"}, exclude_defaults=True):
            raise refuse(f"does nothing: give it one of {', '.join(list(type(self).model_fields)[1:])}")
        return self


class Tile(Model):
    """What a unit gets for standing on a cell: in every tick, or from a pickup, which `returns` after some ticks."""

    heal: Amount = 0
    mana: Amount = 0
    status: StatusName = None
    returns: Tick = 0

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.heal or self.mana or self.status):
            raise refuse("does nothing: give it `heal`, `mana` or a `status`")
        return self
