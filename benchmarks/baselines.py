"""Measures the scripted baselines and the game's balance: the figures of docs/results.md.

python benchmarks/baselines.py [--games 2000] [--seed 2026] [--scenarios duel ...] [--parts ladder ...]
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from held_out_tricks import TRICKS

from fogline import envs
from fogline.baselines.utility import GotoObjectiveCareful, UtilityPolicy, v0
from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.support.columns import Array
from fogline.training import evaluate, gauntlet

Findings = Iterator[tuple[str, str]]


def _interval(score: float, low: float, high: float) -> str:
    return f"{score:.3f} ({low:.3f}-{high:.3f})"


def _scored(policy: Any, opponent: Any, scenario: str, games: int, seed: int, **options: Any) -> str:
    result = evaluate(policy, opponent, scenario, games, seed, threads=1, **options)
    return _interval(result.score, result.low, result.high)


def _pairings(scenario: str, games: int, seed: int, *pairs: str, **options: Any) -> Findings:
    for pair in pairs:
        policy, opponent = pair.split(" v ")
        yield " ".join([pair, *options.values()]), _scored(policy, opponent, scenario, games, seed, **options)


def ladder(scenario: str, games: int, seed: int) -> Findings:
    pairs = ("goap-v1 v goap-v0", "goap-v1 v utility-v1", "utility-v1 v utility-v0", "utility-v1 v rush-v0")
    levels = ("utility-v1:medium v utility-v1", "utility-v1:easy v utility-v1")
    yield from _pairings(scenario, games, seed, *pairs, *levels, maps="test")


def gauntlets(scenario: str, games: int, seed: int) -> Findings:
    """A fifth of the games against each opponent."""
    for policy in ("goap-v1", "utility-v1"):
        for maps in ("fixed", "test"):
            result = gauntlet(policy, scenario, games // 5, seed, maps=maps, threads=1)
            scores = ", ".join(f"{name} {score:.2f}" for name, score in result.scores.items())
            yield f"{policy} {maps}", f"mean {result.mean:.3f}; {scores}"


def held_out(scenario: str, games: int, seed: int) -> Findings:
    """Tricks that no bot was tuned against. A fifth of the games against each."""
    for policy in ("goap-v1", "utility-v1") if scenario not in ("royale", "battle") else ():
        for maps in ("fixed", "test"):
            scores = {
                name: evaluate(policy, make(), scenario, games // 5, seed, maps=maps, threads=1).score
                for name, make in TRICKS.items()
            }
            yield f"{policy} {maps}", ", ".join(f"{name} {scores[name]:.2f}" for name in sorted(scores, key=scores.get))


def released(scenario: str, games: int, seed: int) -> Findings:
    pairs = ("utility-v0 v random-v0", "utility-v0 v rush-v0", "goap-v0 v utility-v0")
    yield from _pairings(
        scenario, games, seed, *pairs, "utility-v0:medium v utility-v0", "utility-v0:easy v utility-v0"
    )
    yield from _pairings(scenario, games, seed, pairs[-1], maps="test")


def private(scenario: str, games: int, seed: int) -> Findings:
    yield from _pairings(scenario, games // 5, seed, "utility-v1 v rush-v0", "goap-v1 v utility-v1", vision="private")


def flags(scenario: str, games: int, seed: int) -> Findings:
    pairs = ("goap-v1 v rush-v0", "utility-v1 v rush-v0", "goap-v1 v utility-v1", "goap-v1 v runner-v0")
    for maps in ("fixed", "test") if envs.load_scenario(scenario).mode_mod else ():
        yield from _pairings(scenario, games // 2, seed, *pairs, maps=maps)


def radio(scenario: str, games: int, seed: int) -> Findings:
    """Under private sight, against a team that has none."""
    cases: list[tuple[str, Any]] = [("fixed", True)]
    if scenario == "control":
        cases += [("test", True), ("fixed", {"delay": 2, "loss": 0.2}), ("fixed", {"symbols": 2})]
    for maps, given in cases:
        options = {"maps": maps, "vision": "private", "radio": (given, False)}
        yield f"goap-v1 radio={given} {maps}", _scored("goap-v1", "goap-v1", scenario, games, seed, **options)


def care(scenario: str, games: int, seed: int) -> Findings:
    careful: Any = envs.make_policy("utility-v1")
    careless = careful.extended(actions=[GotoObjectiveCareful(weight=0)])
    for name, policy in (("utility-v1", careful), ("without GotoObjectiveCareful", careless)):
        yield f"{name} v ambusher-v0 test", _scored(policy, "ambusher-v0", scenario, games, seed, maps="test")


def one_skill(scenario: str, games: int, seed: int) -> Findings:
    """`utility-v0` with all its footwork and potions, but only the skill in one slot of each kit."""
    for slot in range(SKILL_SLOTS):
        policy = v0.make()
        policy._casts = (1 << TARGET_SLOTS) - 1 << slot * TARGET_SLOTS
        yield f"only skill {slot} v utility-v0", _scored(policy, "utility-v0", scenario, games, seed)


def effects(scenario: str, games: int, seed: int) -> Findings:
    """A built-in scenario is played with `test` kits, and a file with its own."""
    options = {"kits": "test"} if scenario in envs.scenario_names() else {}
    result = evaluate("goap-v1", "rush-v0", scenario, games, seed, threads=1, stats=True, **options)
    yield "goap-v1 v rush-v0", _interval(result.score, result.low, result.high)
    casts = result.skill_stats.query("player == 'goap-v1'").groupby(["kit", "skill"], observed=True).casts.sum()
    yield "skills that goap-v1 cast", f"{(casts > 0).sum()} of {len(casts)}"
    yield from _pairings(scenario, games, seed, "utility-v1 v rush-v0", "goap-v1 v goap-v0", **options)
    seats = evaluate("goap-v1", "goap-v1", scenario, games, seed, swap_sides=False, threads=1, **options).seat_scores
    yield "goap-v1 in both seats", ", ".join(f"{name} {score:.3f}" for name, score in seats.items())


def self_play(scenario: str, games: int, seed: int, **options: Any) -> tuple[envs.Arena, Array, UtilityPolicy]:
    """One game of `utility-v0` a world. Returns the ended arena, the ranks, and the first team's policy."""
    arena = envs.Arena(scenario, num_worlds=games, autoreset=False, threads=1)
    seating, stock = envs.Seating(arena), v0.make()
    options |= {"emphasis": stock.emphasis, "ambition": stock.ambition}
    policies = [UtilityPolicy(stock.actions, seed=team, **options) for team in range(len(arena.teams))]
    for team, policy in enumerate(policies):
        seating.seat(policy, team)
    step = arena.reset(seed=seed)
    while not step.terminated.all():
        step = arena.step(seating.act(worlds=~step.terminated))
    return arena, step.ranks.astype(int), policies[0]


