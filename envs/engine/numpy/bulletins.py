"""The events that come from the radio and from mods."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.knowledge.events import EventBatch, EventKind
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import MAX_UNITS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


def bulletins(rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
    team = int(rules.knowers.team[knower])
    if rules.teams.symbols[team]:
        yield from _radio(rules, world, worlds, knower)
    if rules.goal_names:
        yield _goals(rules, world, worlds, knower, team)
    if rules.event_fields:
        row, place = np.nonzero(np.arange(world.published.event.shape[2]) < world.outboxes.count[:, knower, None])
        at = (row, knower, place)
        yield EventBatch(
            EventKind.MOD, knower, worlds[row], place, (world.published.event[at], *world.published.values[at].T)
        )


def _radio(rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
    own = rules.own(knower)
    slots, said, heard = rules.slot_of[own], world.speech.symbol[:, own], world.messages.symbol[:, 0, own]
    row, unit = np.nonzero(said)
    yield EventBatch(EventKind.SPEECH, knower, worlds[row], slots[unit], (said[row, unit],))
    symbols = heard.max(axis=1)  # (worlds, speakers): all who hear one hear the same
    row, speaker = np.nonzero(symbols)
    listeners = np.zeros((len(row), MAX_UNITS), bool)
    listeners[:, slots] = heard[row, :, speaker] > 0
    parts = np.packbits(listeners, axis=1, bitorder="little").view("<i2")
    yield EventBatch(EventKind.MESSAGE, knower, worlds[row], speaker, (symbols[row, speaker], *parts.T))


def _goals(rules: Rules, world: World, worlds: Array, knower: int, team: int) -> EventBatch:
    goals, present = world.goals, world.goals.cell[:, team] >= 0
    row, number = np.nonzero(present)
    at = (row, team, number)
    y, x = np.divmod(goals.cell[at], rules.side)
    payload = (
        number,
        *rules.to_frame(team, x, y),
        goals.radius[at],
        goals.kind[at],
        goals.owner[at],
        goals.progress[at],
    )
    return EventBatch(EventKind.GOAL, knower, worlds[row], present.cumsum(axis=1)[row, number] - 1, payload)
