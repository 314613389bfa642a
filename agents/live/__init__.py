"""A match that runs in the kernel, and is played or watched in a notebook. Users reach it as `envs.live`."""

import os
from typing import TYPE_CHECKING, Any

from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import require_extra

if TYPE_CHECKING:
    from fogline.agents.live.widget import Live


def live(
    scenario: str | os.PathLike[str] | Scenario | None = None,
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
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    backend: str | None = None,
) -> "Live":
    """A Jupyter widget in which you play one character of `team` under fog, or watch the policy `player` play it all.

    Args:
        scenario: by default the one that a learned policy was trained on, or else the duel.
        vision, radio: likewise. A pair is your team's, and the others'.
        allies: the policy of the rest of your team, or "follow" for phantoms that do as you do.
        kit: yours. The game is then the first from `seed` on that deals it to the team.
        pace: ticks a second. While the match is paused, each order plays one tick.
        out: the folder, on the kernel's machine, that replays go to: by the Save button, or when a new game begins.
    """
    require_extra("notebooks", "anywidget")
    from fogline.agents.keyboard.setup import game_for
    from fogline.agents.live.match import LiveMatch
    from fogline.agents.live.widget import Live

    scenario = game_for(
        [player, allies], opponent, team, scenario, maps=maps, kits=kits, vision=vision, radio=radio, mods=mods
    )
    return Live(LiveMatch(scenario, opponent, player, allies, team, kit, seed, backend or "numpy"), pace, out)
