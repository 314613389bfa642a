"""The policies `phantom` and `oracle`, and what may follow their colon."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.policy import Phantom
from fogline.baselines.phantom.recorder import OracleRecorder
from fogline.baselines.phantom.sources import Replays, ReplaySource, chosen_players, load_replays
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import user_path

DATA = Path(__file__).parent / "data"
# The data and the settings are what the versioned names mean, so they never change: others need other names.
HISTORIES_FILE, ORACLE_FILE = "histories-v0.npz", "oracle-v0.json"
SETTINGS: dict[str, dict[str, Any]] = {
    "v0": {"manner": False, "wander": 0, "reactive": False},
    "v1": {"manner": True, "wander": 2, "reactive": False},
    "v2": {"manner": True, "wander": 2, "reactive": True},
}
_PERSON = "you"  # what the replays of `fogline play` call whoever was at the keyboard
_UNNAMED = "unnamed"  # and what a Recorder calls those whom it was not told of


def make_phantom(argument: str | None = None, seed: int = 0) -> Phantom:
    """Make the policy `phantom`, or `phantom:ARGUMENT`.

    | `argument` | the phantom |
    |---|---|
    | None | has no player to mime; it improvises from the shipped histories and the shipped oracle |
    | `"PATH"` | is `phantom_of` that replay, or of all replays under that folder |
    | `"PATH#WHO"` | the same, of one character (`red_0`), team (`red`) or player (`goap`, `you`) |
    | `"FILE.npz"` | has no player to mime; it improvises from those saved histories and the shipped oracle |
    | `"FILE.npz#WHO"` | the same, from one player's histories |

    On a map that the histories don't cover, it has only their [manner][fogline.baselines.phantom.manner] and the oracle
    to go by.

    Args:
        argument: The text after the colon of the policy's name.
        seed: Seeds its random choices.

    Returns:
        A new Phantom.
    """
    return phantom_v2(argument, seed)


def make_oracle(argument: str | None = None, seed: int = 0) -> Phantom:
    """Make the policy `oracle`, or `oracle:FILE`: a phantom with an oracle, but no player and no histories.

    Args:
        argument: The path of an oracle's file, or None for the shipped oracle.
        seed: Seeds its random choices.

    Returns:
        A new Phantom. Its `oracle` is a copy of its own, which you can add to.
    """
    return oracle_v1(argument, seed)


def phantom_of(replays: Replays, player: str | None = None, seed: int = 0, **settings: Any) -> Phantom:
    """Make the phantom of recorded players.

    For each game it draws one recorded team on the same map and, if it is reactive, with the same site in a raid. Each
    session follows a player of its own kit, where there is one. On a map that no replay has, it only improvises.

    It learns its oracle from the same players. Gaps in that are filled from their pairs of Actions, and then from the
    shipped oracle. In replays whose players nobody named, only the chosen characters add to its histories.

    Args:
        replays: A [`Replay`][fogline.envs.Replay], the path of one, a folder, or a list of those. A folder stands for
            all replays under it, except hidden files.
        player: Whom to imitate: a character (`"red_0"`), a team (`"red"`) or a player (`"goap"`, `"you"`). By default
            it is whoever was at the keyboard, or else everyone.
        seed: Seeds its random choices.
        **settings: Further keywords of [`Phantom`][fogline.baselines.phantom.Phantom], such as `actions` or `reactive`,
            but not `oracle`.

    Returns:
        A new Phantom.
    """
    games = list(load_replays(replays))
    if player is None and any(_PERSON in game.unit_players for game in games):
        player = _PERSON
    oracle, source = ActionOracle(), ReplaySource(games)
    OracleRecorder(oracle).learn(games, player)
    _fill_gaps(oracle)
    if settings.get("manner", True):
        _set_strangers_apart(source, player)
    return Phantom(StateMonitor(source), player, oracle=oracle, seed=seed, **settings)


def _phantom(version: str, argument: str | None = None, seed: int = 0) -> Phantom:
    path, player = argument, None
    if argument and "#" in argument and not user_path(argument).exists():
        path, _, player = argument.rpartition("#")
    if path == "":
        raise InputError("phantom: needs a replay or a folder after the colon, as in phantom:match.fogreplay#red_0")
    if path is None or path.lower().endswith(".npz"):
        histories = Histories.load(path or DATA / HISTORIES_FILE)
        phantom = Phantom(None, player, histories=histories, oracle=_shipped(), seed=seed, **SETTINGS[version])
    else:
        phantom = phantom_of(path, player, seed, **SETTINGS[version])
    return _named(phantom, f"phantom-{version}", argument)


def _oracle(version: str, argument: str | None = None, seed: int = 0) -> Phantom:
    if argument == "":
        raise InputError("oracle: needs a file after the colon, as in oracle:playtests.json")
    oracle = _shipped() if argument is None else ActionOracle.load(argument)
    return _named(Phantom(oracle=oracle, seed=seed, **SETTINGS[version]), f"oracle-{version}", argument)


# The entry points. There is no `oracle-v2`: with no player to follow, those settings play as v1's do.
phantom_v0, phantom_v1, phantom_v2 = partial(_phantom, "v0"), partial(_phantom, "v1"), partial(_phantom, "v2")
oracle_v0, oracle_v1 = partial(_oracle, "v0"), partial(_oracle, "v1")


def _set_strangers_apart(source: ReplaySource, player: str | None) -> None:
    """Characters that nobody named share one label. Those who aren't `player` must not add to that one's history."""
    chosen = chosen_players(source.players, player)
    source.players = [
        each._replace(label=each.name) if each.label == _UNNAMED and not own else each
        for each, own in zip(source.players, chosen, strict=True)
    ]


def _fill_gaps(oracle: ActionOracle) -> None:
    """A few games show few triples. Rank the others, below 1, by the player's pairs, then by the shipped oracle."""
    pairs: dict[tuple[str, str], float] = defaultdict(float)
    for (_, second, third), weight in oracle.commonest():
        pairs[second, third] += weight
    least = 1 / (sum(pairs.values()) + 2)
    shown = {key for pair in pairs for key in pair}
    for first in shown | {"idle"}:
        for (second, third), weight in pairs.items():
            oracle.record(first, second, third, weight * least)
    shipped = _shipped().commonest()
    for triple, weight in shipped:
        # Skills of other kits the player had no chance to show. Never sneaking or idling is a manner.
        if triple[2] in shown or triple[2].startswith("cast:"):
            oracle.record(*triple, least * weight / (shipped[0][1] + 1))


def _shipped() -> ActionOracle:
    return ActionOracle.load(DATA / ORACLE_FILE)


def _named(phantom: Phantom, name: str, argument: str | None = None) -> Phantom:
    phantom.name = name if argument is None else f"{name}:{argument}"
    return phantom
