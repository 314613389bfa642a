"""With `kits="train"` or `kits="test"`, games deal from a pool of 256 generated kits.

`generator.seed` picks the pools, which are the same on every machine. A hash of a kit's numbers decides which pool it
can be in, so no test kit is in any train pool. `rules.book` shows the kits in play.

**How a kit is drawn**

- It has 1 to 8 skills in any order, so every pool has 8 skill slots. One is a quick attack, which reaches 1 to 7 cells.
- Each further skill is for an enemy, an ally or the caster, with or without an area, and has up to three effects in any
  mix. Each effect of skills and of statuses is in at least a tenth of a pool's kits.
- `mana` is 0 to 120, `mana_regen` 0 to 4, and `potions` 0 to 3. It has no `role`.
- `health` is 61 to 200: as much as makes the kit about as strong as the stock kits. That comes from a linear model of a
  kit's worth, fitted to `goap`'s play in `skirmish`. Under another policy or in another game, kits are less even.
- Its statuses are among 12 that the pool's kits share, whose numbers are drawn for that pool.

**How a pool fits its scenario**

- No skill reaches beyond `sight.radius`.
- If the kits in the teams' own decks have a multiple of the stock kits' mean health, 113, then health, damage and
  healing are multiplied by the nearest whole number, up to 10.
- The scenario's tiles keep their statuses, and with `"mixed"` so do its skills. The pool then has only as many statuses
  as fit within the limit of 15.
- A generated name that the scenario also uses gets ` (generated)` after it.
"""

import hashlib
import itertools
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

from fogline.envs.scenario.generate_kits import Design, generate_design
from fogline.envs.scenario.generate_statuses import generate_statuses
from fogline.envs.scenario.kit_names import kit_name
from fogline.envs.scenario.kit_worth import fair_health
from fogline.envs.scenario.model import FrozenDict, fold
from fogline.envs.scenario.problems import refuse
from fogline.envs.scenario.schema import Scenario
from fogline.envs.scenario.skills import Kit, Skill, Status
from fogline.envs.support.limits import MAX_KITS, MAX_STATUSES

POOL_SIZE = 256
_SIZES = (1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 6, 6, 7, 8)  # The kits of a pool have so many skills, in turn.
_USUAL_HEALTH = 113  # the mean of the stock kits
_LARGEST_SCALE = 10  # Health is at most 2,000.


class KitPool(NamedTuple):
    """The three tables of a scenario that define kits."""

    kits: dict[str, Kit]
    skills: dict[str, Skill]
    statuses: dict[str, Status]


@lru_cache(maxsize=16)
def with_dealt_kits(scenario: Scenario) -> Scenario:
    """The scenario with the kits, skills, statuses and decks that its games deal, as `kit_pool` says."""
    if scenario.kit_pool == "fixed":
        return scenario
    mixed = scenario.kit_pool == "mixed"
    kits, skills = (dict(scenario.kits), dict(scenario.skills)) if mixed else ({}, {})
    given = {skill.status for skill in skills.values()} | {tile.status for tile in scenario.tiles.values()}
    own = KitPool(kits, skills, {name: status for name, status in scenario.statuses.items() if name in given})
    if len(own.kits) > MAX_KITS - POOL_SIZE:
        cause = f"'mixed' leaves room for {MAX_KITS - POOL_SIZE} kits of the scenario's own, not {len(own.kits)}"
        raise refuse(cause, "kit_pool")
    name, room = "train" if mixed else scenario.kit_pool, MAX_STATUSES - len(own.statuses)
    pool = kit_pool(name, scenario.generator.seed, scenario.sight.radius, room)
    in_decks = [scenario.kits[name] for name in {name for team in scenario.teams for name in team.kits}]
    pool = _named_apart(_scaled(pool, like=in_decks), own)
    teams = []
    for team in scenario.teams:  # In a mixed deck, about half of the cards are the team's own.
        deck = (*pool.kits, *team.kits * max(1, POOL_SIZE // len(team.kits)) * mixed)
        teams.append(team.model_copy(update={"kits": deck, "shuffle": True}))
    tables = {key: FrozenDict(getattr(own, key) | getattr(pool, key)) for key in KitPool._fields}
    return scenario.model_copy(update={"teams": tuple(teams), "kit_pool": "fixed", **tables})


@lru_cache(maxsize=8)
def kit_pool(name: str, seed: int, sight: int, room: int) -> KitPool:
    """The pool "train" or "test", for a radius of `sight`, and with `room` for so many statuses."""
    pool = KitPool({}, {}, generate_statuses(f"{name}:{seed}", sight, room))
    seen = set()
    for attempt in itertools.count():
        size = _SIZES[len(pool.kits) % len(_SIZES)]
        design = generate_design(f"{name}:{seed}:{attempt}", size, sight, pool.statuses)
        outline = _outline(design)
        if _pool_of(outline) != name or outline in seen or not (health := fair_health(design, pool.statuses)):
            continue
        seen.add(outline)
        number = len(pool.kits) + 1 + POOL_SIZE * (name == "test")  # so that a name means one kit in both pools
        skills = {f"{key} {number}": skill for key, skill in design.skills.items()}
        pool.skills.update(skills)
        kit = Kit(
            health=health, mana=design.mana, mana_regen=design.mana_regen, potions=design.potions, skills=tuple(skills)
        )
        pool.kits[f"{kit_name(health, skills.values())} {number}"] = kit
        if len(pool.kits) == POOL_SIZE:
            break
    return pool


def _outline(design: Design) -> str:
    """Numbers that two equal kits share, whatever their names and the order of their skills."""
    skills = sorted((s.range, s.windup, s.cooldown, s.cost, s.damage, s.heal) for s in design.skills.values())
    return repr((design.mana, design.mana_regen, skills))


def _pool_of(outline: str) -> str:
    """The kit itself decides, so no test kit is in any train pool, whatever the seeds or the scenarios."""
    return "test" if hashlib.sha256(outline.encode()).digest()[0] % 2 else "train"


def _scaled(pool: KitPool, like: Collection[Kit]) -> KitPool:
    """Health, damage and healing times a whole number, for a scenario whose kits have a multiple of the usual."""
    mean = sum(kit.health for kit in like) // len(like)
    scale = max(1, min((mean + _USUAL_HEALTH // 2) // _USUAL_HEALTH, _LARGEST_SCALE))

    def scaled(table: dict[str, Any], *keys: str) -> dict[str, Any]:
        return {
            name: each.model_copy(update={key: scale * getattr(each, key) for key in keys})
            for name, each in table.items()
        }

    return KitPool(scaled(pool.kits, "health"), scaled(pool.skills, "damage", "heal"), scaled(pool.statuses, "health"))


def _named_apart(pool: KitPool, own: KitPool) -> KitPool:
    """The pool, with a mark on each name that the scenario uses for something of its own."""
    kits, skills = _new_names(pool.kits, own.kits), _new_names(pool.skills, own.skills)
    statuses = _new_names(pool.statuses, own.statuses)
    return KitPool(
        {
            kits[name]: kit.model_copy(update={"skills": tuple(skills[each] for each in kit.skills)})
            for name, kit in pool.kits.items()
        },
        {
            skills[name]: skill.model_copy(update={"status": skill.status and statuses[skill.status]})
            for name, skill in pool.skills.items()
        },
        {statuses[name]: status for name, status in pool.statuses.items()},
    )


def _new_names(names: Collection[str], taken: Collection[str]) -> dict[str, str]:
    folded, new = set(map(fold, taken)), {}
    for name in names:
        new[name] = name
        while new[name] in folded:
            new[name] += " (generated)"
    return new
