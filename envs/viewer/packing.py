"""A game, or its latest ticks, as the JSON that the viewer's scripts read."""

import base64
import json
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np

from fogline.envs.render.backdrop import Cell
from fogline.envs.render.pictures import FPS
from fogline.envs.render.scene import Figure, Scene, bubbles, has_extra_score, health_changes, label_drops
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.style import EMBLEMS, FOG_OPACITY, GOAL_SHAPES, ICONS, PALETTE
from fogline.envs.render.views import View
from fogline.envs.viewer.narration import ending, narrate

_WHOLE_BOOK = 12  # With more kits than this, the viewer is told only of those that its views have seen.
_IN_WORDS = ("blows", "said", "heard", "notices")  # These parts of a scene go only as the log and the bubbles.


@dataclass(frozen=True)
class Playback:
    """What the viewer is handed. It is told nothing else."""

    scenery: Scenery
    subtitle: str
    players: tuple[str, ...]  # per team
    unit_players: tuple[str, ...]
    views: dict[View, list[Scene]]
    actions: list[list[str | None]]  # [tick][unit], and the explanations likewise, in the words of labels.py
    explanations: list[list[Any]]
    edited: list[tuple[int, int]]  # the ticks at which a unit was changed by hand, and the units

    def whole(self, first: View) -> str:
        """The viewer opens on the `first` view."""
        rules, views = self.scenery.rules, self._views()
        units = [View(team, slot) for team, size in enumerate(rules.teams.size.tolist()) for slot in range(size)]

        def place(view: View) -> int:
            """Under shared sight a unit's view is its team's."""
            return next((views.index(each) for each in (view, View(view.team)) if each in views), 0)

        backdrop = self.scenery.backdrop
        book = dict(enumerate(backdrop.kits)) if len(backdrop.kits) <= _WHOLE_BOOK else {}
        match = {
            "subtitle": self.subtitle,
            "backdrop": vars(backdrop) | {"kits": book, "most_health": max(kit.health for kit in backdrop.kits)},
            "players": self.players,
            "unit_players": self.unit_players,
            "views": [{"team": v.team, "unit": None if v.session is None else units.index(v)} for v in views],
            "unit_views": list(map(place, units)),
            "first_view": place(first),
            "first_unit": None if first.session is None else units.index(first),
            "figure_fields": Figure._fields,
            "palette": PALETTE,
            "emblems": EMBLEMS,
            "goal_shapes": GOAL_SHAPES,
            "load_colors": list(map(backdrop.load_color, range(rules.num_teams))),
            "icons": {name: icon._asdict() for name, icon in ICONS.items()},
            "fog_opacity": FOG_OPACITY,
            "fps": FPS,
            "part": self._part(0),
        }
        return _json(match)

    def since(self, start: int) -> str:
        """The ticks from `start` on, which replace any that the viewer has."""
        return _json(self._part(start))

    def _views(self) -> list[View]:
        return sorted(self.views, key=lambda view: view.session is not None)

    def _part(self, start: int) -> dict[str, Any]:
        backdrop = self.scenery.backdrop
        # Views share most figures and the cells of most sites, so each goes once.
        figures: dict[Figure, int] = {}
        areas: dict[tuple[Cell, ...], int] = {}

        def packed(scenes: list[Scene], tick: int) -> dict[str, Any]:
            scene = scenes[tick]
            sites = zip(scene.sites, label_drops(backdrop, scene.sites), strict=True)
            return {name: value for name, value in vars(scene).items() if name not in _IN_WORDS} | {
                "changes": health_changes(scenes[max(0, tick - 1)], scene),
                "ending": ending(backdrop, scene),
                "extra_score": has_extra_score(backdrop, scene),
                "bubbles": bubbles(backdrop, scene),
                "figures": [figures.setdefault(figure, len(figures)) for figure in scene.figures],
                "sites": [
                    vars(site) | {"cells": areas.setdefault(site.cells, len(areas)), "drop": drop}
                    for site, drop in sites
                ],
            }

        views = [
            {
                "scenes": [packed(scenes, tick) for tick in range(start, len(scenes))],
                "log": narrate(backdrop, scenes, start, self.edited),
            }
            for scenes in map(self.views.__getitem__, self._views())
        ]
        choices = {"actions": self.actions[start:], "explanations": self.explanations[start:]}
        unsent = {figure.kit for figure in figures if figure.kit >= 0} if len(backdrop.kits) > _WHOLE_BOOK else set()
        kits = {number: backdrop.kits[number] for number in sorted(unsent)}
        return {"start": start, "views": views, "figures": list(figures), "areas": list(areas), "kits": kits, **choices}


def _json(content: dict[str, Any]) -> str:
    return json.dumps(content, default=_encode, separators=(",", ":"))


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return vars(value)
    return base64.b64encode(np.packbits(value).tobytes()).decode()  # the visible cells
