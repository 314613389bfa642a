"""The colours, role emblems and icons that every picture shares."""

from collections.abc import Sequence
from typing import NamedTuple

# After Okabe and Ito's palette for colour-blind readers, lightened for a dark ground.
TEAM_COLORS = {
    "red": "#f2713a",
    "blue": "#56b4e9",
    "green": "#1fb88e",
    "yellow": "#f0e442",
    "purple": "#dd8cba",
    "orange": "#e6a91a",
    "indigo": "#7c83ff",
    "white": "#f2f2f2",
}

FOG_OPACITY = 0.68
PALETTE = {
    "ink": "#0c1018",
    "panel": "#141a26",
    "text": "#e8edf6",
    "quiet": "#97a3ba",
    "floor": "#283145",
    "grid": "#2d374d",
    "fog": "#080b12",
    "wall": "#586684",
    "cover": "#38435c",
    "door": "#d9b36c",
    "neutral": "#b4bfd3",
    "zone": "#a78bfa",
    "hit": "#ffe08a",
    "heal": "#8ff0c4",
    "harm": "#ff6b8b",
    "mana": "#8aa8ff",
    "brush": "#7cc465",
}


class Icon(NamedTuple):
    color: str
    shape: tuple[tuple[float, float], ...]  # a polygon within a disc of radius 1


# For each role, a polygon within a disc of radius 1.
# fmt: off
EMBLEMS = {
    "guard": ((0, -0.62), (0.52, -0.42), (0.5, 0.12), (0.3, 0.44), (0, 0.66), (-0.3, 0.44), (-0.5, 0.12),
              (-0.52, -0.42)),
    "blade": ((0.56, -0.56), (0.5, -0.2), (-0.02, 0.26), (0.16, 0.46), (0.02, 0.6), (-0.2, 0.38), (-0.44, 0.62),
              (-0.62, 0.44), (-0.38, 0.2), (-0.6, -0.02), (-0.46, -0.16), (-0.26, 0.02), (0.2, -0.5)),
    "archer": ((-0.34, -0.7), (0.06, -0.58), (0.32, -0.34), (0.42, -0.08), (0.74, 0), (0.42, 0.08), (0.32, 0.34),
               (0.06, 0.58), (-0.34, 0.7), (-0.04, 0.42), (0.13, 0.08), (-0.62, 0.08), (-0.62, -0.08), (0.13, -0.08),
               (-0.04, -0.42)),
    "mender": ((-0.19, -0.6), (0.19, -0.6), (0.19, -0.19), (0.6, -0.19), (0.6, 0.19), (0.19, 0.19), (0.19, 0.6),
               (-0.19, 0.6), (-0.19, 0.19), (-0.6, 0.19), (-0.6, -0.19), (-0.19, -0.19)),
}
# What a status or a tile does.
ICONS = {
    "heal": Icon(PALETTE["heal"], ((-0.3, -0.9), (0.3, -0.9), (0.3, -0.3), (0.9, -0.3), (0.9, 0.3), (0.3, 0.3),
                                   (0.3, 0.9), (-0.3, 0.9), (-0.3, 0.3), (-0.9, 0.3), (-0.9, -0.3), (-0.3, -0.3))),
    "mana": Icon(PALETTE["mana"], ((0, -1), (0.7, 0), (0, 1), (-0.7, 0))),
    "harm": Icon(PALETTE["harm"], ((0, -1), (0.6, 0), (0.68, 0.35), (0.55, 0.7), (0.2, 0.93), (-0.2, 0.93),
                                   (-0.55, 0.7), (-0.68, 0.35), (-0.6, 0))),
    "hidden": Icon(PALETTE["brush"], ((-0.55, 0.75), (-0.9, -0.4), (-0.3, 0.15), (0, -1), (0.3, 0.15), (0.9, -0.4),
                                      (0.55, 0.75))),
    "rooted": Icon(PALETTE["door"], ((-0.24, -0.9), (0.24, -0.9), (0.24, 0.2), (0.8, 0.2), (0.8, 0.68), (-0.8, 0.68),
                                     (-0.8, 0.2), (-0.24, 0.2))),
    "silenced": Icon(PALETTE["zone"], ((0, -0.34), (0.5, -0.84), (0.84, -0.5), (0.34, 0), (0.84, 0.5), (0.5, 0.84),
                                       (0, 0.34), (-0.5, 0.84), (-0.84, 0.5), (-0.34, 0), (-0.84, -0.5),
                                       (-0.5, -0.84))),
    "stronger": Icon(PALETTE["hit"], ((0, -1), (0.85, 0.05), (0.32, 0.05), (0.32, 0.85), (-0.32, 0.85), (-0.32, 0.05),
                                      (-0.85, 0.05))),
    "tougher": Icon(PALETTE["neutral"], ((0, -0.95), (0.75, -0.62), (0.72, 0.18), (0.44, 0.64), (0, 0.97),
                                         (-0.44, 0.64), (-0.72, 0.18), (-0.75, -0.62))),
    "weaker": Icon(PALETTE["zone"], ((0, 1), (0.85, -0.05), (0.32, -0.05), (0.32, -0.85), (-0.32, -0.85),
                                     (-0.32, -0.05), (-0.85, -0.05))),
    "sight": Icon(PALETTE["text"], ((-1, 0), (-0.5, -0.48), (0, -0.62), (0.5, -0.48), (1, 0), (0.5, 0.48), (0, 0.62),
                                    (0, 0.34), (0.34, 0), (0, -0.34), (-0.34, 0), (0, 0.34), (0, 0.62), (-0.5, 0.48))),
}
# What there is at a goal, or is carried. Each takes the colour of its owner.
GOAL_SHAPES = {
    "flag": ((-0.5, -1), (-0.3, -1), (0.95, -0.45), (-0.3, 0.1), (-0.3, 0.82), (-0.08, 0.82), (-0.08, 1), (-0.72, 1),
             (-0.72, 0.82), (-0.5, 0.82)),
    "work": ((0.1, -0.92), (0.92, -0.1), (0.54, 0.28), (0.24, -0.03), (-0.6, 0.82), (-0.82, 0.6), (0.03, -0.24),
             (-0.28, -0.54)),
    "load": ((0, -0.62), (0.62, 0), (0, 0.62), (-0.62, 0)),
}
# fmt: on


def team_colors(names: Sequence[str]) -> list[str]:
    """A colour for each team: the one it is named after, or else the first that is free."""
    lowered = [name.lower() for name in names]
    free = (color for name, color in TEAM_COLORS.items() if name not in lowered)
    return [TEAM_COLORS.get(name) or next(free) for name in lowered]
