"""How like its own player a phantom is, by the mix of Actions that each executes and by where each goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline.baselines.phantom.factories import SETTINGS, phantom_of
from fogline.baselines.phantom.monitor import NO_CHOICE
from fogline.baselines.phantom.policy import Phantom
from fogline.baselines.phantom.sources import MatchSource, ReplaySource
from fogline.baselines.phantom.state import location_parts
from fogline.envs.arena import Arena
from fogline.envs.policies.seating import Seating
from fogline.envs.replay import Recorder, Replay
from fogline.envs.support.columns import Array


def record_games(scenario: str, player: str, opponent: str, games: int, seed: int) -> list[Replay]:
    """Replays in which `player` is the first team."""
    arena = Arena(scenario, games, autoreset=False, threads=1)
    names = [opponent if team.id else player for team in arena.teams]
    recorders = [Recorder(arena, world, names) for world in range(games)]
    seating, step = _seated(arena, player, opponent), arena.reset(seed=seed)
    while not step.terminated.all():
        step = arena.step(seating.act(worlds=~step.terminated))
    return [recorder.replay() for recorder in recorders]


def ghost_of(replays: Sequence[Replay], version: str) -> Phantom:
    """The first team's ghost, as `phantom-VERSION` would play it."""
    return phantom_of(replays, replays[0].scenario.teams[0].name, **SETTINGS[version])


def on_trail(replay: Replay, policy: Any, opponent: Any, seeds: Sequence[int]) -> Array:
    """How closely `policy` retraces the replay's first team, in a game for each seed.

    Returns (2, 2): its units' ticks within a cell of where a recorded unit then stood, and all their ticks alive while
    one was. The first row stops when an enemy first comes into sight, and the second covers the whole game.
    """
    arena = Arena(replay.scenario, len(seeds), autoreset=False, threads=1)
    seating, step, team = _seated(arena, policy, opponent), arena.reset(seed=seeds), arena.teams[0]
    counts, calm = np.zeros((2, 2), int), np.ones(len(seeds), bool)
    for moment in ReplaySource(replay).drain():
        recorded = moment.location[moment.present & (moment.player < len(team.sessions))]
        if step.terminated.all() or not len(recorded):
            break
        (x, y, _), state = location_parts(recorded), team.world_state
        gaps = np.maximum(abs(state.me.x[..., None] - x), abs(state.me.y[..., None] - y))
        alive = (state.me.alive > 0) & ~step.terminated[:, None]
        calm &= ~state.enemies.visible.any(axis=(1, 2))
        for row, counted in enumerate([alive & calm[:, None], alive]):
            counts[row] += (counted & (gaps.min(axis=-1) <= 1)).sum(), counted.sum()
        step = arena.step(seating.act(worlds=~step.terminated))
    return counts


def mix(arena: Arena, policy: Any, opponent: Any, seed: int) -> Array:
    """Each Action's share of the States that `policy` begins, as the first team, over one game in each world."""
    source, seating = MatchSource(arena, 0), _seated(arena, policy, opponent)
    step = arena.reset(seed=seed)
    source.drain()
    counts, last = np.zeros(len(source.keys)), np.full(len(source.players), NO_CHOICE)
    while not step.terminated.all():
        could_choose = step.masks[:, arena.teams[0].units, 1:].any(axis=-1).ravel()
        step = arena.step(seating.act(worlds=~step.terminated))
        for player, _, _, action, present, *_ in source.drain():
            begins = (action != NO_CHOICE) & (action != last[player]) & could_choose[player]
            counts += np.bincount(action[begins], minlength=len(counts))
            last[player[begins]] = action[begins]
            last[player[~present]] = NO_CHOICE
    source.close()
    return counts / counts.sum()


@dataclass(frozen=True)
class Likeness:
    """Distances to each player's mix, on the last axis. They are total variation: 0 is the same, 1 shares nothing."""

    fresh: Array  # (samples, players, players): from further games of each player
    ghosts: Array  # (versions, players, players): from the games of each player's phantom

    @property
    def apart(self) -> Array:
        """(players, players) bool: every fresh sample of either one is nearer to that one than to the other."""
        recognised = np.asarray(_nearer_own(self.fresh).all(axis=0))
        return recognised & recognised.T

    @property
    def recognised(self) -> Array:
        """(versions, players) bool: the phantom is nearer to its player than to any who can be told from that one."""
        return np.asarray((_nearer_own(self.ghosts) | ~self.apart).all(axis=-1))


def likeness(
    scenario: str,
    players: Sequence[str],
    opponent: str,
    *,
    versions: Sequence[str],
    games: int,
    replays: int,
    samples: int,
    seed: int,
) -> Likeness:
    """Each mix is of `games` games of its own, and each phantom is made of `replays` others."""

    def played(policy: Any, number: int) -> Array:
        return mix(Arena(scenario, games, autoreset=False, threads=1), policy, opponent, seed + number)

    def ghosts_of(player: str) -> list[Array]:
        recorded = record_games(scenario, player, opponent, replays, seed + 2)
        return [played(ghost_of(recorded, version), 3) for version in versions]

    known = np.array([played(player, 1) for player in players])
    fresh = np.array([[played(player, 4 + sample) for player in players] for sample in range(samples)])
    ghosts = np.array([ghosts_of(player) for player in players]).swapaxes(0, 1)
    return Likeness(*(np.abs(mixes[:, :, None] - known).sum(axis=-1) / 2 for mixes in (fresh, ghosts)))


def _seated(arena: Arena, policy: Any, opponent: Any) -> Seating:
    seating = Seating(arena)
    for team in arena.teams:
        seating.seat(opponent if team.id else policy, team.id)
    return seating


def _nearer_own(distances: Array) -> Array:
    return np.diagonal(distances, axis1=1, axis2=2)[..., None] < distances
