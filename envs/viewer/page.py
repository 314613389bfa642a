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
    views: dict[int | None, list[Scene]]  # the all-seeing one under None, then each team's
    actions: list[list[int]]  # [tick][unit], in each team's frame
    explanations: list[list[Any]]  # [tick][unit]


def page(game: Playback, team: int | None = None) -> str:
    """The viewer's HTML, opening on the view of `team`. Users' names travel in base64, so none can be markup."""
    text = json.dumps(_match(game, team), default=_encode, separators=(",", ":"))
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
        f'<iframe title="{caption}" sandbox="allow-scripts" srcdoc="{html.escape(page(game))}" '
        'style="width: 100%; height: 640px; border: 0; border-radius: 8px"></iframe>'
        f"<div><small>{caption}</small></div>"
    )


def _asset(name: str) -> str:
    return (files("fogline.envs.viewer") / "assets" / name).read_text(encoding="utf-8")


def _match(game: Playback, first_team: int | None) -> dict[str, Any]:
    rules, backdrop = game.scenery.rules, game.scenery.backdrop
    skills = [rules.skill_names[figure.kit] for figure in game.views[None][0].figures]
    compasses = [_compass(int(rules.teams.turn[team])) for team in rules.team_of]  # per unit
    return {
        "subtitle": game.subtitle,
        "backdrop": backdrop,
        "players": game.players,
        "unit_players": game.unit_players,
        "views": [{"team": team, "scenes": view, "log": narrate(backdrop, view)} for team, view in game.views.items()],
        "first_view": 0 if first_team is None else first_team + 1,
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
