"""A team's knowledge as a player with slow reactions has it: its own units as they are, and the rest as it was."""

from typing import Any

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.arena import TeamWorldState
from fogline.envs.engine.numpy.concluding import look
from fogline.envs.knowledge.records import NEVER, Knowledge
from fogline.envs.knowledge.slots import unpacked
from fogline.envs.observations.observed import Observed
from fogline.envs.support.columns import Array, Table
from fogline.envs.tables.records import AT_ENEMY

_NO_SLOT = -1
_PLAIN_ACTIONS = np.uint64((1 << CAST) - 1)
# The clock is no perception. With late doors, a unit would close again the one that it has just opened.
_NEVER_LATE = ("tick", "zone", "closed", "doors_seen")
_NOISE = ("heard", "heard_direction")


class Delay:
    """For one team of one arena. It keeps the last `ticks` of what that team knew."""

    def __init__(self, ticks: int, like: TeamWorldState) -> None:
        self.rules, self.ticks, self._packed = like.rules, ticks, like._knowledge.packed
        self._past = Knowledge(self.rules, (ticks + 1) * like.batch_size, self._packed)  # a ring of whole batches
        self._shown = Observed(self.rules, like.batch_size, self._packed)

    def fits(self, state: TeamWorldState) -> bool:
        return self.rules is state.rules and self._packed == state._knowledge.packed

    def perceived(self, state: TeamWorldState) -> tuple[TeamWorldState, Array]:
        """What the player is shown in place of `state`, and the real action for each of those shown.

        The second is (worlds, sessions, actions). The units may have changed their target slots since, so a cast's
        number can differ. The masks that are shown allow only what is really legal too.
        """
        known, shown, worlds = state._knowledge, self._shown, state.worlds
        newest = state.tick % (self.ticks + 1) * np.intp(state.batch_size) + worlds
        for knower in np.unique(self.rules.knower_of[state.units]).tolist():
            _copy(known, worlds, self._past, newest, knower)
            _copy(self._past, self._oldest(state, knower), shown, worlds, knower)
            self._bring_up_to_date(state, knower)
            look(shown, knower)

        real = _real_actions(state, shown)
        rows, shown_slots = state._sessions, shown.slots
        masks = unpacked(shown_slots.legal[rows], shown_slots.casts[rows], self.rules.num_actions)
        masks[..., :CAST] = True
        masks &= (real != _NO_SLOT) & np.take_along_axis(state.masks, real, axis=2)
        bits = np.uint64(1) << np.arange(self.rules.num_actions - CAST, dtype=np.uint64)
        shown_slots.casts[rows] = casts = (masks[..., CAST:] * bits).sum(axis=2, dtype=np.uint64)
        shown_slots.legal[rows] = casts << np.uint64(CAST) | state.legal & _PLAIN_ACTIONS
        shown_slots.door[rows], shown.masks[rows], shown.threads = known.slots.door[rows], masks, known.threads
        shown.outdate()
        # A choice that its own masks forbid is its own fault, and stays as it is.
        real = np.where(masks, real, np.arange(self.rules.num_actions))
        return TeamWorldState(shown, state.team, state._worlds, state._units), real

    def _oldest(self, state: TeamWorldState, knower: int) -> Array:
        """(worlds,): the ring's row with the earliest tick of each game that is at most `ticks` old."""
        rows, past = np.arange(self.ticks + 1)[:, None] * state.batch_size + state.worlds, self._past.situation
        age = state.tick - past.tick[rows, knower]
        same_game = past.key[rows, knower] == state.key
        same_game &= past.first_tick[rows, knower] == state._situation("first_tick")
        oldest = np.where(same_game & (age <= self.ticks), age, -1).argmax(axis=0)
        return oldest * state.batch_size + state.worlds

    def _bring_up_to_date(self, state: TeamWorldState, knower: int) -> None:
        """Make the past pass for the present, and put in the knower's own units."""
        known, shown, own, here = state._knowledge, self._shown, self.rules.own(knower), (state.worlds, knower)
        roster, age = shown.roster, state.tick - shown.situation.tick[here]
        for stamps in (roster.seen, roster.heard, shown.pickups.seen, shown.events.tick):
            _postpone(stamps, here, age, unless=NEVER)
        for stamps in (roster.ready, shown.pickups.ready):
            _postpone(stamps, here, age, unless=0)
        for name in _NEVER_LATE:
            shown.situation.columns[name][here] = known.situation.columns[name][here]
        shown.heard.symbol[state.worlds, own] = known.heard.symbol[state.worlds, own]  # A radio has its own delay.

        noises = {name: roster.columns[name][*here, own] for name in _NOISE}
        for target, source in ((roster, known.roster), (shown.statuses, known.statuses)):
            _copy_rows(source, (*here, own), target, (*here, own))
        for name, values in noises.items():
            roster.columns[name][*here, own] = values

        # One whose cell an own unit has taken has evidently left it.
        cells, seen = self.rules.cell(roster.x[here], roster.y[here]), roster.seen[here]
        left = (cells[..., None] == np.where(roster.alive[here], cells, -1)[:, None, own]).any(axis=2)
        left[:, own] = False
        roster.seen[here] = seen - (left & (seen == state.tick[:, None]))


def own_kits(state: TeamWorldState) -> Array:
    """(worlds, sessions): `state.me.kit`, for which no features need be written."""
    return state._knowledge.roster.kit[state.worlds[:, None], state.rules.knower_of[state.units], state.units]


def _postpone(stamps: Array, here: tuple[Array, int], age: Array, unless: int) -> None:
    ticks = stamps[here]
    stamps[here] = ticks + age.reshape(-1, *[1] * (ticks.ndim - 1)) * (ticks != unless)


def _copy(source: Knowledge, rows: Array, target: Knowledge, to: Array, knower: int) -> None:
    """All that a knower has perceived, from some worlds' rows to others."""
    own = source.rules.own(knower)
    for ours, theirs in zip(source.folded, target.folded, strict=True):
        _copy_rows(ours, (rows, knower), theirs, (to, knower))
    _copy_rows(source.felt, (rows, own), target.felt, (to, own))


def _copy_rows(source: Table[Array], rows: Any, target: Table[Array], to: Any) -> None:
    if len(source.records):
        target.records[to] = source.records[rows]
        return
    for name, column in source.columns.items():
        target.columns[name][to] = column[rows]


def _real_actions(state: TeamWorldState, shown: Knowledge) -> Array:
    """(worlds, sessions, actions): what does the same to the same unit by the real target slots, or _NO_SLOT."""
    rules, rows, real_slots = state.rules, state._sessions, state._knowledge.slots

    def places(side: str, first: int) -> Array:
        same = shown.slots.columns[side][rows][..., None] == real_slots.columns[side][rows][..., None, :]
        return (same * np.arange(first + 1, rules.target_slots + 1)).max(axis=3, initial=0) - 1

    enemies, allies = places("enemy", 0), np.pad(places("ally", 1), [(0, 0), (0, 0), (1, 0)])  # The caster is first.
    at_enemies = rules.skills.target[own_kits(state)] == AT_ENEMY
    targets = np.where(at_enemies[..., None], enemies[:, :, None], allies[:, :, None])
    firsts = CAST + rules.target_slots * np.arange(rules.skill_slots)[:, None]
    casts = np.where(targets == _NO_SLOT, _NO_SLOT, firsts + targets).reshape(*state.shape, -1)
    return np.concatenate([np.broadcast_to(np.arange(CAST), (*state.shape, CAST)), casts], axis=2)
