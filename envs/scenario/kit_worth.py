"""How much health makes a generated kit worth as much as the others.

The model is linear: the logarithm of that health is a weighted sum of what the kit does in one fight. Its weights are
fitted to `goap`'s play by benchmarks/kit_worth.py. All is in whole numbers, so every machine gets the same health.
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
ONE = 100  # Features are in hundredths,
WEIGHT_ONE = 10_000  # and weights in ten-thousandths.
HEALTHS = range(60, 221)
POTION = 20  # the health that one is worth: it restores 30, but takes a tick and may go unused
_FIGHT = 14  # ticks


def fair_health(design: Design, statuses: Mapping[str, Status]) -> int | None:
    """None if the kit is so strong or so weak that none of `HEALTHS` makes up for it."""
    weights = _weights()
    wanted = sum(weights.get(name, 0) * value for name, value in features(design, statuses).items()) // WEIGHT_ONE
    place = bisect_left(HEALTHS, wanted, key=lambda health: log2(health + POTION * design.potions))
    return HEALTHS[place] if 0 < place < len(HEALTHS) else None


def log2(number: int) -> int:
    """In hundredths, and exact where `math.log2` may differ between machines."""
    return (number**ONE).bit_length() - 1


def features(design: Design, statuses: Mapping[str, Status]) -> dict[str, int]:
    """What a kit does in one fight."""
    totals, shares, damage = Counter[str](), Counter[str](), 1
    for skill, casts in _casts(design):
        status = statuses[skill.status] if skill.status else None
        dealt = casts * _damage(skill, status)
        damage += dealt
        for name, value in _manner(skill).items():
            shares[name] += dealt * value
        for name, value in _side_effects(skill, status).items():
            totals[name] += casts * value
    return {
        "constant": ONE,
        "potions": ONE * design.potions,
        "damage": log2(damage) - log2(100 * ONE),
        **{name: ONE * total // damage for name, total in shares.items()},
        **totals,
    }


def _casts(design: Design) -> Iterator[tuple[Skill, int]]:
    """How often each skill is cast, as far as mana and time go. The quickest skill gets the time that is left."""
    skills = sorted(design.skills.values(), key=lambda skill: -skill.cooldown)
    ready = [ONE // 2 + ONE * _FIGHT // max(skill.cooldown, skill.windup + 1) for skill in skills]
    demand = sum(skill.cost * casts for skill, casts in zip(skills, ready, strict=True))
    mana, time = ONE * (design.mana + design.mana_regen * _FIGHT), ONE * _FIGHT
    for skill, casts in zip(skills, ready, strict=True):
        if skill.cost and demand > mana:
            casts = casts * mana // demand
        casts = min(casts, time // (skill.windup + 1))
        time -= casts * (skill.windup + 1)
        yield skill, casts


def _damage(skill: Skill, status: Status | None) -> int:
    critical = skill.critical.chance * (skill.critical.percent - 100) if skill.critical else 0
    over_time = -status.health * status.ticks if status and skill.hostile else 0
    return skill.damage * (10_000 + critical) // 10_000 + over_time


def _manner(skill: Skill) -> dict[str, int]:
    """How a skill's damage is dealt. A kit has the mean, weighted by damage."""
    return {"range": skill.range, "melee": skill.range <= 1, "windup": skill.windup, "area": skill.area}


def _side_effects(skill: Skill, status: Status | None) -> dict[str, int]:
    """What one cast does besides damage. A kit has the sum."""
    return {"heal": skill.heal, "block": skill.block, "stun": skill.stun}


@cache
def _weights() -> dict[str, int]:
    return tomllib.loads(WEIGHTS.read_text(encoding="utf-8"))
