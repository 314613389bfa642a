"""`elimination`."""

from fogline.envs.jit.compiler import at, inline
from fogline.envs.knowledge.records import Situation
from fogline.envs.tables.records import Packed


@inline
def appraise(rules: Packed, t: int, now: Situation) -> None:
    frame, cells = rules.frames[at(now.map), at(t)], now.goal_cell
    now.goals, now.goal_owner[1], now.goal_owner[2] = 3, -1, 1
    cells[0], cells[1], cells[2] = rules.boards[at(now.board)].centre, frame.rival_home, frame.home
