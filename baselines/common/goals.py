"""The team's goals as compiled thinking reads them, and the posts that units are shared out to."""

from fogline.baselines.common.agent import ESCORT, NOBODY, PURSUIT, Agent, Post
from fogline.baselines.common.compiled import at, inline, shared, signed
from fogline.baselines.common.roster import counts, foe, foes, is_known, member
from fogline.baselines.common.terrain import cell_of, walk, way
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import LANDMARK, MODDED, TO_CARRY, TO_STAND, TO_WORK

NO_GOAL = -1
_TRAIL = 3  # ticks for which a carrier out of sight is still followed
_VANGUARD, _ESCORT_RADIUS = 4, 2  # the steps by which an escort leads, give or take the second


@inline
def has_goal(agent: Agent, kind: int) -> bool:
    return agent.goal_kinds >> kind & 1 == 1


@inline
def at_work(agent: Agent) -> bool:
    """Whether the agent stands where there is work to do."""
    found = False
    for goal in range(agent.now.goals if has_goal(agent, signed(TO_WORK)) and agent.slots.on_objective else 0):
        if agent.now.goal_kind[goal] == TO_WORK:
            found |= way(agent, agent.cell, agent.now.goal_cell[goal]) <= agent.now.goal_radius[goal]
    return found


@inline
def is_for_all(agent: Agent, goal: int) -> bool:
    """Whether a goal is one for a unit that carries nothing. A raid's whole team goes home with its carriers."""
    kind = agent.now.goal_kind[at(goal)]
    return kind != LANDMARK and (kind != TO_CARRY or agent.game.mode != MODDED)


@inline
def is_held(agent: Agent, goal: int) -> bool:
    """Whether it is ground that the team owns, so that there is only guarding to do."""
    return agent.now.goal_kind[at(goal)] == TO_STAND and agent.now.goal_owner[at(goal)] > 0


@shared
def delivery(agent: Agent, cell: int) -> int:
    """The nearest goal of a carrier on that cell, if it is not the whole team's, or NO_GOAL."""
    best, least = NO_GOAL, NO_PATH + 1
    for goal in range(agent.now.goals):
        steps = way(agent, cell, agent.now.goal_cell[goal])
        if agent.now.goal_kind[goal] == TO_CARRY and not is_for_all(agent, goal) and steps < least:
            best, least = goal, steps
    return best


@inline
def lacked_goal(agent: Agent) -> int:
    """The first goal in the agent's slots that the team has yet to win, or NO_GOAL."""
    for slot in range(OBJECTIVE_SLOTS):
        goal = signed(agent.slots.goal[slot])
        if goal != NO_GOAL and is_for_all(agent, goal) and not is_held(agent, goal):
            return goal
    return NO_GOAL


@inline
def nearest_goal(agent: Agent) -> int:
    """The nearest of those for a unit that carries nothing, or NO_GOAL."""
    best, least = NO_GOAL, NO_PATH + 1
    for goal in range(agent.now.goals):
        steps = way(agent, agent.cell, agent.now.goal_cell[goal])
        if is_for_all(agent, goal) and steps < least:
            best, least = goal, steps
    return best


@inline
def is_open(agent: Agent, post: int) -> bool:
    return agent.open_posts >> post & 1 == 1


@shared
def list_posts(agent: Agent, tip: int) -> None:
    """Fill the agent's `posts`. A goal keeps its post, even while others come and go.

    While the team has the goal that a `tip` names, the others get none.
    """
    now, modded, is_tipped = agent.now, agent.game.mode == MODDED, False
    agent.open_posts = agent.last_post = 0
    for goal in range(now.goals if tip != NO_GOAL else 0):
        is_tipped |= now.goal_number[goal] == tip
    for goal in range(now.goals):
        if is_for_all(agent, goal) and (not is_tipped or now.goal_number[goal] == tip):
            post = _opened(agent, signed(now.goal_number[goal]) if modded else goal)
            post.cell, post.radius, post.kind = now.goal_cell[goal], now.goal_radius[goal], now.goal_kind[goal]
            post.owner = now.goal_team[goal] if post.kind == TO_STAND else NOBODY
    if modded:
        _follow_carriers(agent)


@inline
def _follow_carriers(agent: Agent) -> None:
    for turn in range(foes(agent)):
        enemy = foe(agent, turn)
        if enemy.carrying and is_known(agent, enemy, _TRAIL) and not is_open(agent, signed(PURSUIT)):
            post = _opened(agent, signed(PURSUIT))
            post.cell, post.radius, post.kind, post.owner = cell_of(agent, enemy), 1, TO_STAND, NOBODY
    for slot in range(agent.team_size if has_goal(agent, signed(TO_CARRY)) else 0):
        ally = member(agent, slot)
        if ally.carrying and counts(agent, ally, _TRAIL) and not is_open(agent, signed(ESCORT)):
            _clear_the_way(agent, cell_of(agent, ally))


@inline
def _clear_the_way(agent: Agent, cell: int) -> None:
    """Escorts keep ahead of the carrier on that cell, and leave it the last steps: beside it they would box it in."""
    goal = agent.now.goal_cell[at(delivery(agent, cell))]
    if way(agent, cell, goal) > _VANGUARD + _ESCORT_RADIUS:
        for _ in range(_VANGUARD):
            cell = walk(agent, cell, goal)
        post = _opened(agent, signed(ESCORT))
        post.cell, post.radius, post.kind, post.owner = cell, _ESCORT_RADIUS, TO_STAND, agent.team


@inline
def _opened(agent: Agent, number: int) -> Post:
    agent.open_posts, agent.last_post = agent.open_posts | 1 << number, max(agent.last_post, number)
    return agent.posts[at(number)]
