"""Search each trick's parameters for what hurts some policies most: by default `utility-v0` and `goap-v0`.

The search is the cross-entropy method, apart for each scenario's own map and for its `train` maps. In each round every
world plays another candidate against each victim, and the odds of each parameter's values move toward those of the
best quarter. The likeliest candidate then races the defaults and some more draws, on new games.
"""

import json
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tyro

from fogline import envs
from fogline.baselines.gauntlet.mixture import Mixture
from fogline.baselines.gauntlet.searched import FORMAT_VERSION
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.envs.support.errors import unknown
from fogline.envs.support.files import write_atomically
from fogline.training.evaluation.result import game_scores
from fogline.training.evaluation.schedule import arrangements

# Candidates a round for each trick: fewer where games cost more.
POPULATION = {"duel-v0": 192, "skirmish-v0": 160, "control-v0": 48, "raid-v0": 48, "royale-v0": 48, "battle-v0": 8}
ELITE = 0.25
LEARNING_RATE = 0.6
FINALISTS = 4
FINAL_ROUNDS = 2
RETURN_WEIGHT = 0.2  # A little of the shaped return ranks the games that were all lost, or all won.

Candidates = dict[str, np.ndarray]  # parameter -> (candidates,) int16


@dataclass
class Contenders:
    """A policy that plays each candidate of each trick in a world of its own."""

    candidates: dict[str, Candidates]

    def act(self, state: envs.TeamWorldState) -> np.ndarray:
        drawn = self.candidates
        chosen, row = np.divmod(state.worlds, state.batch_size // len(drawn))
        tricks = tuple(TRICKS[name](**{key: column[row] for key, column in drawn[name].items()}) for name in drawn)
        shared = {key: np.choose(chosen, [getattr(trick, key) for trick in tricks]) for key in parameters(Trick)}
        return Mixture(tricks=tricks, chosen=chosen, **shared).act(state)


def play(
    arena: envs.Arena, candidates: dict[str, Candidates], victims: tuple[str, ...], dice: np.random.Generator
) -> np.ndarray:
    """(tricks, candidates): the mean over the victims of one game's score, with a little of its return."""
    fitness = np.zeros(arena.num_worlds)
    for victim in victims:
        seats, seating = dice.choice(arrangements(len(arena.teams))), envs.Seating(arena)
        for team, ours in enumerate(seats):
            seating.seat(Contenders(candidates) if ours else victim, team)
        step = arena.reset(seed=int(dice.integers(2**31)))
        running, ranks = np.ones(arena.num_worlds, bool), np.zeros_like(step.ranks)
        while running.any():
            step = arena.step(seating.act(worlds=running))
            fitness += RETURN_WEIGHT * running * step.rewards[:, seats[arena.rules.team_of]].mean(axis=1)
            ranks[running] = step.ranks[running]
            running &= ~step.terminated
        fitness += game_scores(np.broadcast_to(seats, ranks.shape), ranks)
    return fitness.reshape(len(candidates), -1) / len(victims)


class Odds:
    """For each parameter of a trick, the chance of each of its values."""

    def __init__(self, kind: type[Trick]) -> None:
        self.kind = kind
        self.values = {name: np.array(values, np.int16) for name, values in parameters(kind).items()}
        self.chances = {name: np.full(len(values), 1 / len(values)) for name, values in self.values.items()}

    def draw(self, count: int, dice: np.random.Generator) -> Candidates:
        return {name: dice.choice(values, count, p=self.chances[name]) for name, values in self.values.items()}

    def learn(self, candidates: Candidates, fitness: np.ndarray) -> None:
        elite = np.argsort(-fitness, kind="stable")[: round(ELITE * len(fitness))]
        for name, values in self.values.items():
            shares = (candidates[name][elite, None] == values).mean(axis=0)
            self.chances[name] += LEARNING_RATE * (shares - self.chances[name])

    def finalists(self, dice: np.random.Generator) -> Candidates:
        found = self.draw(FINALISTS, dice)
        for name, values in self.values.items():
            found[name][:2] = values[self.chances[name].argmax()], getattr(self.kind(), name)
        return found


def search(
    scenario: str, maps: str, tricks: tuple[str, ...], victims: tuple[str, ...], population: int, rounds: int, seed: int
) -> dict[str, dict[str, int]]:
    """Trick -> its best parameters."""
    dice = np.random.default_rng([seed, *f"{scenario} {maps}".encode()])
    arena = envs.Arena(scenario, len(tricks) * population, maps=maps, threads=1, autoreset=False)
    odds = {name: Odds(TRICKS[name]) for name in tricks}
    for _ in range(rounds):
        drawn = {name: each.draw(population, dice) for name, each in odds.items()}
        for name, fitness in zip(odds, play(arena, drawn, victims, dice), strict=True):
            odds[name].learn(drawn[name], fitness)

    finalists = {name: each.finalists(dice) for name, each in odds.items()}
    field = {name: {key: np.resize(row, population) for key, row in found.items()} for name, found in finalists.items()}
    fitness = np.mean([play(arena, field, victims, dice) for _ in range(FINAL_ROUNDS)], axis=0)
    fitness = fitness.reshape(len(tricks), -1, FINALISTS).mean(axis=1)
    best = ", ".join(f"{name} {value:.2f}" for name, value in zip(tricks, fitness.max(axis=1), strict=True))
    print(f"{scenario} {maps}, fitness after {time.process_time():.0f} s of CPU time: {best}", flush=True)
    return {
        name: {key: int(row[winner]) for key, row in found.items()}
        for (name, found), winner in zip(finalists.items(), fitness.argmax(axis=1), strict=True)
    }


def main(
    out: Path,
    against: tuple[str, ...] = ("utility-v0", "goap-v0"),
    scenarios: tuple[str, ...] = tuple(POPULATION),
    tricks: tuple[str, ...] = tuple(TRICKS),
    rounds: int = 5,
    breadth: float = 1.0,
    seed: int = 0,
) -> None:
    """Search, and write the parameters as JSON.

    The shipped file, baselines/gauntlet/data/searched-v0.json, is from a run with the defaults, and then one with
    `--tricks ambusher --breadth 4`.

    Args:
        out: The file, which is written after each scenario. If it exists, what is not searched again stays in it.
        against: The victims: names, checkpoints, training folders or module:factory.
        scenarios: Built-in ones.
        tricks: Those to search.
        rounds: Of the cross-entropy method.
        breadth: Scales the number of candidates in a round.
        seed: Picks the candidates and their games, which are not those of any evaluation.
    """
    against = tuple(map(envs.policy_name, against))
    names = [envs.load_scenario(scenario).name for scenario in scenarios]
    for trick in tricks:
        if trick not in TRICKS:
            raise unknown("trick", trick, TRICKS)
    document = {"version": FORMAT_VERSION, "searches": [], "parameters": {}}
    if out.exists():
        document = json.loads(out.read_text(encoding="utf-8"))
    terms = {
        "against": against,
        "scenarios": names,
        "tricks": tricks,
        "rounds": rounds,
        "breadth": breadth,
        "seed": seed,
    }
    document["searches"].append(terms)
    for name in names:
        population = FINALISTS * max(round(POPULATION[name] * breadth / FINALISTS), 1)
        for maps in ("fixed", "train"):
            found = search(name, maps, tricks, against, population, rounds, seed)
            document["parameters"].setdefault(name, {}).setdefault(maps, {}).update(found)
        # A line for each trick.
        text = json.dumps(document, indent=1).replace("\n     ", " ").replace("\n    }", " }")
        write_atomically(out, text + "\n")


if __name__ == "__main__":
    tyro.cli(main)
