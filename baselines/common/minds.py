"""What compiled thinking remembers: records that it changes in place, and blanks itself when a game is over."""

import copy
from typing import Any

import numpy as np

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.bot import Bot
from fogline.baselines.common.compiled import expect, inline, signed
from fogline.envs.arena import Arena
from fogline.envs.knowledge.window import Window
from fogline.envs.support.columns import Array, Column, T, Table


class Stamped(Table[T]):
    """A record that knows which game and tick it was last used in."""

    game = Column(np.int64)  # never 0, so a record of zeros is of no game
    tick = Column()


@inline
def outdated(record: Stamped, agent: Agent) -> bool:
    """Whether the record is of another game or a later tick, or the game has just begun. Stamps it as current."""
    now = agent.now
    game = (now.first_tick + 2) << 32 | signed(now.key)
    stale = now.tick == now.first_tick or record.game != game or record.tick > now.tick
    record.game, record.tick = game, now.tick
    return stale


class CompiledBot(Bot):
    """Its `minds` are arrays of records, for each team and batch size that it has played."""

    def __init__(self) -> None:
        self.minds: dict[tuple[Any, ...], Array] = {}
        shipped = next(each for each in type(self).__mro__ if each.__module__.startswith("fogline.baselines."))
        expect(f"{shipped.__module__}:{shipped.__qualname__}._compile")

    @classmethod
    def _compile(cls) -> None:
        """One thought compiles all that it needs, in any scenario."""
        arena = Arena("duel", backend="numpy")
        arena.reset(seed=0)
        cls().act(arena.teams[0].world_state)

    def snapshot(self) -> Any:
        """Return a copy of all that the policy remembers. Take it together with the arena's snapshot."""
        return super().snapshot(), copy.deepcopy(self.minds)

    def restore(self, saved: Any) -> None:
        """Go back to an earlier memory, as when the arena is restored.

        Args:
            saved: What `snapshot` returned.
        """
        super().restore(saved[0])
        self.minds = copy.deepcopy(saved[1])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, minds=copy.deepcopy(state["minds"]))  # Unpickled arrays may be read-only.

    def _mind(self, state: Window, name: Any, dtype: Any, *shape: int, shared: bool = False) -> Array:
        """(worlds of the arena, sessions, *shape). If `shared`, sessions that know the same have one row."""
        private, size = state.private, int(state.rules.teams.size[state.team])
        key = (name, state.team, private, state.batch_size, 1 if shared and not private else size, *shape)
        found = self.minds.get(key)
        if found is None or (found.shape, found.dtype) != (key[3:], dtype) or not found.flags.carray:
            found = self.minds[key] = np.zeros(key[3:], dtype)
        return found
