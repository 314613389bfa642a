"""A back end with a scenario's mods and its radio around its phases."""

from collections.abc import Sequence

import numpy as np

from fogline.envs.engine.batch import BackEnd, Batch, restarted
from fogline.envs.engine.modding.committing import commit
from fogline.envs.engine.modding.mod_world import ModWorld
from fogline.envs.engine.modding.radio import transmit
from fogline.envs.knowledge.events import Events
from fogline.envs.scenario.mods import Mod, overrides
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, described
from fogline.envs.world.checks import ImpossibleWorld


class ModdedEngine:
    """If a mod fails, the tick is played without its changes, and the error waits in `batch.failure`."""

    def __init__(self, back_end: BackEnd, batch: Batch, mods: Sequence[Mod]) -> None:
        self.back_end, self.batch, self.rules, self.mods = back_end, batch, batch.rules, mods
        self.everywhere = read_only(np.arange(len(batch.alive)))
        self.starters = [number for number, mod in enumerate(mods) if overrides(mod, "start")]
        # With nothing to add to a new game, the back end can restart one while it is still in the cache.
        self.adds_to_start = bool(self.starters) or any(
            column.size for table in batch.world.additions for column in table.columns.values()
        )

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        batch, world, back_end = self.batch, self.batch.world, self.back_end
        stopped = world.match.terminated | world.match.truncated
        running = ~stopped if stopped.any() else None
        if self.rules.has_radio:
            transmit(self.rules, world, batch.messages, slice(None) if running is None else running)
        if self.rules.event_fields:
            world.outboxes.count[:] = 0
        restarts = autoreset and not self.adds_to_start
        if self.mods:
            back_end.play(actions)
            for number in range(len(self.mods)):
                self._run(number, self.everywhere, running, starting=False)
            events = back_end.conclude(max_cycles, restarts, record)
        else:
            events = back_end.step(actions, max_cycles, restarts, record)
        if not self.adds_to_start:
            return events
        ended = np.flatnonzero((batch.terminated | batch.truncated) & ~stopped)
        if len(ended):
            for final, table in zip(batch.final_world.additions, world.additions, strict=True):
                for name, column in table.columns.items():
                    if column.size:
                        final.columns[name][ended] = column[ended]
        return restarted(self, batch, ended, events, record) if autoreset else events

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        if set_up and self.starters:
            self.back_end.deal(worlds)
        self.batch.world.blank_additions(self.rules, worlds)
        for number in self.starters if len(worlds) else ():
            self._run(number, read_only(worlds), None, starting=True)
        return self.back_end.begin(worlds, set_up and not self.starters, record)

    def settle(self) -> bool:
        self.back_end.settle()
        return False

    def _run(self, number: int, worlds: Array, running: Array | None, starting: bool) -> None:
        mod, name = self.mods[number], self.rules.scenario.mods[number].name
        draft = ModWorld(self.rules, self.batch.world, number, worlds, worlds if starting else slice(None))
        try:
            (mod.start if starting else mod.tick)(draft)
            commit(draft, running, starting)
        except Exception as error:
            if isinstance(error, ImpossibleWorld):
                cause = f"made world {error.world} impossible: {error}"
            else:
                cause = f"says: {error}" if isinstance(error, InputError) else f"raised {described(error)}"
            failure = InputError(f"mod {name!r} {cause}")
            failure.__cause__ = error
            self.batch.failure = self.batch.failure or failure
