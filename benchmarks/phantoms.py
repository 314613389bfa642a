"""How well the shipped oracle predicts `goap`, and how like its own player a phantom is."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import tyro

from fogline import envs
from fogline.baselines.phantom import MatchSource, make_oracle, phantom_of
from fogline.baselines.phantom.monitor import NO_CHOICE
from fogline.envs.actions import action_key

Choice = tuple[str, str, frozenset[str], str]  # the last two Actions, those that were legal next, and the one taken


def choices(arena: envs.Arena, policies: list[Any], seed: int, team: int | None = None) -> Iterator[Choice]:
    """Play one game in each world, and yield every change of Action. "" stands for none yet in this life."""
    source, seating = MatchSource(arena, team), envs.Seating(arena)
    for side in arena.teams:
        seating.seat(policies[side.id % len(policies)], side.id)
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
    for scenario in envs.scenario_names():
        arena = envs.Arena(scenario, max(1, lives // envs.Arena(scenario).num_units), autoreset=False)
        seen = Counter(choice for choice in choices(arena, ["goap"], seed) if choice[0])
        overall = Counter(choice[-1] for choice in seen.elements())  # The guesser may peek at these very games.
        foretold = sum(n for (a, b, legal, c), n in seen.items() if oracle.choose(a, b, legal, rng) == c)
        guessed = sum(n for (_, _, legal, c), n in seen.items() if max(sorted(legal), key=overall.__getitem__) == c)
        print(f"| `{scenario}` | {seen.total():,} | {foretold / seen.total():.1%} | {guessed / seen.total():.1%} |")


def likeness(scenario: str, games: int, seed: int) -> None:
    def mix(policy: Any, seed: int, arena: envs.Arena | None = None) -> dict[str, float]:
        arena = arena or envs.Arena(scenario, games, autoreset=False)
        counts = Counter(choice[-1] for choice in choices(arena, [policy, "utility"], seed, team=0))
        return {key: count / counts.total() for key, count in counts.items()}

    players = ["goap", "utility", "rush", "random"]
    mixes = [mix(player, seed + 1) for player in players]
    print(f"\n| `{scenario}`: phantom of | {' | '.join(f'`{player}`' for player in players)} |")
    print("|" + "---|" * (len(players) + 1))
    for player in players:
        arena = envs.Arena(scenario, games // 2, autoreset=False)
        recorders = [envs.Recorder(arena, world) for world in range(arena.num_worlds)]
        mix(player, seed + 2, arena)
        ghost = mix(phantom_of([recorder.replay() for recorder in recorders], "red"), seed + 3)
        gaps = [sum(abs(ghost.get(key, 0) - other.get(key, 0)) for key in ghost | other) / 2 for other in mixes]
        print(f"| `{player}` | {' | '.join(f'{gap:.3f}' for gap in gaps)} |")


def main(
    lives: int = 640, scenarios: tuple[str, ...] = ("skirmish", "control"), games: int = 100, seed: int = 1
) -> None:
    """Print the tables.

    Args:
        lives: Characters watched in each scenario, for the prediction: games times units.
        scenarios: Where the mixes of Actions are compared.
        games: Games that each mix is measured on. A phantom learns from half as many others.
        seed: Picks the games. The shipped data was recorded with 9000.
    """
    prediction(lives, seed)
    for scenario in scenarios:
        likeness(scenario, games, seed)


if __name__ == "__main__":
    tyro.cli(main)
