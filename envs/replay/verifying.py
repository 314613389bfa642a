"""Plays a recorded game again, to see that it gives the same events."""

from collections.abc import Iterable

import numpy as np

from fogline.envs.arena import Arena
from fogline.envs.knowledge.events import EventKind, Events
from fogline.envs.replay.event_format import EventNames, from_arrays, to_arrays
from fogline.envs.replay.script import Script
from fogline.envs.support.errors import InputError


def verify(arena: Arena, script: Script, steps: Iterable[Events], names: EventNames) -> None:
    """Raise at the first step whose events, doors or pickups differ. Only the kinds and fields in `names` count."""
    heard: list[Events] = []
    arena.broker.subscribe(lambda events: heard.append(from_arrays(to_arrays(events, names), names)))
    step = arena.reset(seed=[script.seed])
    for tick, stored in enumerate(steps):
        if tick:
            # A masked action was stored as idle and flagged. Any masked one has the same effect.
            actions, messages = script.cue(arena, tick - 1)
            illegal, masked = stored.field(EventKind.STATUS, "illegal"), step.masks[0].argmin(axis=-1)
            step = arena.step(np.where(illegal, masked, actions), messages)
        if difference := _difference(stored, heard.pop() if heard else stored[:0]):
            raise InputError(f"the replay does not verify at tick {tick}: {difference}")
        if arena.world.match.closed[0] != script.truth.match.closed[tick]:
            raise InputError(f"the replay does not verify at tick {tick}: the doors differ")
        waits = script.truth.pickups.wait[tick]
        if not np.array_equal(arena.world.pickups.wait[0, : len(waits)], waits):
            raise InputError(f"the replay does not verify at tick {tick}: the pickups differ")


def _difference(stored: Events, played: Events) -> str:
    if all(map(np.array_equal, vars(stored).values(), vars(played).values())):
        return ""
    for ours, theirs in zip(stored, played, strict=False):
        if ours != theirs:
            return f"it holds {ours}, but playing it again gives {theirs}"
    return f"it holds {len(stored)} events, but playing it again gives {len(played)}"
