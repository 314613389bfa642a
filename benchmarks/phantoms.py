"""How well the shipped oracle predicts `goap-v0`, how like its own player a phantom is, and how well it plays."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import tyro

from fogline import envs
from fogline.baselines.phantom import MatchSource, Phantom, make_oracle, phantom_of
from fogline.baselines.phantom.factories import SETTINGS
from fogline.baselines.phantom.likeness import ghost_of, likeness, on_trail, record_games
from fogline.baselines.phantom.monitor import NO_CHOICE
from fogline.baselines.phantom.rebuild import V0_SCENARIOS
from fogline.baselines.phantom.standing_in import stand_in_score
from fogline.envs.actions import TARGET_SLOTS, action_key
from fogline.training import evaluate

PLAYERS = ("goap-v0", "utility-v0", "rush-v0", "random-v0")
VERSIONS = ("v1", "v2")
SCENARIOS = ("duel-v0", "skirmish-v0", "control-v0", "raid-v0")
Table = Literal["prediction", "trail", "mix", "scores", "stand-ins"]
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
                    legal = frozenset(action_key(each, skills, TARGET_SLOTS) for each in np.flatnonzero(mask).tolist())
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
    found = likeness(scenario, PLAYERS, "utility-v0", versions=VERSIONS, games=games, replays=50, samples=3, seed=seed)
    print(f"\n| `{scenario}` | {' | '.join(f'`{player}`' for player in PLAYERS)} | nearest its own |")
    print("|" + "---|" * (len(PLAYERS) + 2))
    for place, player in enumerate(PLAYERS):
        rows = [(f"`{player}`, fresh games", found.fresh[:, place].mean(axis=0), "")]
        for version, ghosts, recognised in zip(VERSIONS, found.ghosts, found.recognised, strict=True):
            rows.append((f"its `phantom-{version}`", ghosts[place], "yes" if recognised[place] else "no"))
        for name, gaps, verdict in rows:
            print(f"| {name} | {' | '.join(f'{gap:.3f}' for gap in gaps)} | {verdict} |")
    alike = [f"{PLAYERS[one]} and {PLAYERS[other]}" for one, other in np.argwhere(np.triu(~found.apart, 1))]
    print(f"\ncannot be told apart: {', '.join(alike) or 'none'}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def trail(seed: int) -> None:
    header("player", "ghost", "same game", "other games, until an enemy is seen", "other games")
    for player in ("goap-v1", "random-v0"):
        replays = record_games("skirmish-v0", player, "goap-v1", 12, seed)
        ghosts: dict[str, list[Any]] = {f"phantom-{v}": [ghost_of([each], v) for each in replays] for v in VERSIONS}
        for name, policies in (ghosts | {"oracle-v1": ["oracle-v1"] * len(replays)}).items():
            same, other = np.zeros((2, 2, 2))
            for replay, policy in zip(replays, policies, strict=True):
                same += on_trail(replay, policy, "goap-v1", [replay.seed])
                other += on_trail(replay, policy, "rush-v0", range(seed, seed + 30))
            row(f"`{player}`", f"`{name}`", *(f"{near / ticks:.0%}" for near, ticks in (same[1], *other)))


def scores(games: int, seed: int) -> None:
    def score(policy: Any, scenario: str) -> float:
        return evaluate(policy, "rush-v0", scenario, games, seed=seed).score

    def worst(version: str, player: str, opponent: str, scenario: str) -> float:
        sets = (record_games(scenario, player, opponent, 12, seed + number) for number in range(3))
        return min(score(phantom_of(replays, player, **SETTINGS[version]), scenario) for replays in sets)

    header("against `rush-v0`", *(f"`{scenario}`" for scenario in SCENARIOS))
    for policy in ("oracle-v1", "phantom-v0", "phantom-v1", "phantom-v2"):
        row(f"`{policy}`", *(f"{score(policy, scenario):.2f}" for scenario in SCENARIOS))
    for version, player, opponent in [
        ("v1", "goap-v1", "goap-v1"),
        *(("v2", "goap-v1", opponent) for opponent in ("goap-v1", "utility-v1", "rush-v0")),
        *(("v2", player, "goap-v1") for player in ("utility-v1", "rush-v0", "random-v0")),
    ]:
        name = f"`phantom-{version}`, fed `{player}` against `{opponent}`"
        row(name, *(f"{worst(version, player, opponent, scenario):.2f}" for scenario in SCENARIOS))


def stand_ins(games: int, seed: int) -> None:
    replays, oracle = record_games("skirmish-v0", "goap-v1", "goap-v1", 12, seed), make_oracle().oracle
    seats = [("goap-v1", 0), ("utility-v1", 0), ("rush-v0", 0), ("goap-v1", 25)]

    def phantom(monitor: Any, version: str, tick: int) -> Phantom:
        if tick:
            return Phantom(monitor, oracle=oracle, **SETTINGS[version])
        return phantom_of(replays, "goap", **SETTINGS[version])

    header("everyone else", "from tick", "`goap-v1`", "`oracle-v1`", *(f"`phantom-{version}`" for version in VERSIONS))
    for others, tick in seats:
        makers = [lambda _: "goap-v1", lambda _: "oracle-v1"]
        makers += [partial(phantom, version=version, tick=tick) for version in VERSIONS]
        found = (stand_in_score(make, others, others, games, tick=tick, seed=seed) for make in makers)
        row(f"`{others}`", str(tick), *(f"{score:.2f}" for score in found))


def main(tables: tuple[Table, ...] = get_args(Table), games: int = 400, seed: int = 1) -> None:
    """Print the tables.

    Args:
        tables: Which ones.
        games: Games that each mix and each score is measured on.
        seed: Picks the games. The shipped data was recorded with 9000, and the phantoms were tuned with 100 and above.
    """
    if "prediction" in tables:
        prediction(640, seed)
    if "trail" in tables:
        trail(seed)
    if "mix" in tables:
        for scenario in ("skirmish-v0", "control-v0"):
            resemblance(scenario, games, seed)
    if "scores" in tables:
        scores(games, seed)
    if "stand-ins" in tables:
        stand_ins(games, seed)


if __name__ == "__main__":
    tyro.cli(main)
