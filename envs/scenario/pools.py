"""The maps that a scenario is played on: its own, or a seeded pool of generated ones."""

import hashlib
from collections import Counter
from functools import lru_cache

from fogline.envs.scenario.generate import Brief, generate
from fogline.envs.scenario.maps import GameMap
from fogline.envs.scenario.problems import refuse
from fogline.envs.scenario.schema import Scenario

_TABLE_BUDGET = 256 * 2**20  # bytes of sight and path tables for a pool
_ATTEMPTS_PER_MAP = 40
_REVIEW_EVERY = 400  # attempts


@lru_cache(maxsize=64)
def map_pool(scenario: Scenario) -> tuple[GameMap, ...]:
    """Return the maps that a scenario's games are drawn from.

    Args:
        scenario: Its `maps` picks the pool, and its `generator` says how maps are generated.

    Returns:
        For `"fixed"`, the scenario's own map alone. For `"train"` or `"test"`, `generator.count` generated maps, or
        fewer if their tables would be too large. For `"mixed"`, the `"train"` maps and as many copies of its own.

    Raises:
        InputError: If the map is too small or too crowded to give that many different maps.
    """
    fixed = scenario._fixed_map()
    if scenario.maps == "fixed":
        return (fixed,)
    brief = Brief.like(fixed, scenario)
    count = generated_maps(scenario)
    pool: dict[bytes, GameMap] = {}
    mixed = scenario.maps == "mixed"
    budget, seen = _ATTEMPTS_PER_MAP * (count + 10), Counter[bytes]()
    for attempt in range(budget):
        if attempt and attempt % _REVIEW_EVERY == 0 and _best_hope(len(pool), seen, budget / attempt) < count:
            break
        drawn = generate(brief, seed=f"{scenario.generator.seed}:{attempt}")
        if drawn is None:
            continue
        terrain = drawn.terrain.tobytes()
        seen[terrain] += 1
        if _pool_of(terrain) == ("train" if mixed else scenario.maps) and terrain != fixed.terrain.tobytes():
            pool.setdefault(terrain, drawn)
        if len(pool) == count:
            return (*pool.values(), *[fixed] * count * mixed)  # Copies of a map share its tables.
    height, width = brief.shape
    raise refuse(
        f"only {len(pool)} of {count} different {scenario.maps!r} maps could be generated for {scenario.name!r}, "
        f"whose map is {width}x{height}: draw a larger map, "
        f"or lower generator.count, generator.rooms{', the number of tiles' * bool(brief.tiles)} or the teams' sizes",
        "maps",
    )


def generated_maps(scenario: Scenario) -> int:
    """How many its pool has: `generator.count`, or fewer if their tables would be too large."""
    brief = Brief.like(scenario._fixed_map(), scenario)
    return min(scenario.generator.count, _affordable(brief))


def _best_hope(found: int, seen: Counter[bytes], growth: float) -> float:
    """Three times the maps that `growth` times the attempts are likely to find, so that a hopeless search ends early.

    By Heaps' law, distinct finds grow as a power of the attempts, and that power is the share that was seen only once.
    """
    once = sum(times == 1 for times in seen.values())
    return 3 * (found + 1) * growth ** ((once + 1) / (len(seen) + 1))


def _pool_of(terrain: bytes) -> str:
    """The terrain itself decides, so no test map is in any train pool, whatever the seeds or the scenarios."""
    return "test" if hashlib.sha256(terrain).digest()[0] % 2 else "train"


def _affordable(brief: Brief) -> int:
    cells = brief.shape[0] * brief.shape[1]
    frames = len({team.rotation // 90 % brief.step for team in brief.teams})  # frames a symmetry apart look alike
    return max(1, _TABLE_BUDGET // (frames * (3 * cells**2 + 1000 * cells)))
