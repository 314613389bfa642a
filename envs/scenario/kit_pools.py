"""The kits that a scenario deals: its own, or a seeded pool of generated ones."""

import hashlib
import itertools
from functools import lru_cache

from fogline.envs.scenario.generate_kits import STATUSES, GeneratedKit, generate_kit
from fogline.envs.scenario.model import FrozenDict
from fogline.envs.scenario.problems import refuse
from fogline.envs.scenario.schema import Scenario
from fogline.envs.support.limits import MAX_STATUSES

POOL_SIZE = 256


@lru_cache(maxsize=16)
def with_dealt_kits(scenario: Scenario) -> Scenario:
    """The scenario with the kits, skills, statuses and decks that its games deal, as `kit_pool` says."""
    if scenario.kit_pool == "fixed":
        return scenario
    mixed = scenario.kit_pool == "mixed"
    pool = kit_pool("train" if mixed else scenario.kit_pool, scenario.generator.seed)
    kits, skills = (dict(scenario.kits), dict(scenario.skills)) if mixed else ({}, {})
    given = {skill.status for skill in skills.values()} | {tile.status for tile in scenario.tiles.values()}
    statuses = {name: status for name, status in scenario.statuses.items() if name in given}
    if len(statuses) + len(STATUSES) > MAX_STATUSES:
        room = MAX_STATUSES - len(STATUSES)
        raise refuse(
            f"generated kits leave room for {room} statuses of the scenario's own, not {len(statuses)}", "kit_pool"
        )
    for name, generated in pool.items():
        own = {f"{name} {kind}": skill for kind, skill in generated.skills.items()}
        kits[name], skills = generated.kit.model_copy(update={"skills": tuple(own)}), skills | own
    teams = []
    for team in scenario.teams:  # In a mixed deck, about half of the cards are the team's own.
        deck = (*pool, *team.kits * max(1, POOL_SIZE // len(team.kits)) * mixed)
        teams.append(team.model_copy(update={"kits": deck, "shuffle": True}))
    tables = {"kits": FrozenDict(kits), "skills": FrozenDict(skills), "statuses": FrozenDict(statuses | STATUSES)}
    return scenario.model_copy(update={"teams": tuple(teams), **tables})


@lru_cache(maxsize=4)
def kit_pool(name: str, seed: int) -> dict[str, GeneratedKit]:
    """The pool "train" or "test". A kit's own numbers decide which it can be in, so the two have none in common."""
    pool: dict[str, GeneratedKit] = {}
    for attempt in itertools.count():
        generated = generate_kit(f"{seed}:{attempt}")
        if ("train", "test")[hashlib.sha256(repr(generated).encode()).digest()[0] % 2] == name:
            pool[f"{name}-{len(pool)}"] = generated
        if len(pool) == POOL_SIZE:
            break
    return pool
