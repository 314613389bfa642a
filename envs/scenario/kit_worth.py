"""How much health makes a generated kit worth as much as the stock kits.

A kit's worth is the score that it adds to its side: a weighted sum of what it does in one fight, and of the logarithm
of its health. recipes/kit_worth.py fits the weights to `goap`'s play. All is in whole numbers, so that every machine
gets the same kits.
"""

import tomllib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from fogline.envs.scenario.generate_kits import Design
from fogline.envs.scenario.skills import Skill, Status

WEIGHTS = Path(__file__).with_name("builtin") / "kit-worth.toml"
ONE = 100  # Features are in hundredths.
HEALTHS = range(60, 202)
_POTION = 25  # the health that one is worth: it restores 30, but takes a tick
_FIGHT = 24  # ticks
_FAR = 5  # Beyond so many cells, a further one adds less.


def fair_health(design: Design, statuses: Mapping[str, Status]) -> int | None:
    """None if the kit is so strong or so weak that none of `HEALTHS` makes up for it."""
    skills = skill_features(design, statuses)
    place = bisect_left(HEALTHS, -worth(skills), key=lambda health: worth(health_features(design, skills, health)))
    return HEALTHS[place] if 0 < place < len(HEALTHS) - 1 else None


def worth(features: Mapping[str, int]) -> int:
    weights = _weights()
    return sum(weights[name] * value for name, value in features.items())


def health_features(design: Design, skills: Mapping[str, int], health: int) -> dict[str, int]:
    """What health is worth depends on the features of the `skills`: less with more reach, and more with more damage."""
    toughness = log2(health + _POTION * design.potions) - 7 * ONE
    return {
        "health": toughness,
        "health_by_reach": toughness * skills["reach"] // ONE,
        "health_by_damage": toughness * skills["log_damage"] // ONE,
    }


def skill_features(design: Design, statuses: Mapping[str, Status]) -> dict[str, int]:
    """What a kit does in one fight."""
    attack = min(design.skills.values(), key=lambda skill: skill.cooldown)
    totals, reach = Counter[str](), min(attack.range, _FAR)
    for skill, casts in _casts(design):
        status = statuses[skill.status] if skill.status else None
        for name, value in (_damage(skill, status, reach) | _effects(skill, status)).items():
            totals[name] += casts * value // ONE
    return {
        "constant": ONE,
        "mana_regen": ONE * min(design.mana_regen, 2),
        "uses_mana": ONE * (design.mana > 0),
        "skills": ONE * len(design.skills),
        "reach": ONE * reach,
        "reach_squared": ONE * reach**2,
        "log_attack": log2(attack.damage) - log2(_period(attack)),
        "log_damage": log2(max(1, totals["damage"] // ONE)),
        **totals,
    }


@cache
def log2(number: int) -> int:
    """In hundredths, and exact where `math.log2` may differ between machines."""
    return (number**ONE).bit_length() - 1


def _period(skill: Skill) -> int:
    return max(skill.cooldown, skill.windup) + 1


def _casts(design: Design) -> Iterator[tuple[Skill, int]]:
    """How often each skill is cast, as far as mana and time go. The quickest skill gets the time that is left."""
    skills = sorted(design.skills.values(), key=lambda skill: -skill.cooldown)
    ready = [ONE // 5 + ONE * _FIGHT // _period(skill) for skill in skills]
    demand = sum(skill.cost * casts for skill, casts in zip(skills, ready, strict=True))
    mana, time = ONE * (design.mana + design.mana_regen * _FIGHT), ONE * _FIGHT
    for skill, casts in zip(skills, ready, strict=True):
        if skill.cost and demand > mana:
            casts = casts * mana // demand
        casts = min(casts, time // (skill.windup + 1))
        time -= casts * (skill.windup + 1)
        yield skill, casts


def _damage(skill: Skill, status: Status | None, kit_reach: int) -> dict[str, int]:
    """The damage of one cast, and that again for each thing that makes it easier or harder to deal."""
    at_once = skill.damage * _critical_factor(skill)
    over_time = -ONE * status.health * status.ticks if status and skill.hostile else 0
    at_once, over_time = (3 * amount // (3 + skill.windup) for amount in (at_once, over_time))  # Wind-ups miss.
    damage, reach = at_once + over_time, skill.range or skill.area
    return {
        "damage": damage,
        "damage_over_time": over_time,
        "damage_by_range": damage * min(reach, _FAR),
        "damage_by_long_range": damage * max(reach - _FAR, 0),
        "damage_by_shortfall": damage * max(kit_reach - reach, 0),
        "damage_by_windup": damage * skill.windup,
        "damage_by_area": damage * skill.area,
        "damage_by_late_area": damage * skill.windup * (skill.area > 0),
        "damage_around_oneself": damage * (skill.target == "self"),
        "damage_without_cooldown": damage * (skill.cooldown == 0),
        "leech": at_once * skill.leech // 100,
    }


def _effects(skill: Skill, status: Status | None) -> dict[str, int]:
    """What else one cast does, to as many units as it is likely to reach."""
    effects = {
        "heal": skill.heal * _critical_factor(skill),
        "heal_by_range": skill.heal * ONE * skill.range,
        "block": ONE * skill.block,
        "stun": ONE * skill.stun,
        "slow": ONE * skill.slow,
        "interrupt": ONE * skill.interrupt,
        "push": ONE * abs(skill.push),
        "dash": ONE * abs(skill.dash),
    }
    if status and skill.hostile:
        effects |= {
            "weakness": status.ticks * (100 - status.damage_percent),
            "exposure": status.ticks * (status.taken_percent - 100),
            "root": status.ticks * ONE * status.rooted,
            "silence": status.ticks * ONE * status.silenced,
            "blindness": status.ticks * ONE * bool(status.sight),
        }
    elif status:
        ticks = 2 if status.hidden else status.ticks  # The next cast ends it.
        effects |= {
            "regeneration": ticks * ONE * status.health,
            "rage": ticks * (status.damage_percent - 100),
            "armour": ticks * (100 - status.taken_percent),
            "own_root": ticks * ONE * status.rooted,
            "stealth": ticks * ONE * status.hidden,
        }
    crowd = 80 if skill.target == "self" and not skill.area else 100 + 25 * skill.area  # percent
    landed = 3 * crowd // (3 + skill.windup)
    return {"casts": ONE} | {name: value * landed // 100 for name, value in effects.items()}


def _critical_factor(skill: Skill) -> int:
    return ONE + (skill.critical.chance * (skill.critical.percent - 100) // 100 if skill.critical else 0)


@cache
def _weights() -> dict[str, int]:
    return tomllib.loads(WEIGHTS.read_text(encoding="utf-8"))
