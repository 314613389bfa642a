"""A window on what a team knows: some of its worlds and sessions."""

from typing import Any, Self

import numpy as np

from fogline.envs.knowledge.records import Knowledge
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import Rules

Selection = slice | Array
_PUBLIC = {
    "tick",
    "first_tick",
    "map",
    "board",
    "key",
    "zone",
    "site",
    "ended",
    "rank",
    "margin",
    "scores",
    "absent",
    "owner",
    "enemy_deaths",
}
_REWARD = {"reward", "objective_gain"}


class Window:
    """The part of a `TeamWorldState` that says which worlds and sessions it shows."""

    team: int
    private: bool  # whether each of the team's sessions has knowledge of its own
    full_vision: bool
    rules: Rules
    batch_size: int  # of the whole arena
    worlds: Array  # the arena's numbers of those shown
    units: Array  # likewise, for each session
    slots: Array  # and its place in the team
    shape: tuple[int, int]  # of the actions
    _knowledge: Knowledge
    _worlds: Selection
    _units: Selection

    def __init__(self, knowledge: Knowledge, team: int, worlds: Selection | None = None, units: Any = None) -> None:
        """Show what `team` knows of some `worlds` and `units`, out of an arena's whole `knowledge`."""
        rules = knowledge.rules
        worlds, units = slice(None) if worlds is None else worlds, rules.units_of[team] if units is None else units
        shown, sessions = np.arange(len(knowledge.masks))[worlds], np.arange(rules.num_units)[units]
        vars(self).update(_knowledge=knowledge, _worlds=worlds, _units=units, team=team, rules=rules)
        vars(self).update(private=bool(rules.teams.private[team]), full_vision=bool(rules.teams.full_vision[team]))
        vars(self).update(batch_size=len(knowledge.masks), worlds=read_only(shown), units=read_only(sessions))
        vars(self).update(slots=read_only(sessions - rules.units_of[team].start), shape=(len(shown), len(sessions)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or hasattr(type(self), name):
            raise AttributeError(f"a TeamWorldState's {name} cannot be changed")
        vars(self)[name] = value

    def select(self, worlds: Any = None, sessions: Any = None) -> Self:
        """Narrow the state to some of its worlds and sessions.

        Args:
            worlds: An index, several indices, a slice or a bool mask, among the worlds that this state shows. The
                default is all.
            sessions: Likewise, among its sessions.

        Returns:
            A state that shows only those, and follows the game as this one does. It keeps both axes.
        """
        rows = self._worlds if worlds is None else _narrow("worlds", self.worlds, worlds)
        units = self._units if sessions is None else _narrow("sessions", self.units, sessions)
        return type(self)(self._knowledge, self.team, rows, units)

    def apart(self) -> list[Self]:
        """Return a state for each session under private sight, and otherwise a list of just this state."""
        if not self.private or len(self.units) == 1:
            return [self]
        return [self.select(sessions=session) for session in range(len(self.units))]

    def same_arena(self, other: "Window") -> bool:
        """Return whether this state and the `other` belong to the same arena."""
        return self._knowledge is other._knowledge

    @property
    def _sessions(self) -> tuple[Selection, Selection]:
        """The index of those shown, into an array (worlds, units) of the whole arena."""
        if isinstance(self._worlds, slice) or isinstance(self._units, slice):
            return self._worlds, self._units
        return self._worlds[:, None], self._units

    def _of_sessions(self, array: Array) -> Array:
        return array[self._sessions]

    def _knower(self, field: str) -> int:
        """Whose knowledge holds `field`, which has no sessions axis."""
        rules = self.rules
        if not self.private:
            return rules.knower(self.team)
        if field in _REWARD:
            if len(self.units) < rules.teams.size[self.team]:
                raise InputError("under private sight the team's reward tells of allies, so only the whole team has it")
            return rules.knower(self.team)
        if len(self.units) != 1 and field not in _PUBLIC:
            raise InputError(
                f"under private sight each session has its own {field}: read it from each of state.apart()"
            )
        return int(rules.knower_of[self.units[0]]) if len(self.units) else rules.knower(self.team)

    def _situation(self, name: str) -> Array:
        return read_only(self._knowledge.situation.columns[name])[self._worlds, self._knower(name)]

    def _felt(self, name: str) -> Array:
        return self._of_sessions(read_only(self._knowledge.felt.columns[name]))


def _narrow(what: str, shown: Array, choice: Any) -> Selection:
    """The chosen numbers, as a slice if they are consecutive, since that gives views."""
    try:
        if not isinstance(choice, slice):
            choice = np.atleast_1d(choice) if np.size(choice) else slice(0)
        chosen = shown[choice]
    except IndexError as error:
        raise InputError(f"cannot select these {what} of the {len(shown)} shown: {error}") from None
    if chosen.ndim != 1:
        raise InputError(f"{what} must be one-dimensional, not of shape {chosen.shape}")
    if len(chosen) and (np.diff(chosen) == 1).all():
        return slice(int(chosen[0]), int(chosen[-1]) + 1)
    return chosen
