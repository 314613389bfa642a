"""What an agent's team knows of everyone, for compiled thinking."""

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import at, inline, shared, signed
from fogline.envs.knowledge.records import NEVER, Roster


@inline
def member(agent: Agent, slot: int) -> Roster:
    return agent.roster[at(agent.first + slot)]


@inline
def counts(agent: Agent, unit: Roster, age: int) -> bool:
    """Whether a member of the team lives, and under private sight was seen within `age` ticks."""
    return (unit.alive > 0) & ((not agent.private) | (unit.seen >= max(agent.tick - age, 0)))


@inline
def foes(agent: Agent) -> int:
    return len(agent.roster) - agent.team_size


@inline
def foe_number(agent: Agent, turn: int) -> int:
    """Enemies are counted on from the team, so that ties fall alike for every team."""
    number = agent.first + agent.team_size + turn
    return number - len(agent.roster) * (number >= len(agent.roster))


@inline
def foe(agent: Agent, turn: int) -> Roster:
    return agent.roster[at(foe_number(agent, turn))]


@shared
def living(agent: Agent, team: int) -> int:
    first, count = agent.teams[at(team)].first, 0
    for unit in range(first, first + agent.teams[at(team)].size):
        count += agent.roster[at(unit)].alive
    return count


@shared
def living_foes(agent: Agent) -> int:
    count = 0
    for turn in range(foes(agent)):
        count += foe(agent, turn).alive
    return count


@shared
def rivals(agent: Agent) -> int:
    """How many other teams still stand, if the agent's own does."""
    count = -1
    for team in range(len(agent.teams)):
        count += living(agent, team) > 0
    return count


@shared
def lead(agent: Agent) -> int:
    """The team's score, less that of its best rival."""
    best = 0
    for team in range(len(agent.teams)):
        if team != agent.team:
            best = max(best, signed(agent.now.scores[team]))
    return agent.now.scores[agent.team] - best


@shared
def freshest(agent: Agent) -> int:
    """The number of the living enemy that was seen last, or of one that never was."""
    best = foe_number(agent, 0)
    for turn in range(1, foes(agent)):
        if foe(agent, turn).seen > agent.roster[at(best)].seen:
            best = foe_number(agent, turn)
    return best


@inline
def is_known(agent: Agent, enemy: Roster, age: float) -> bool:
    return (enemy.seen != NEVER) & (agent.tick - enemy.seen <= age)


@inline
def within(unit: Roster, x: int, y: int, radius: float) -> bool:
    return (unit.x - x) * (unit.x - x) + (unit.y - y) * (unit.y - y) <= radius * radius


@shared
def enemies_near(agent: Agent, cell: int, radius: float, age: float) -> int:
    """How many enemies were seen within `age` ticks and `radius` of a cell."""
    count, x, y = 0, cell % agent.game.side, cell // agent.game.side
    for turn in range(foes(agent)):
        count += is_known(agent, foe(agent, turn), age) & within(foe(agent, turn), x, y, radius)
    return count
