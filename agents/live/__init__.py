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
    """Start a match in a Jupyter widget, in which you play one unit or watch two policies.

    The kernel plays the game, so it works on a remote machine with no display. It needs the `[notebooks]` extra. In the
    widget, `?` shows the keys.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario]. The default is the
            one that a learned policy was trained on, or else `duel-v0`.
        opponent: The policy of all other teams, of any kind that [`make_policy`][fogline.envs.make_policy] takes.
        player: A policy for all of `team`, which you then watch. With None, you play one of its units.
        allies: The policy of the rest of your team. `"follow"` gives phantoms, which do as you do. They are refused
            under private sight, as they would learn where you are.
        team: Your team, as a Team ID or name.
        kit: The name of the kit that you want to play. The game is then the first from `seed` on that deals it to your
            team. Where teams' sizes are drawn, you always get a unit that takes part.
        pace: The ticks per second while the match runs. While it is paused, each order plays one tick.
        seed: The game's seed. The default is a random one.
        out: The folder on the kernel's machine that replays are saved to, by the Save button or when a new game begins.
        maps: The pool of maps, as for [`load_scenario`][fogline.envs.load_scenario].
        kits: The pool of kits, likewise.
        vision: The vision, likewise. A pair is your team's and the others'. The default is what a learned policy was
            trained with, or else the scenario's.
        radio: The radio, with the same pair and default as `vision`. You hear it, but can't speak.
        mods: Further rules, as for `load_scenario`.
        backend: `"numpy"`, which is the default here, or `"numba"`.

    Returns:
        The widget, which shows itself as the last value of a cell.
    """
    require_extra("notebooks", "anywidget")
    from fogline.agents.keyboard.setup import game_for
    from fogline.agents.live.match import LiveMatch
    from fogline.agents.live.widget import Live

    scenario = game_for(
        [player, allies], opponent, team, scenario, maps=maps, kits=kits, vision=vision, radio=radio, mods=mods
    )
    return Live(LiveMatch(scenario, opponent, player, allies, team, kit, seed, backend or "numpy"), pace, out)
