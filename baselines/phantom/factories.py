"""The policies `phantom` and `oracle`, and what may follow their colon."""

from collections import defaultdict
from pathlib import Path

from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.policy import Phantom
from fogline.baselines.phantom.recorder import OracleRecorder
from fogline.baselines.phantom.sources import Replays, ReplaySource, load_replays
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import user_path

DATA = Path(__file__).parent / "data"
# Part of what `phantom-v0` and `oracle-v0` are, so they never change: other data needs other names.
HISTORIES_FILE, ORACLE_FILE = "histories-v0.npz", "oracle-v0.json"
_PERSON = "you"  # what the replays of `fogline play` call whoever was at the keyboard


def make_phantom(argument: str | None = None, seed: int = 0) -> Phantom:
    """`phantom`, on the shipped data, or `phantom:PATH[#PLAYER]` for a replay, a folder of them or saved histories."""
    if argument is None:
        return _named(Phantom(histories=Histories.load(DATA / HISTORIES_FILE), oracle=_shipped(), seed=seed), "phantom")
    path, player = argument, None
    if "#" in argument and not user_path(argument).exists():
        path, _, player = argument.rpartition("#")
    if not path:
        raise InputError("phantom: needs a replay or a folder after the colon, as in phantom:match.fogreplay#red_0")
    if path.lower().endswith(".npz"):
        phantom = Phantom(None, player, histories=Histories.load(path), oracle=_shipped(), seed=seed)
    else:
        phantom = phantom_of(path, player, seed)
    return _named(phantom, "phantom", argument)


def make_oracle(argument: str | None = None, seed: int = 0) -> Phantom:
    """`oracle`: a phantom with the shipped oracle and no history. `oracle:FILE` has that file's instead."""
    if argument == "":
        raise InputError("oracle: needs a file after the colon, as in oracle:playtests.json")
    oracle = _shipped() if argument is None else ActionOracle.load(argument)
    return _named(Phantom(oracle=oracle, seed=seed), "oracle", argument)


def phantom_of(replays: Replays, player: str | None = None, seed: int = 0) -> Phantom:
    """The ghost of recorded players: of `player`, else of whoever was at the keyboard, else of them all.

    Its oracle is learnt from those players. The shipped one decides only where they never showed a preference.
    """
    games = list(load_replays(replays))
    if player is None and any(_PERSON in game.unit_players for game in games):
        player = _PERSON
    oracle = ActionOracle()
    OracleRecorder(oracle).learn(games, player)
    _fill_gaps(oracle)
    return Phantom(StateMonitor(ReplaySource(games)), player, oracle=oracle, seed=seed)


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
    phantom.name = f"{name}-v0" if argument is None else f"{name}-v0:{argument}"
    return phantom
