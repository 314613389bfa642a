"""The watchers with which `balance` notes and arranges the games of a match."""

import numpy as np

from fogline.envs import Arena, Step
from fogline.envs.tables.rules import Rules

NOBODY = -1  # the kit of a unit that is left out of a game


class _Referee:
    def note(self, step: Step, running: np.ndarray) -> None:
        pass

    def end(self, ticks: np.ndarray) -> None:
        pass


class Deal(_Referee):
    """Notes the `kits` (games, units) that were dealt."""

    def __init__(self, games: int, rules: Rules) -> None:
        self.kits = np.full((games, rules.num_units), NOBODY, np.int16)

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        self.kits[games] = np.where(step.alive, arena.world.units.kit, NOBODY)[: len(games)]


class Pairing(_Referee):
    """Hands out `kits` (games, units), in place of those that were dealt."""

    def __init__(self, kits: np.ndarray) -> None:
        self._kits = kits

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        kit, full = self._kits[np.resize(games, arena.num_worlds)], arena.rules.kits
        with arena.edit(restart=True) as world:
            units = world.units
            units.kit, units.mana, units.potions = kit, full.mana[kit], full.potions[kit]
            units.health = full.health[kit] * (units.health > 0)


class Ban(_Referee):
    """Keeps a skill cooling down, in each game for one of the `teams` (games,)."""

    def __init__(self, rules: Rules, skill: str, teams: np.ndarray) -> None:
        self._slots = np.zeros(rules.skills.cooldown.shape, bool)  # (kits, skill slots)
        for row, names in zip(self._slots, rules.skill_names, strict=True):
            row[: len(names)] = [name == skill for name in names]
        self._in_team = rules.team_of == teams[:, None]

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        in_team = self._in_team[np.resize(games, arena.num_worlds)]
        self._arena, self._barred = arena, self._slots[arena.world.units.kit] & in_team[..., None]
        self.note(step, ~step.terminated)

    def note(self, step: Step, running: np.ndarray) -> None:
        if (self._barred & (self._arena.world.units.cooldown < 2))[running].any():
            with self._arena.edit() as world:
                world.units.cooldown[self._barred] = self._arena.rules.skills.cooldown.max()
