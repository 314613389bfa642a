"""The events that come from the radio and from mods."""

from typing import Any

from fogline.envs.engine.numba.log import Log, tell
from fogline.envs.jit.compiler import at, inline, shared, signed
from fogline.envs.jit.grid import in_frame
from fogline.envs.knowledge import events
from fogline.envs.knowledge.events import LISTENER_BITS
from fogline.envs.support.limits import MAX_EVENT_FIELDS, MAX_UNITS
from fogline.envs.tables.records import Packed


@shared
def tell_bulletins(rules: Packed, truth: Any, w: int, k: int, log: Log, n: int) -> int:
    """`truth` is a World of records."""
    if rules.teams[at(rules.knowers[at(k)].team)].symbols:
        n = _radio(rules, truth, w, k, log, n)
    n = _goals(rules, truth, w, k, log, n)
    for place in range(truth.outboxes[w, at(k)].count if truth.outboxes.shape[1] else 0):
        published, payload = truth.published[w, at(k), at(place)], tell(log, n, k, events.MOD, place)
        payload[0] = published.event
        for field in range(MAX_EVENT_FIELDS):
            payload[1 + field] = published.values[field]
        n += 1
    return n


@inline
def _radio(rules: Packed, truth: Any, w: int, k: int, log: Log, n: int) -> int:
    who = rules.knowers[at(k)]
    team, heard = rules.teams[at(who.team)], truth.messages[w, 0]
    for u in range(who.first, who.first + who.size):
        tell(log, n, k, events.SPEECH, u - team.first)[0] = truth.speech[w, at(u)].symbol
        n += truth.speech[w, at(u)].symbol > 0
    for speaker in range(team.size):
        payload = tell(log, n, k, events.MESSAGE, speaker)
        for field in range(1 + MAX_UNITS // LISTENER_BITS):
            payload[field] = 0
        for u in range(who.first, who.first + who.size):
            symbol, slot = heard[at(u), at(speaker)].symbol, at(u - team.first)
            payload[0] |= symbol  # All who hear one hear the same.
            payload[1 + signed(slot) // LISTENER_BITS] |= int(symbol > 0) << signed(slot) % LISTENER_BITS
        n += payload[0] > 0
    return n


@inline
def _goals(rules: Packed, truth: Any, w: int, k: int, log: Log, first: int) -> int:
    t, side, n = at(rules.knowers[at(k)].team), rules.game[0].side, first
    team = rules.teams[t]
    for number in range(truth.goals.shape[2]):
        goal = truth.goals[w, t, number]
        if goal.cell >= 0:
            x, y, payload = goal.cell % side, goal.cell // side, tell(log, n, k, events.GOAL, n - first)
            payload[0], (payload[1], payload[2]) = number, in_frame(team, x, y)
            payload[3], payload[4], payload[5], payload[6] = goal.radius, goal.kind, goal.owner, goal.progress
            n += 1
    return n
