"""What training may know and a policy may not: the critic's inputs, and named columns of the world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fogline.envs import Arena, TeamWorldState
from fogline.envs.actions import INTERACT, RUN
from fogline.envs.knowledge.events import Inward
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import unknown
from fogline.training.rollouts.tallies import TALLIES, Tallies

_FIELDS = (*(name for name in Inward.dtype.names or () if name not in ("target", "cooldown")), "alive", "visible")
TRUTH = tuple(f"{group}.{field}" for group in ("me", "team", "enemies") for field in _FIELDS)


@dataclass(frozen=True)
class Sizes:
    """The sizes from which an algorithm makes its own layers.

    Each is the largest in any of the run's scenarios. A batch pads those of smaller scenarios with zeros.

    Attributes:
        team: The units in a team.
        enemies: The units in all the other teams together.
        state: The features of `arena.state()`.
    """

    team: int
    enemies: int
    state: int

    @classmethod
    def of(cls, arenas: Sequence[Arena]) -> "Sizes":
        return cls(
            team=max(int(arena.rules.teams.size.max()) for arena in arenas),
            enemies=max(arena.num_units - int(arena.rules.teams.size.min()) for arena in arenas),
            state=max(arena.state_space.shape[0] for arena in arenas),
        )

    def of_critic_input(self, kind: str | None) -> int:
        """The number of features in `batch.states` if the `critic_input` is `kind`: "state", "tallies" or None."""
        widths = {"state": self.state, "tallies": TALLIES}
        if kind is not None and kind not in widths:
            raise unknown("critic_input", kind, widths)
        return widths[kind] if kind else 0

    def of_truth(self, name: str) -> tuple[int, ...]:
        """The shape of one sample of the column `name` of `batch.truth`."""
        if name not in TRUTH:
            raise unknown("column of the truth", name, TRUTH)
        return {"me": (), "team": (self.team,), "enemies": (self.enemies,)}[name.partition(".")[0]]


def critic_input(arena: Arena, teams: Sequence[int], kind: str | None, sizes: Sizes) -> Callable[[], Array]:
    """A function that gives the present (worlds, teams, features). Make it before the arena's first reset."""

    def states() -> Array:
        padded = np.zeros((arena.num_worlds, len(teams), sizes.of_critic_input(kind)), np.float32)
        for number, team in enumerate(teams if kind else ()):
            padded[:, number, : arena.state_space.shape[0]] = arena.state(team)
        return padded

    return Tallies(arena, teams) if kind == "tallies" else states


def truth_column(arena: Arena, learners: TeamWorldState, name: str, sizes: Sizes) -> Array:
    """(worlds, learners, ...) float32: a column such as "enemies.x", for the learners of one team."""
    group, _, field = name.partition(".")
    values = np.broadcast_to(_of_every_unit(arena, learners, field), (*learners.shape, arena.num_units))
    if group == "me":
        return values[:, np.arange(len(learners.units)), learners.units].astype(np.float32)
    chosen = np.flatnonzero((arena.rules.team_of == learners.team) == (group == "team"))
    padded = np.zeros((*learners.shape, *sizes.of_truth(name)), np.float32)
    padded[..., : len(chosen)] = values[..., chosen]
    return padded


def _of_every_unit(arena: Arena, learners: TeamWorldState, field: str) -> Array:
    """(worlds, learners or 1, units), in the team's frame."""
    rules, units = arena.rules, arena.world.units
    if field == "visible":
        seen = [knower.roster.seen == knower.tick[:, None] for knower in learners.apart()]
        return np.stack(seen, axis=1) & (units.health > 0)[:, None]
    if field == "action":  # Each unit has chosen it in its own team's frame.
        direction = (units.action - RUN) & 7
        turned = (direction + rules.teams.turn[learners.team] - rules.teams.turn[rules.team_of]) & 7
        has_direction = (units.action >= RUN) & (units.action < INTERACT)
        return (units.action + has_direction * (turned - direction))[:, None]
    x, y = rules.to_frame(learners.team, units.x, units.y)
    derived = {
        "x": x,
        "y": y,
        "facing": (units.facing + rules.teams.turn[learners.team]) & 7,
        "alive": units.health > 0,
    }
    return (derived[field] if field in derived else getattr(units, field))[:, None]
