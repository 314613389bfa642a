"""Fits the weights that even out generated kits to `goap`'s play, and writes envs/scenario/builtin/kit-worth.toml.

python recipes/kit_worth.py [--pools 16] [--games 10000]

Only `train` kits play, in `skirmish`. New weights make new pools, and results on those cannot be compared with earlier
ones: the weights of a released format version never change.
"""

import argparse

import numpy as np
import pandas as pd

from fogline import envs
from fogline.envs.scenario import kit_worth
from fogline.envs.scenario.generate_kits import Design
from fogline.envs.scenario.kit_pools import with_dealt_kits
from fogline.envs.scenario.model import FrozenDict
from fogline.envs.support.files import write_atomically
from fogline.training import balance

HEADER = "# Written by recipes/kit_worth.py: the weight of each feature in envs/scenario/kit_worth.py.\n"


def played(seed: int, games: int) -> tuple[envs.Scenario, pd.Series]:
    """A train pool and its kits' scores. Their health is changed at random, which shows what health is worth."""
    book = with_dealt_kits(envs.load_scenario("skirmish", kits="train").override(generator={"seed": seed}))
    factors = np.random.default_rng(seed).uniform(0.75, 1.3, len(book.kits))
    kits = {
        name: kit.model_copy(update={"health": round(kit.health * factor)})
        for (name, kit), factor in zip(book.kits.items(), factors, strict=True)
    }
    book = book.model_copy(update={"kits": FrozenDict(kits)})
    return book, balance(book, "goap", games, seed, focus=[], threads=1).kits.score


def features(book: envs.Scenario) -> pd.DataFrame:
    """A row for each kit."""
    rows = {}
    for name, kit in book.kits.items():
        design = Design(kit.mana, kit.mana_regen, kit.potions, {each: book.skills[each] for each in kit.skills})
        skills = kit_worth.skill_features(design, book.statuses)
        rows[name] = skills | kit_worth.health_features(design, skills, kit.health)
    return pd.DataFrame.from_dict(rows, orient="index").fillna(0)


def fitted(pools: list[tuple[envs.Scenario, pd.Series]]) -> pd.Series:
    """Least squares within the pools, in millionths of the score. The stock kits are worth 0 on average."""
    tables = [features(book).assign(score=scores).drop(columns="constant") for book, scores in pools]
    kits = pd.concat(table - table.mean() for table in tables).fillna(0)
    scores = kits.pop("score")
    weights = pd.Series(np.linalg.lstsq(kits, scores)[0] * kit_worth.ONE * 1e6, kits.columns)
    weights["constant"] = -(features(envs.load_scenario("skirmish")).mean() * weights).sum() / kit_worth.ONE
    return weights.round().astype(int)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pools", type=int, default=16, help="each of 256 kits, with statuses of its own")
    parser.add_argument("--games", type=int, default=10_000, help="for each pool")
    args = parser.parse_args()
    weights = fitted([played(seed, args.games) for seed in range(1, args.pools + 1)])
    write_atomically(kit_worth.WEIGHTS, HEADER + "".join(f"{name} = {weight}\n" for name, weight in weights.items()))
    print(weights.to_string())
