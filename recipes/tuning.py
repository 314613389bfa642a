"""Tunes the numbers of `utility-v1` and `goap-v1` by an evolution strategy, and writes them to their data files.

python recipes/tuning.py goap 'doctrine|storm' --scenarios control --opponents goap-v0 tricks-v0 --minutes 5

The second argument is a pattern of the numbers to tune. Games are on the scenario's own map and the `train` maps.
A released version's numbers never change: tune a copy under the next version's name. The defaults of the Actions,
`Ambition` and `Doctrine` are the newest version's, so they then follow it.
"""

import argparse
import copy
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fogline import envs
from fogline.baselines.common.kits import ARCHETYPES, kit_tables
from fogline.baselines.goap import v1 as goap
from fogline.baselines.utility import UtilityPolicy
from fogline.baselines.utility import v1 as utility
from fogline.baselines.utility.versions import actions_with, stock_policy
from fogline.envs.support.columns import Array
from fogline.envs.support.files import write_atomically

FILES = {
    name: Path(str(family.__file__)).parent / "data" / "v1.json"
    for name, family in (("utility", utility), ("goap", goap))
}
FIXED = ("patrols", "runners", "lead")
SHARES = ("whim", "floor", "escape", "parry", "quorum", "healthy", "desperate", "regret")
Place = tuple[str, ...]


def read() -> dict[str, Any]:
    return {name: json.loads(path.read_text(encoding="utf-8")) for name, path in FILES.items()}


def leaves(table: dict[str, Any], *above: str) -> Iterator[tuple[Place, float]]:
    for name, value in table.items():
        yield from leaves(value, *above, name) if isinstance(value, dict) else [((*above, name), value)]


def changed(numbers: dict[str, Any], places: list[Place], logarithms: Array) -> dict[str, Any]:
    numbers = copy.deepcopy(numbers)
    for (*above, name), value in zip(places, np.exp(logarithms), strict=True):
        table = numbers
        for key in above:
            table = table[key]
        value = min(value, 1.0) if name in SHARES else value
        table[name] = round(value) if isinstance(table[name], int) else float(f"{value:.3g}")
        if name == "one" and table["one"] == table["zero"]:
            table["one"] *= 1.01
    return numbers


def candidate(family: str, numbers: dict[str, Any], seed: int) -> UtilityPolicy:
    actions = actions_with(numbers["utility"])
    if family == "goap":
        return goap.stock_policy("candidate", actions, numbers["goap"], seed)
    return stock_policy("candidate", actions, numbers["utility"], None, seed)


def play(arena: envs.Arena, candidates: list[Any], opponents: list[Any], against: Array, seed: int) -> Array:
    """(candidates, games, 3): reward, outcome and first archetype. All play the same games, `against` opponents."""
    seating, worlds = envs.Seating(arena), np.arange(arena.num_worlds).reshape(len(against), len(candidates))
    teams = range(len(arena.teams))
    for team in teams:
        if team % 2 == 0:
            for number, policy in enumerate(candidates):
                seating.seat(policy, team, worlds=worlds[:, number])
        else:
            for number in np.unique(against):
                seating.seat(opponents[number], team, worlds=worlds[against == number].ravel())
    step = arena.reset(seed=np.repeat(seed * len(against) + np.arange(len(against)), len(candidates)))
    total = np.zeros((arena.num_worlds, 3))
    total[:, 2] = kit_tables(arena.rules).archetype[arena.world.units.kit[:, 0]]
    while not step.terminated.all():
        playing = ~step.terminated
        step = arena.step(seating.act(worlds=playing))
        parts = step.reward_components[:, ::2].mean(axis=1)
        total[:, :2] += np.stack([parts.sum(axis=1), parts[:, 0]], axis=1) * playing[:, None]
    return total[worlds.T]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FILES)
    parser.add_argument("pattern")
    parser.add_argument("--scenarios", nargs="+", required=True, help="each as NAME or NAME:GAMES")
    parser.add_argument("--opponents", nargs="+", default=["goap-v0", "tricks-v0"])
    parser.add_argument("--kits", choices=["fixed", "train"], default="fixed")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--population", type=int, default=24)
    parser.add_argument("--spread", type=float, default=0.4)
    parser.add_argument("--rate", type=float, default=0.4)
    parser.add_argument("--seed", type=int, default=100)
    args = parser.parse_args()

    numbers, rng = read(), np.random.default_rng(args.seed)
    tuned = {
        place: value
        for place, value in leaves(numbers)
        if re.search(args.pattern, ".".join(place)) and value > 0 and place[-1] not in FIXED
    }
    places, mean = list(tuned), np.log(list(tuned.values()))
    # The order of the Actions' weights matters more than their size, so they are shaken less.
    spread = args.spread * np.array(
        [0.25 if place[-1] == "weight" else 0.6 if place[-1][0].isupper() else 1 for place in places]
    )
    # What holds for one archetype in a duel is judged by that one's games alone.
    judge = [next((n for n, each in enumerate(ARCHETYPES) if f"alone {each}" in place), -1) for place in places]
    games = {name: int(count or 48) for name, _, count in (each.partition(":") for each in args.scenarios)}
    options = {"maps": "mixed", "autoreset": False, "threads": 1}
    scenarios = {name: envs.load_scenario(name, kits=args.kits) for name in games}
    arenas = {name: envs.Arena(scenarios[name], count * args.population, **options) for name, count in games.items()}
    opponents = [envs.make_policy(name) for name in args.opponents]
    scores = {name: np.full(len(opponents), 0.5) for name in arenas}
    start, first, commander = time.monotonic(), mean.copy(), None
    while (done := (time.monotonic() - start) / 60 / args.minutes) < 1:
        noise = rng.standard_normal((args.population // 2, len(mean)))
        noise, seed = np.concatenate([noise, -noise]), int(rng.integers(1 << 20, 1 << 40))
        candidates = [candidate(args.family, changed(numbers, places, mean + spread * row), seed) for row in noise]
        if args.family == "goap":  # They plan alike, so they share the plans found.
            commander = commander or vars(candidates[0])["commander"]
            for policy in candidates:
                vars(policy)["commander"] = commander
        fitness = np.zeros((len(ARCHETYPES) + 1, args.population))  # by archetype, and in all
        for name, arena in arenas.items():
            hardship = 1.05 - scores[name]  # The opponents that hurt most get the most games.
            against = np.sort(rng.choice(len(opponents), games[name], p=hardship / hardship.sum()))
            results = play(arena, candidates, opponents, against, seed)
            fitness[-1] += results[..., 0].mean(axis=1)
            fitness[:-1] += (results[..., 0] * (results[..., 2] == np.arange(len(ARCHETYPES))[:, None, None])).mean(
                axis=2
            )
            for number in np.unique(against):
                scores[name][number] += 0.3 * (results[:, against == number, 1].mean() / 2 + 0.5 - scores[name][number])
        ranks = fitness.argsort().argsort() / (args.population - 1) - 0.5
        mean += (
            args.rate * (1 - 0.7 * done) * spread * (ranks[judge] * noise.T).sum(axis=1) / np.abs(ranks[0]).sum() * 2
        )
        mean += 0.02 * (first - mean)  # A number that does not matter would drift.
        print(f"{done:4.0%}", *(f"{name} {np.round(each, 2)}" for name, each in scores.items()), flush=True)
        before = read()  # Another run may be tuning other numbers.
        numbers = changed(before, places, mean)
        for name, path in FILES.items():
            if numbers[name] != before[name]:
                write_atomically(path, (json.dumps(numbers[name], indent=1) + "\n").encode())


if __name__ == "__main__":
    main()
