"""Packs a game's scenes, the scripts and the style sheet into one page."""

import base64
import gzip
import html
import json
from dataclasses import dataclass, is_dataclass
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from fogline.envs.actions import DIRECTION_NAMES, action_label
from fogline.envs.render.pictures import FPS
from fogline.envs.render.scene import Figure, Scene
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.style import EMBLEMS, FOG_OPACITY, PALETTE
from fogline.envs.render.views import View
from fogline.envs.tables.rules import Rules
from fogline.envs.viewer.narration import narrate

_SCRIPTS = ("match.js", "field.js", "actors.js", "panels.js", "inspector.js", "player.js")


@dataclass(frozen=True)
class Playback:
    """What the viewer is handed."""

    scenery: Scenery
    subtitle: str
    players: tuple[str, ...]  # per team
    unit_players: tuple[str, ...]
    views: dict[View, list[Scene]]  # the all-seeing one, each team's, and under private sight each session's
    actions: list[list[int]]  # [tick][unit], in each team's frame
    explanations: list[list[Any]]  # [tick][unit]


def page(game: Playback, first: View) -> str:
    """The viewer's HTML, opening on the `first` view. Users' names travel in base64, so none can be markup."""
    text = json.dumps(_match(game, first), default=_encode, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        title=html.escape(f"{game.scenery.backdrop.name}: {' vs '.join(game.players)}"),
        style=_asset("viewer.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        match=base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode(),
    )


def framed(game: Playback, caption: str) -> str:
    """The viewer for a notebook. A frame keeps its styles, ids and keys apart from the notebook's and from others'."""
    caption = html.escape(caption)  # It is what remains where frames are stripped, as in an untrusted notebook.
    return (
        f'<iframe title="{caption}" sandbox="allow-scripts" srcdoc="{html.escape(page(game, View()))}" '
        'style="width: 100%; height: 640px; border: 0; border-radius: 8px"></iframe>'
        f"<div><small>{caption}</small></div>"
    )


def _asset(name: str) -> str:
    return (files("fogline.envs.viewer") / "assets" / name).read_text(encoding="utf-8")


def _match(game: Playback, first: View) -> dict[str, Any]:
    rules, backdrop = game.scenery.rules, game.scenery.backdrop
    skills = [rules.skill_names[figure.kit] for figure in game.views[View()][0].figures]
    compasses = [_compass(int(rules.teams.turn[team])) for team in rules.team_of]  # per unit
    views = sorted(game.views, key=lambda view: view.session is not None)
    units = [View(team, slot) for team, size in enumerate(rules.teams.size.tolist()) for slot in range(size)]
    figures: dict[Figure, int] = {}  # Views share most of their figures, so the page holds each once.

    def place(view: View) -> int:
        """Under shared sight a unit's view is its team's."""
        return views.index(view if view in game.views else View(view.team))

    def packed(view: View) -> dict[str, Any]:
        scenes = game.views[view]
        return {
            "team": view.team,
            "unit": None if view.session is None else units.index(view),
            "scenes": [vars(s) | {"figures": [figures.setdefault(f, len(figures)) for f in s.figures]} for s in scenes],
            "log": narrate(backdrop, scenes),
        }

    return {
        "subtitle": game.subtitle,
        "backdrop": backdrop,
        "players": game.players,
        "unit_players": game.unit_players,
        "views": list(map(packed, views)),
        "figures": list(figures),
        "unit_views": list(map(place, units)),
        "first_view": place(first),
        "first_unit": None if first.session is None else units.index(first),
        "actions": [list(map(_turned, map(action_label, row, skills), compasses)) for row in game.actions],
        "explanations": [
            [_located(_turned(note, compasses[unit]), rules, unit) for unit, note in enumerate(row)]
            for row in game.explanations
        ],
        "figure_fields": Figure._fields,
        "palette": PALETTE,
        "emblems": EMBLEMS,
        "fog_opacity": FOG_OPACITY,
        "fps": FPS,
    }


def _compass(turn: int) -> dict[str, str]:
    """A team's action labels as the map has them, so that a unit which runs up the screen reads "run N"."""
    return {
        f"{verb} {name}": f"{verb} {DIRECTION_NAMES[(direction - turn) % 8]}"
        for verb in ("run", "sneak", "face")
        for direction, name in enumerate(DIRECTION_NAMES)
    }


def _turned(value: Any, compass: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {compass.get(key, key): _turned(item, compass) for key, item in value.items()}
    return compass.get(value, value) if isinstance(value, str) else value


def _located(note: Any, rules: Rules, unit: int) -> Any:
    """`note` with its "location", a cell in the team's frame, as the map has it."""
    match note:
        case {"location": [int(x), int(y)]}:
            cell = rules.from_frame(rules.team_of[unit], np.array(x), np.array(y))
            return {**note, "location": [int(at) for at in cell]}
        case {"location": other, **rest}:
            return {**rest, "place": other}
    return note


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return vars(value)
    return base64.b64encode(np.packbits(value).tobytes()).decode()  # the visible cells
