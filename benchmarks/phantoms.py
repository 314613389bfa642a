"""How well the shipped oracle predicts `goap-v0`, and how like its own player a phantom is."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import tyro

from fogline import envs
from fogline.baselines.phantom import MatchSource, make_oracle
from fogline.baselines.phantom.likeness import likeness
from fogline.baselines.phantom.monitor import NO_CHOICE
from fogline.baselines.phantom.rebuild import V0_SCENARIOS
from fogline.envs.actions import action_key

PLAYERS = ("goap-v0", "utility-v0", "rush-v0", "random-v0")
Choice = tuple[str, str, frozenset[str], str]  # the last two Actions, those that were legal next, and the one taken


def choices(arena: envs.Arena, policy: str, seed: int) -> Iterator[Choice]:
    """Play one game in each world, and yield every change of Action. "" stands for none yet in this life."""
    source, seating = MatchSource(arena), envs.Seating(arena)
    for side in arena.teams:
        seating.seat(policy, side.id)
    step = arena.reset(seed=seed)
    source.drain()
    last_two = [("", "")] * len(source.players)
    while not step.terminated.all():
        masks = step.masks.copy()
        step = arena.step(seating.act(worlds=~step.terminated))
        for moment in source.drain():
            columns = moment.player, moment.action, moment.kit, moment.present
            for player, action, kit, present in zip(*(column.tolist() for column in columns), strict=True):
                who, (first, second) = source.players[player], last_two[player]
                mask = masks[who.game, arena.agents.index(who.name)]
                if action != NO_CHOICE and source.keys[action] != second and mask[1:].any():
                    skills = arena.scenario.kits[source.kits[kit]].skills
                    legal = frozenset(action_key(each, skills) for each in np.flatnonzero(mask).tolist())
                    yield first, second, legal - {second}, source.keys[action]
                    last_two[player] = second, source.keys[action]
                if not present:
                    last_two[player] = "", ""
    source.close()


def prediction(lives: int, seed: int) -> None:
    oracle, rng = make_oracle().oracle, np.random.default_rng(seed)
    assert oracle is not None
    print("| scenario | changes of Action | oracle | commonest available |\n|---|---|---|---|")
    for scenario in V0_SCENARIOS:
        arena = envs.Arena(scenario, max(1, lives // envs.Arena(scenario).num_units), autoreset=False)
        seen = Counter(choice for choice in choices(arena, "goap-v0", seed) if choice[0])
        overall = Counter(choice[-1] for choice in seen.elements())  # The guesser may peek at these very games.
        foretold = sum(n for (a, b, legal, c), n in seen.items() if oracle.choose(a, b, legal, rng) == c)
        guessed = sum(n for (_, _, legal, c), n in seen.items() if max(sorted(legal), key=overall.__getitem__) == c)
        print(f"| `{scenario}` | {seen.total():,} | {foretold / seen.total():.1%} | {guessed / seen.total():.1%} |")


def resemblance(scenario: str, games: int, seed: int) -> None:
    found = likeness(scenario, PLAYERS, "utility-v0", versions=(0, 1), games=games, replays=50, samples=3, seed=seed)
    print(f"\n| `{scenario}` | {' | '.join(f'`{player}`' for player in PLAYERS)} | nearest its own |")
    print("|" + "---|" * (len(PLAYERS) + 2))
    for place, player in enumerate(PLAYERS):
        rows = [(f"`{player}`, fresh games", found.fresh[:, place].mean(axis=0), "")]
        for version in (0, 1):
            verdict = "yes" if found.recognised[version, place] else "no"
            rows.append((f"its `phantom-v{version}`", found.ghosts[version, place], verdict))
        for name, gaps, verdict in rows:
            print(f"| {name} | {' | '.join(f'{gap:.3f}' for gap in gaps)} | {verdict} |")
    alike = [f"{PLAYERS[one]} and {PLAYERS[other]}" for one, other in np.argwhere(np.triu(~found.apart, 1))]
    print(f"\ncannot be told apart: {', '.join(alike) or 'none'}")


def main(
    lives: int = 640, scenarios: tuple[str, ...] = ("skirmish-v0", "control-v0"), games: int = 400, seed: int = 1
) -> None:
    """Print the tables.

    Args:
        lives: Characters watched in each scenario, for the prediction: games times units. 0 leaves it out.
        scenarios: Where the mixes of Actions are compared.
        games: Games that each mix is measured on. A phantom learns from 50 others.
        seed: Picks the games. The shipped data was recorded with 9000, and v1 was tuned with 101, 102 and 777.
    """
    if lives:
        prediction(lives, seed)
    for scenario in scenarios:
        resemblance(scenario, games, seed)


if __name__ == "__main__":
    tyro.cli(main)
