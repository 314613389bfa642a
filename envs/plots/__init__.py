"""Matplotlib figures of replays. Each shows itself in a notebook, and `figure.savefig(path)` writes it."""

from fogline.envs.plots.decisions import action_timeline, utility_curves
from fogline.envs.plots.heat_maps import deaths, positions

__all__ = ["action_timeline", "deaths", "positions", "utility_curves"]
