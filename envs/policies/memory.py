"""What a batched policy remembers from tick to tick."""

import copy
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.cohorts import game_ids
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError


class Memory:
    """Arrays that a policy, observation or reward keeps from tick to tick, for each world and session.

    A memory keeps teams apart, follows the worlds through any `state.select`, and returns a world's rows to their
    starting values when a new game begins there. At each tick, `load` the fields, change or replace them, and `store`
    them:

    ```python
    class Patient:
        def __init__(self):
            self.memory = envs.Memory(waited=0)

        def act(self, state):
            kept = self.memory.load(state)
            kept.waited = np.where(state.me.hurt > 0, 0, kept.waited + 1)  # (worlds, sessions)
            self.memory.store(state, kept)
            return np.where(kept.waited > 10, envs.actions.RUN, envs.actions.IDLE)
    ```

    Args:
        per_world: Fields with no sessions axis, by name and starting value. Under private sight each session has its
            own copy of these too, so they need a state of one session.
        **per_session: Fields by name and starting value, such as `goal=np.int16(-1)`. A field has that value's dtype,
            and the shape (worlds, sessions) followed by that value's shape. None may be called `fresh`.
    """

    _not_in_fingerprint: tuple[str, ...] = ("_teams",)

    def __init__(self, per_world: dict[str, Any] | None = None, **per_session: Any) -> None:
        self._blank = {name: np.asarray(value) for name, value in {**(per_world or {}), **per_session}.items()}
        if "fresh" in self._blank:
            raise InputError("a Memory field cannot be called 'fresh': load() adds that one")
        self._per_world = set(per_world or ())
        self._teams: dict[tuple[int, ...], dict[str, Array]] = {}

    def load(self, state: TeamWorldState) -> SimpleNamespace:
        """Read the fields for the worlds and sessions that `state` shows.

        Returns:
            An object with a copy of each field as an attribute. It also has `fresh`, a bool array (worlds,) that is
            true where the fields have just been returned to their starting values.
        """
        kept, rows = self._kept(state), self._rows(state)
        fresh = state.restarted[:, None] | (kept["_key"][rows] != game_ids(state)[:, None])
        fresh |= kept["_tick"][rows] > state.tick[:, None]
        blanked = fresh.any(axis=1)
        which = np.flatnonzero(blanked)
        fields = {}
        for name, blank in self._blank.items():
            whole = name in self._per_world
            fields[name] = np.array(kept[name][self._world_rows(state) if whole else rows])
            if len(which):
                fields[name][which if whole else fresh] = blank
        return SimpleNamespace(**fields, fresh=blanked)

    def store(self, state: TeamWorldState, fields: SimpleNamespace) -> None:
        """Keep the `fields` that `load` returned for this `state`, as you have changed them."""
        kept, rows = self._kept(state), self._rows(state)
        kept["_key"][rows], kept["_tick"][rows] = game_ids(state)[:, None], state.tick[:, None]
        for name in self._blank:
            kept[name][self._world_rows(state) if name in self._per_world else rows] = getattr(fields, name)

    def snapshot(self) -> Any:
        """Return a copy of all that it holds, for `restore`."""
        return copy.deepcopy(self._teams)

    def restore(self, saved: Any) -> None:
        """Go back to what `snapshot` returned as `saved`."""
        self._teams = copy.deepcopy(saved)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(state))  # Unpickled arrays may be read-only.

    def _kept(self, state: TeamWorldState) -> dict[str, Array]:
        shape = (state.batch_size, int(state.rules.teams.size[state.team]))
        private = state.private
        key = (state.team, *shape, private)
        if key not in self._teams:
            self._teams[key] = {
                name: _filled((*shape[: 1 if name in self._per_world and not private else 2], *blank.shape), blank)
                for name, blank in {**self._blank, "_key": np.array(-1), "_tick": np.array(0, np.int16)}.items()
            }
        return self._teams[key]

    @staticmethod
    def _world_rows(state: TeamWorldState) -> Any:
        if not state.private:
            return state._worlds
        return state._worlds, state._knower("per_world memory") - state.rules.knower(state.team)

    @staticmethod
    def _rows(state: TeamWorldState) -> tuple[Any, Any]:
        if isinstance(state._units, slice):
            return state._worlds, slice(int(state.slots[0]), int(state.slots[-1]) + 1)
        return (state._worlds if isinstance(state._worlds, slice) else state.worlds[:, None]), state.slots


def _filled(shape: tuple[int, ...], blank: Array) -> Array:
    """With two axes, the worlds lie adjacent, as scripted policies want them."""
    return np.full(shape, blank, order="F" if len(shape) == 2 else "C")
