"""Packs a replay, the scripts and the style sheet into one page."""

import base64
import gzip
import html
import json
import os
from dataclasses import fields, is_dataclass
from importlib.resources import files
from operator import attrgetter
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.actions import DIRECTION_NAMES, action_label
from fogline.envs.render.pictures import FPS
from fogline.envs.render.scene import Figure
from fogline.envs.render.style import EMBLEMS, FOG_OPACITY, PALETTE
from fogline.envs.support.files import write_atomically
from fogline.envs.tables.rules import Rules
from fogline.envs.viewer.narration import narrate

if TYPE_CHECKING:
    from fogline.envs.replay import Replay

_SCRIPTS = ("match.js", "field.js", "actors.js", "panels.js", "inspector.js", "player.js")
_FIGURE_FIELDS = [field.name for field in fields(Figure)]
_figure_row = attrgetter(*_FIGURE_FIELDS)


def write_page(path: str | os.PathLike[str], replay: "Replay", team: int | None = None) -> None:
    write_atomically(path, page(replay, team))


def page(replay: "Replay", team: int | None = None) -> str:
    """The viewer's HTML, opening on the view of `team`. Users' names travel in base64, so none can be markup."""
    text = json.dumps(_match(replay, team), default=_encode, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        title=html.escape(f"{replay.scenario.name}: {' vs '.join(replay.players)}"),
        style=_asset("viewer.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        match=base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode(),
    )


def _asset(name: str) -> str:
    return (files("fogline.envs.viewer") / "assets" / name).read_text(encoding="utf-8")


def _match(replay: "Replay", first_team: int | None) -> dict[str, Any]:
    rules, scenario, board = replay.rules, replay.scenario, replay._stage.board
    views = []
    for team in (None, *range(rules.num_teams)):
        scenes = list(replay._scenes(team))
        views.append({"team": team, "scenes": scenes, "log": narrate(board, scenes)})
    skills = [rules.skill_names[kit] for kit in replay.truth.units.kit[0]]
    compasses = [_compass(int(rules.teams.turn[team])) for team in rules.team_of]  # per unit
    options = [f"{scenario.maps} map"] * (scenario.maps != "fixed") + ["no fog"] * (scenario.vision == "full")
    return {
        "subtitle": " · ".join([scenario.name, *options, f"seed {replay.seed}"]),
        "board": board,
        "players": replay.players,
        "unit_players": replay.unit_players,
        "views": views,
        "first_view": 0 if first_team is None else first_team + 1,
        "actions": [list(map(_turned, map(action_label, row, skills), compasses)) for row in replay.actions.tolist()],
        "explanations": [
            [_located(_turned(note, compasses[unit]), rules, unit) for unit, note in enumerate(row)]
            for row in replay.explanations
        ],
        "figure_fields": _FIGURE_FIELDS,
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
    if isinstance(value, Figure):
        return _figure_row(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return base64.b64encode(np.packbits(value).tobytes()).decode()  # the visible cells
