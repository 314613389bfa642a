"""Matplotlib figures of replays. Each shows itself in a notebook, and `figure.savefig(path)` writes it."""

from fogline.envs.plots.branches import chances, what_if
from fogline.envs.plots.decisions import action_timeline, utility_curves
from fogline.envs.plots.heat_maps import deaths, positions

__all__ = ["action_timeline", "chances", "deaths", "positions", "utility_curves", "what_if"]
