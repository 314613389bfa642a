"""Measures the scripted baselines and the game's balance, and says which targets are met.

python benchmarks/baselines.py [--games 2000] [--seed 2026] [--scenarios duel ...] [--parts strength ...]
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fogline import envs
from fogline.baselines.utility import ACTIONS, UtilityPolicy
from fogline.envs.actions import FACE, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.support.columns import Array
from fogline.training import evaluate


class Finding(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool = True


class OneSkill(UtilityPolicy):
    """`utility` with all its footwork and potions, but only the skill in one slot of each kit."""

    def __init__(self, slot: int) -> None:
        super().__init__()
        self._casts = (1 << TARGET_SLOTS) - 1 << slot * TARGET_SLOTS


def without_careful_travel() -> UtilityPolicy:
    return UtilityPolicy([action for action in ACTIONS if action.name != "GotoObjectiveCareful"])


class NeverSneaks:
    """`utility` without `GotoObjectiveCareful`, and running wherever it would have sneaked in a fight."""

    def __init__(self) -> None:
        self.policy = without_careful_travel()

    def act(self, state: envs.TeamWorldState) -> Array:
        actions = self.policy.act(state)
        return actions - (SNEAK - RUN) * ((actions >= SNEAK) & (actions < FACE))


def _interval(result: Any) -> str:
    return f"{result.score:.3f} ({result.low:.3f}-{result.high:.3f})"


def _two_sided(scenario: str) -> bool:
    return len(envs.load_scenario(scenario).teams) == 2


def strength(scenario: str, games: int, seed: int) -> Iterator[Finding]:
    planned = scenario in ("control", "raid")
    pairings = [
        ("utility", "random", "fixed", 0.97 * _two_sided(scenario)),
        ("utility", "rush", "fixed", 0.75 * _two_sided(scenario)),
        ("goap", "utility", "fixed", 0.65 if planned else 0.48),
        *([("goap", "utility", "test", 0.65)] if planned else []),
    ]
    for policy, opponent, maps, least in pairings:
        result = evaluate(policy, opponent, scenario, games, seed, maps=maps, threads=1)
        met = result.score >= least and result.illegal == 0
        yield Finding(f"{policy} v {opponent}, {maps} maps", _interval(result), f">= {least}", met)


def levels(scenario: str, games: int, seed: int) -> Iterator[Finding]:
    """Each level against the full policy, which scores 0.5 against itself."""
    easy, medium = (
        evaluate(f"utility:{level}", "utility", scenario, games, seed, threads=1) for level in ("easy", "medium")
    )
    yield Finding("utility:easy v utility", _interval(easy), "below medium", easy.high < medium.low)
    yield Finding("utility:medium v utility", _interval(medium), "< 0.5", medium.high < 0.5)


def one_skill(scenario: str, games: int, seed: int) -> Iterator[Finding]:
    for slot in range(SKILL_SLOTS):
        result = evaluate(OneSkill(slot), "utility", scenario, games, seed, threads=1)
        yield Finding(f"only skill {slot} v utility", _interval(result), "<= 0.30", result.score <= 0.3)


def self_play(scenario: str, games: int, seed: int, **options: Any) -> tuple[envs.Arena, Array, UtilityPolicy]:
    """One game a world. Returns the ended arena, the ranks, and the first team's policy."""
    arena = envs.Arena(scenario, num_worlds=games, autoreset=False, threads=1)
    seating, policies = envs.Seating(arena), [UtilityPolicy(seed=team, **options) for team in range(len(arena.teams))]
    for team, policy in enumerate(policies):
        seating.seat(policy, team)
    step = arena.reset(seed=seed)
    while not step.terminated.all():
        step = arena.step(seating.act(worlds=~step.terminated))
    return arena, step.ranks.astype(int), policies[0]


def mirror(scenario: str, games: int, seed: int) -> Iterator[Finding]:
    arena, ranks, _ = self_play(scenario, games, seed)
    draws = ((ranks == 0).sum(axis=1) > 1).mean()
    yield Finding("mirror draws", f"{draws:.3f}", "< 0.10", draws < 0.1)
    scores = 0.5 + np.sign(ranks[:, None] - ranks[..., None]).sum(axis=2) / (2 * ranks.shape[1] - 2)  # (games, teams)
    for team, score in zip(arena.teams, scores.mean(axis=0), strict=True):
        yield Finding(f"seat {team.name}", f"{score:.3f}", "0.47 to 0.53", abs(score - 0.5) <= 0.03)
    if arena.num_units == 2:
        kits = arena.world.units.kit
        for kit, name in enumerate(arena.rules.kit_names):
            others = [other for other in range(len(arena.rules.kit_names)) if other != kit]
            score = np.mean([scores[(kits == kit) & (kits[:, ::-1] == other)].mean() for other in others])
            yield Finding(f"{name} v the other kits", f"{score:.3f}", "<= 0.60", score <= 0.6)


def care(scenario: str, games: int, seed: int) -> Iterator[Finding]:
    if scenario == "raid":
        result = evaluate(NeverSneaks(), "utility", scenario, games, seed, threads=1)
        yield Finding("never sneaking v utility", _interval(result), "< 0.5", result.high < 0.5)
        result = evaluate(without_careful_travel(), "utility", scenario, games, seed, threads=1)
        yield Finding("only without GotoObjectiveCareful v utility", _interval(result))


def hysteresis(scenario: str, games: int, seed: int) -> Iterator[Finding]:
    if scenario == "control":
        means, errors = [], []
        for setting in (True, False):
            arena, _, policy = self_play(scenario, games, seed, hysteresis=setting)
            policy.act(arena.teams[0].world_state)
            switches = [np.mean([told["switches"] for told in policy.explain(world)]) for world in range(games)]
            means.append(np.mean(switches))
            errors.append(1.96 * np.std(switches) / games**0.5)
        figure = f"{means[0]:.1f} +- {errors[0]:.1f} with, {means[1]:.1f} +- {errors[1]:.1f} without"
        yield Finding("switches per agent and game, by hysteresis", figure, "apart", means[1] - means[0] > sum(errors))


PARTS: dict[str, Callable[[str, int, int], Iterator[Finding]]] = {
    part.__name__: part for part in (strength, mirror, care, hysteresis, levels, one_skill)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--scenarios", nargs="+", default=envs.scenario_names(), choices=envs.scenario_names())
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=list(PARTS))
    args, missed = parser.parse_args(), 0
    for part in args.parts:
        for scenario in args.scenarios:
            for what, figure, target, met in PARTS[part](scenario, args.games, args.seed):
                print(f"{scenario:9} {what:44} {figure:22} {target:13} {'' if met else 'MISSED'}", flush=True)
                missed += not met
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
