"""`camper-v0` and its like: each trick with the parameters that hurt most, as recipes/gauntlet.py found them."""

import json
from functools import cache, partial
from pathlib import Path

from fogline.baselines.gauntlet.trick import Trick
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.envs.arena import TeamWorldState
from fogline.envs.scenario import Scenario
from fogline.envs.support.columns import Array

FORMAT_VERSION = 1
_FILE = Path(__file__).parent / "data" / "searched-v0.json"


class Searched:
    """Plays with the parameters found for the built-in scenario, or for the one that a user's is most like."""

    def __init__(self, trick: str, *, seed: int = 0) -> None:
        self.name = f"{trick}-v0"
        self._tricks = {
            (scenario, maps): TRICKS[trick](seed=seed, **found[trick])
            for scenario, pools in searched().items()
            for maps, found in pools.items()
        }

    def trick(self, scenario: Scenario) -> Trick:
        """What was found on the generated maps serves on every map but a built-in scenario's own."""
        like = likeness(scenario)
        return self._tricks[like, "fixed" if (scenario.name, scenario.maps) == (like, "fixed") else "train"]

    def act(self, state: TeamWorldState) -> Array:
        return self.trick(state.rules.scenario).act(state)


@cache
def searched() -> dict[str, dict[str, dict[str, dict[str, int]]]]:
    """Scenario -> maps -> trick -> parameters."""
    return json.loads(_FILE.read_text(encoding="utf-8"))["parameters"]


def likeness(scenario: Scenario) -> str:
    """The built-in scenario of the same mode, and in `elimination` of the nearest line-up. For a mod's, `control`."""
    if scenario.mode_mod:
        return "control-v0"
    if scenario.mode != "elimination":
        return f"{scenario.mode}-v0"
    if len(scenario.teams) > 2:
        return "royale-v0"
    size = max(team.size for team in scenario.teams)
    return "duel-v0" if size == 1 else "skirmish-v0" if size < 10 else "battle-v0"


camper, sentry, latecomer, kiter, runner, ambusher = (partial(Searched, trick) for trick in TRICKS)
