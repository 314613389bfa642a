"""A replay's events, folded again into what its teams and sessions knew."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.knowledge.events import FIELDS, EventBatch, EventKind, Events
from fogline.envs.knowledge.folding import fold
from fogline.envs.render.backdrop import Cell
from fogline.envs.render.scene import Scene, pooled, with_fallen
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.views import View
from fogline.envs.tables.rules import Rules


def by_tick(events: Events) -> Iterator[Events]:
    starts = np.flatnonzero(np.diff(events.tick)) + 1
    return (events[start:end] for start, end in pairwise([0, *starts, len(events)]))


def world_states(rules: Rules, events: Events, team: int, session: int | None) -> Iterator[TeamWorldState]:
    """A copy of the state after each tick."""
    state = TeamWorldState.blank(rules.scenario, team, session=session)
    for told in by_tick(_told(rules, events, team, session)):
        state.fold(told)
        yield copy.deepcopy(state, {id(state.rules): state.rules})


def states_at(rules: Rules, events: Events, team: int, ticks: Iterable[int]) -> Iterator[TeamWorldState]:
    """One state, moved on to each of these ascending `ticks`, which count from the recording's start."""
    state, told, done = TeamWorldState.blank(rules.scenario, team), _told(rules, events, team, None), 0
    elapsed = told.tick - told.tick[0]
    for tick in ticks:
        end = int(np.searchsorted(elapsed, tick, side="right"))
        state.fold(told[done:end])
        done = end
        yield state


def team_views(scenery: Scenery, events: Events, team: int, session: int | None = None) -> dict[View, list[Scene]]:
    """The scenes of a team, and under private sight those of each session too. With `session`, only its view."""
    rules, falls = scenery.rules, scenery.falls(events)
    if not rules.teams.private[team]:
        views = {View(team): _scenes(scenery, events, team, None, falls)}
    else:
        ours = events[events.team == team]
        sessions = range(rules.teams.size[team]) if session is None else [session]
        views = {View(team, each): _scenes(scenery, ours, team, each, falls) for each in sessions}
        if session is None:
            together: list[Scene] = []
            for scenes in zip(*views.values(), strict=True):
                together.append(pooled(scenes, together[-1] if together else None))
            views = {View(team): together} | views
    return {view: scenery.effects.throughout(list(with_fallen(scenes))) for view, scenes in views.items()}


def _scenes(
    scenery: Scenery, events: Events, team: int, session: int | None, falls: Mapping[int, Mapping[int, Cell]]
) -> list[Scene]:
    """One knower's. `state.fold` would also work out slots and observations, which cost most and are not drawn."""
    rules, scenes = scenery.rules, []
    state, knower = TeamWorldState.blank(rules.scenario, team, session=session), rules.knower(team, session)
    for told in by_tick(_told(rules, events, team, session)):
        kinds, world, subject = told.kind, told.world, told.subject
        for start, end in pairwise([0, *(np.flatnonzero(np.diff(kinds)) + 1), len(told)]):
            kind = EventKind(kinds[start])
            payload = tuple(told.payload[start:end, : len(FIELDS[kind])].T)
            fold(state._knowledge, knower, EventBatch(kind, knower, world[start:end], subject[start:end], payload))
        scene = scenery.knowledge(state, told)
        scenes.append(scenery.with_witnessed(scene, falls.get(scene.tick, {})))
    return scenes


def _told(rules: Rules, events: Events, team: int, session: int | None) -> Events:
    """A copy of the events of a team or session, on the map of `rules`, which is their only one."""
    theirs = events.team == team
    if rules.teams.private[team] and session is not None:
        theirs &= events.session == session
    told: Events = events[theirs]
    told.payload[told.kind == EventKind.START, FIELDS[EventKind.START].index("map")] = 0
    return told
