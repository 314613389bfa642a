"""`elimination`: the last team standing wins, as in every mode without respawn. The other modes add to it."""

from collections.abc import Iterator

from fogline.envs.knowledge.events import EventBatch
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


class Elimination:
    def set_up(self, rules: Rules, world: World) -> None:
        """Add to a new game."""

    def score(self, rules: Rules, world: World) -> None:
        """Advance the objectives, after the tick's fighting."""

    def announce(self, rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
        """What a knower is told of them."""
        return iter(())

    def appraise(self, rules: Rules, team: int, now: Situation[Array]) -> None:
        """Set a knower's goals, `can_work` and `objective_lead` from what it was told. It is never handed the World."""
        frames = rules.frames
        now.goals[:], now.goal_owner[1], now.goal_owner[2] = 3, -1, 1
        now.goal_cell[:3] = rules.boards.centre[now.board], frames.rival_home[now.map, team], frames.home[now.map, team]
