"""All that a live match sends to the browser. While a person plays, that is only what their team knows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fogline.envs.actions import IDLE
from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.knowledge.events import Events
from fogline.envs.render.scene import Scene, pooled, with_fallen
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.views import View
from fogline.envs.render.words import captions
from fogline.envs.replay.recording import plain
from fogline.envs.support.errors import InputError
from fogline.envs.viewer.labels import action_name, aims_of, team_players, translated
from fogline.envs.viewer.packing import Playback


class Broadcast:
    """Listens to the arena's next game. `person` is the state of the session at the keyboard, if there is one."""

    def __init__(self, arena: Arena, unit_players: Sequence[str], person: TeamWorldState | None) -> None:
        self._arena, self._person, rules = arena, person, arena.rules
        self._scenery = Scenery(rules, int(arena.world.match.map[0]))
        if person is None:
            self._states = {View(team.id): team.world_state for team in arena.teams}
        elif person.private:
            self._states = {View(person.team, int(person.slots[0])): person}
        else:
            self._states = {View(person.team): arena.teams[person.team].world_state}
        views: dict[View, list[Scene]] = {view: [] for view in [*[View()] * (person is None), *self._states]}
        players = team_players(rules, unit_players)
        subtitle = " · ".join([arena.scenario.name, *captions(arena.scenario), "live"])
        self._playback = Playback(self._scenery, subtitle, players, tuple(unit_players), views, [], [], [])
        self._unsent = 0  # the first tick that the browser lacks
        self._subscription = arena.broker.subscribe(self._hear)

    def whole(self) -> str:
        person = self._person
        return self._playback.whole(View() if person is None else View(person.team, int(person.slots[0])))

    def news(self) -> str:
        start, self._unsent = self._unsent, self._last
        return self._playback.since(start)

    def note_choices(self, actions: np.ndarray, notes: Mapping[int, Any], person_too: bool) -> None:
        """Of the tick at hand: at first what the policies mean to do, and then what was played."""
        rules, names, told = self._arena.rules, list[Any]([None] * len(actions)), list[Any]([None] * len(actions))
        for state in self._states.values():
            sessions = zip(aims_of(state).items(), state.me.kit[0].tolist(), state.masks[0], strict=True)
            for (unit, aims), kit, legal in sessions:
                if person_too or self._person is None or unit not in self._person.units:
                    action = int(actions[unit]) % rules.num_actions
                    names[unit] = action_name(rules, unit, kit, action if legal[action] else IDLE, aims)
                    told[unit] = translated(plain(notes.get(unit)), rules, unit, kit, aims)
        self._playback.actions[self._last :], self._playback.explanations[self._last :] = [names], [told]

    def note_edit(self, unit: int) -> None:
        self._playback.edited.append((self._last, unit))

    def check_in_sight(self, unit: int, tick: int, cell: tuple[int, int] | None = None) -> None:
        """That a person sees the unit, and the `cell`. Or an edit's answer would tell what the fog hides."""
        if self._person is None:
            return
        scene = next(iter(self._playback.views.values()))[tick]
        figure = next((each for each in scene.figures if each.unit == unit and each.alive and not each.age), None)
        if figure is None or scene.visible is None:
            raise InputError("while you play, you can change only the units that you see")
        if cell is not None and cell != (figure.x, figure.y) and not scene.visible[cell[::-1]]:
            raise InputError("while you play, you can move a unit only to a cell that you see")

    def rewind(self, tick: int) -> None:
        for scenes in self._playback.views.values():
            del scenes[tick + 1 :]
        self._playback.edited[:] = [edit for edit in self._playback.edited if edit[0] < tick]
        self._unsent = min(self._unsent, tick)

    def close(self) -> None:
        self._subscription.cancel()

    @property
    def _last(self) -> int:
        return len(next(iter(self._playback.views.values()))) - 1

    def _hear(self, events: Events) -> None:
        falls = self._scenery.falls(events).get(int(events.tick[0]), {})
        for view, scenes in self._playback.views.items():
            if view.team is None:
                scene = self._scenery.truth(self._arena.world, 0, events)
            else:
                ours, parts = events[events.team == view.team], self._states[view].apart()
                known = [self._scenery.knowledge(one, ours[np.isin(ours.session, (-1, *one.slots))]) for one in parts]
                known = [self._scenery.with_witnessed(each, falls) for each in known]
                scene = pooled(known, scenes[-1] if scenes else None) if known[1:] else known[0]
            *_, scene = with_fallen([*scenes[-1:], scene])
            scenes.append(self._scenery.effects.added(scene, scenes[-1] if scenes else None))
