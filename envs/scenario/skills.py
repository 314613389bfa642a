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
    """One thing a unit can cast. `windup`, `cooldown`, `block`, `stun` and `slow` are in ticks, `cost` is mana.

    `area`, `push` and `dash` are in cells, and `leech` in percent of the damage.
    """

    target: Annotated[Literal["enemy", "ally", "self"], AnyCase]
    windup: Timer = 0
    cooldown: Timer = 0
    cost: Amount = 0
    range: Annotated[Whole, Field(ge=0, le=12)] = 1
    damage: Amount = 0
    heal: Amount = 0
    block: Timer = 0
    stun: Timer = 0
    slow: Timer = 0
    interrupt: bool = False
    pierce: bool = False
    area: Annotated[Whole, Field(ge=0, le=MAX_AREA)] = 0
    affects: Annotated[Side | None, AnyCase] = None
    push: Shove = 0
    dash: Shove = 0
    leech: Percent = 0
    critical: Annotated[Critical | None, BeforeValidator(_a_table), OrFalse] = None
    status: StatusName = None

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
    """A kind of character. Its `role` picks an icon and flags in observations; `mana_regen` is per tick."""

    role: Annotated[Role | None, AnyCase, OrFalse] = None
    health: Annotated[Whole, Field(ge=1, le=2000)] = 100
    mana: Amount = 60
    mana_regen: Amount = 1
    potions: Annotated[Whole, Field(ge=0, le=9)] = 1
    skills: tuple[Name, ...]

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
