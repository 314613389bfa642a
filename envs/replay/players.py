"""Which of a recorded game's players can be made again from their names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fogline.envs.arena import Arena
from fogline.envs.policies.registry import CHECKPOINT, WITH_LEVELS, installed
from fogline.envs.policies.seating import Seat, Seating
from fogline.envs.policies.seeds import seed_for
from fogline.envs.replay.script import Script
from fogline.envs.support.errors import InputError


@dataclass(frozen=True)
class Player:
    name: str
    team: int
    sessions: tuple[int, ...]
    seed: int | None  # None if it may have been an object that only has this name

    def take_seat(self, seating: Seating) -> Seat:
        return seating.seat(self.name, self.team, list(self.sessions), seed=seed_for(self.name, self.seed or 0))


def recorded_players(script: Script, teams: Sequence[int], backend: str | None) -> list[Player]:
    """Those of these teams that are installed versions, so that a replay never has code or files loaded.

    A retuned bot keeps its name. So unless it was made from that name, it must prove itself by its recorded actions.
    """
    players, first = [], 0
    for team, setup in enumerate(script.scenario.teams):
        names = script.unit_players[first : first + setup.size]
        for name in filter(_is_installed, dict.fromkeys(names) if team in teams else ()):
            sessions = tuple(session for session, each in enumerate(names) if each == name)
            players.append(Player(name, team, sessions, script.policy_seeds.get(first + sessions[0])))
        first += setup.size
    doubtful = [player for player in players if player.seed is None]
    strangers = _playing_otherwise(script, doubtful, backend) if doubtful else set()
    return [player for player in players if player not in strangers]


def _is_installed(name: str) -> bool:
    head, colon, _ = name.partition(":")
    return head in installed() and head != CHECKPOINT and (not colon or head.startswith(WITH_LEVELS))


def _playing_otherwise(script: Script, players: list[Player], backend: str | None) -> set[Player]:
    """Those that do or say something else than was recorded, at any tick to which the game can be played again."""
    arena = Arena(script.scenario, backend=backend, threads=1, autoreset=False)
    seating, strangers = Seating(arena), set()
    seats = {player: player.take_seat(seating) for player in players}
    step, edited = arena.reset(seed=[script.seed]), {edit.tick for edit in script.edits}
    for tick in range(len(script.actions)):
        try:
            script.check(arena, tick)
        except InputError:
            break
        symbols, chosen = np.divmod(seating.act()[0], arena.rules.num_actions)
        executed = np.where(step.masks[0, np.arange(len(chosen)), chosen], chosen, 0)
        if tick not in edited:  # In a live match, nobody acts in such a tick.
            differs = (executed != script.actions[tick]) | (symbols * step.alive[0] != script.messages[tick])
            strangers |= {player for player, seat in seats.items() if differs[seat.state.units].any()}
        step = arena.step(*script.cue(arena, tick))
    return strangers
