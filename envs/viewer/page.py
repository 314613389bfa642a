"""Puts the scripts, the style sheet and a game into one page."""

import base64
import gzip
import html
from importlib.resources import files
from string import Template

from fogline.envs.render.views import View
from fogline.envs.viewer.packing import Playback

_SCRIPTS = (
    "match.js",
    "field.js",
    "effects.js",
    "actors.js",
    "panels.js",
    "log.js",
    "inspector.js",
    "help.js",
    "player.js",
)


def page(game: Playback, first: View) -> str:
    """The viewer's HTML, opening on the `first` view. Users' names travel in base64, so none can be markup."""
    match = base64.b64encode(gzip.compress(game.whole(first).encode(), compresslevel=6, mtime=0)).decode()
    return _page(f"{game.scenery.backdrop.name}: {' vs '.join(game.players)}", ["replay.js"], "", match)


def live_page() -> str:
    """The same for a match that the window's parent sends tick by tick."""
    return _page("Fogline", ["kernel.js", "live.js"], asset("live.html"), "")


def framed(game: Playback, caption: str) -> str:
    """The viewer for a notebook. A frame keeps its styles, ids and keys apart from the notebook's and from others'."""
    caption = html.escape(caption)  # It is what remains where frames are stripped, as in an untrusted notebook.
    return (
        f'<iframe title="{caption}" sandbox="allow-scripts" srcdoc="{html.escape(page(game, View()))}" '
        'style="width: 100%; height: clamp(480px, 100vh - 210px, 640px); border: 0; border-radius: 8px"></iframe>'
        f"<div><small>{caption}</small></div>"
    )


def asset(name: str) -> str:
    return (files("fogline.envs.viewer") / "assets" / name).read_text(encoding="utf-8")


def _page(title: str, own_scripts: list[str], tools: str, match: str) -> str:
    script = "\n".join(map(asset, (*_SCRIPTS, *own_scripts)))
    parts = {
        "title": html.escape(title),
        "style": asset("viewer.css"),
        "script": script,
        "tools": tools,
        "match": match,
    }
    return Template(asset("page.html")).substitute(parts)
