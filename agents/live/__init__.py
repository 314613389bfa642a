"""A match that runs in the kernel, and is played or watched in a notebook. Users reach it as `envs.live`."""

import os
from typing import TYPE_CHECKING, Any

from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import require_extra

if TYPE_CHECKING:
    from fogline.agents.live.widget import Live


def live(
    scenario: str | os.PathLike[str] | Scenario = "duel-v0",
    opponent: Any = "utility",
    *,
    player: Any = None,
    allies: Any = "utility",
    team: int | str = 0,
    kit: str | None = None,
    pace: float = 4,
    seed: int | None = None,
    out: str | os.PathLike[str] = "replays",
    maps: str | None = None,
    vision: str | None = None,
    backend: str | None = None,
) -> "Live":
    """A Jupyter widget in which you play one character of `team` under fog, or watch the policy `player` play it all.

    Args:
        allies: the policy of the rest of your team, or "follow" for phantoms that do as you do.
        kit: yours. The game is then the first from `seed` on that deals it to the team.
        pace: ticks a second. While the match is paused, each order plays one tick.
        out: the folder, on the kernel's machine, that replays go to: by the Save button, or when a new game begins.
    """
    require_extra("notebooks", "anywidget")
    from fogline.agents.live.match import LiveMatch
    from fogline.agents.live.widget import Live

    options = {"maps": maps, "vision": vision, "backend": backend or "numpy"}
    return Live(LiveMatch(scenario, opponent, player, allies, team, kit, seed, options), pace, out)