def mirror(scenario: str, games: int, seed: int) -> Findings:
    arena, ranks, _ = self_play(scenario, games, seed)
    yield "mirror draws", f"{((ranks == 0).sum(axis=1) > 1).mean():.3f}"
    scores = 0.5 + np.sign(ranks[:, None] - ranks[..., None]).sum(axis=2) / (2 * ranks.shape[1] - 2)  # (games, teams)
    for team, score in zip(arena.teams, scores.mean(axis=0), strict=True):
        yield f"seat {team.name}", f"{score:.3f}"
    if arena.num_units == 2:
        kits = arena.world.units.kit
        for kit, name in enumerate(arena.rules.kit_names):
            others = [other for other in range(len(arena.rules.kit_names)) if other != kit]
            score = np.mean([scores[(kits == kit) & (kits[:, ::-1] == other)].mean() for other in others])
            yield f"{name} v the other kits", f"{score:.3f}"


def hysteresis(scenario: str, games: int, seed: int) -> Findings:
    for setting in (True, False) if scenario == "control" else ():
        arena, _, policy = self_play(scenario, games, seed, hysteresis=setting)
        policy.act(arena.teams[0].world_state)
        switches = [np.mean([told["switches"] for told in policy.explain(world)]) for world in range(games)]
        yield f"switches, {setting=}", f"{np.mean(switches):.1f} +- {1.96 * np.std(switches) / games**0.5:.1f}"


PARTS: dict[str, Callable[[str, int, int], Findings]] = {
    part.__name__: part
    for part in (
        ladder,
        gauntlets,
        held_out,
        care,
        private,
        radio,
        flags,
        released,
        effects,
        one_skill,
        mirror,
        hysteresis,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--scenarios", nargs="+", default=envs.scenario_names(), help="names or files")
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=list(PARTS))
    args = parser.parse_args()
    for part in args.parts:
        for scenario in args.scenarios:
            for what, figure in PARTS[part](scenario, args.games, args.seed):
                print(f"{scenario:9} {what:48} {figure}", flush=True)


if __name__ == "__main__":
    main()
