"""The colours and role emblems that every picture shares."""

from collections.abc import Sequence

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
}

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
# fmt: on


def team_colors(names: Sequence[str]) -> list[str]:
    """A colour for each team: the one it is named after, or else the first that is free."""
    lowered = [name.lower() for name in names]
    free = (color for name, color in TEAM_COLORS.items() if name not in lowered)
    return [TEAM_COLORS.get(name) or next(free) for name in lowered]
