"""How squads share out the posts: control points, a mod's goals, and carriers to chase or escort."""

import numpy as np

from fogline.baselines.common.agent import ESCORT, NO_CELL, PURSUIT, Agent
from fogline.baselines.common.compiled import ONE, ZERO, at, f32, inline, shared, signed
from fogline.baselines.common.goals import is_open
from fogline.baselines.common.roster import enemies_near, foe, foes, is_known, member
from fogline.baselines.common.terrain import cell_of, way
from fogline.baselines.goap.doctrine import MOST_SQUADS, Doctrine
from fogline.baselines.goap.reports import Campaign, News, Report, serves
from fogline.baselines.goap.vocabulary import COMING
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.modes import MODDED

_RETHINK = 3  # ticks between two joint choices
# Rows of the agent's `sums`, by point. The last two go on for each squad.
_STAKE, _NEEDED, _SENT, _FORCE, _COST = 0, 1, 2, 3, 3 + MOST_SQUADS


@inline
def post(agent: Agent, doctrine: Doctrine, campaign: Campaign, squads: Rows[Report]) -> None:
    """There must be an open post."""
    changed, campaign.open_posts = campaign.open_posts != agent.open_posts, agent.open_posts
    for number in range(len(squads) if agent.private else 0):
        if _is_heard_of(agent, campaign.news, squads[number], number):
            campaign.point[number] = campaign.news.post[number]
    if doctrine.superiority <= 0:
        _post_in_turn(agent, doctrine, campaign, squads)
    elif changed or (agent.tick % _RETHINK == 0 and campaign.posted != agent.tick):
        campaign.posted = agent.tick
        _post_jointly(agent, doctrine, campaign, squads)
    for number in range(len(squads)):
        squads[number].point = campaign.point[number]


@shared
def _is_heard_of(agent: Agent, news: News, squad: Report, number: int) -> bool:
    """Whether the squad has lately named its post by radio, and has not fallen since."""
    if news.bound_until[number] < agent.tick or not is_open(agent, signed(news.post[number])):
        return False
    alive = False
    for slot in range(squad.first, squad.end):
        alive |= member(agent, slot).alive > 0
    return alive


@inline
def _post_in_turn(agent: Agent, doctrine: Doctrine, campaign: Campaign, squads: Rows[Report]) -> None:
    """Each knows where those before it have gone."""
    for number in range(len(squads)):
        squad, best = squads[number], -(1 << 40)
        for point in range(agent.last_post + 1):
            if not is_open(agent, point):
                continue
            cell, sent = signed(agent.posts[point].cell), 0
            for earlier in range(number):
                sent += (squads[earlier].end - squads[earlier].first) * (squads[earlier].point == point)
            near = enemies_near(agent, cell, doctrine.vicinity, doctrine.memory)
            merit = _worth(agent, doctrine, point, near) - _mean_way(agent, doctrine, squad, cell)
            merit += f32(point == campaign.point[number]) * f32(doctrine.loyalty)
            merit -= f32(max(near - sent - (squad.end - squad.first), 0)) * f32(doctrine.resistance)
            merit -= f32(max(sent - near, 0)) * f32(doctrine.crowding)
            if signed(merit * 16) > best:
                best, squad.point = signed(merit * 16), point
        campaign.point[number] = squad.point


@inline
def _worth(agent: Agent, doctrine: Doctrine, point: int, near: int) -> float:
    owner, from_home = agent.posts[point].owner, way(agent, agent.frame.home, agent.posts[point].cell)
    ours = owner == agent.team
    worth = f32(not ours) * f32(doctrine.prize) + f32(not ours and owner >= 0) * f32(doctrine.theirs)
    return worth + (f32(ours * min(near, 2)) * f32(doctrine.guard) - f32(from_home) * f32(doctrine.central))


@shared
def _mean_way(agent: Agent, doctrine: Doctrine, squad: Report, cell: int) -> float:
    """The dead will set out from home. Under private sight a squad is where its known members are, if it has any."""
    total = count = 0
    for slot in range(squad.first, squad.end):
        unit, known = member(agent, slot), serves(agent, doctrine, slot)
        if known or not agent.private or not squad.strength:
            total += way(agent, cell_of(agent, unit) if known else agent.frame.home, cell) + unit.respawn
            count += 1
    return f32(total) / f32(max(count, 1))


@inline
def _post_jointly(agent: Agent, doctrine: Doctrine, campaign: Campaign, squads: Rows[Report]) -> None:
    """Squads move one at a time while that helps. Since it may take all of them to win a point, that is tried too."""
    best, can_stay = -np.inf, True
    for point in range(agent.last_post + 1):
        if is_open(agent, point):
            _appraise(agent, doctrine, campaign, squads, point)
    for number in range(len(squads)):
        can_stay &= campaign.point[number] != NO_CELL and is_open(agent, signed(campaign.point[number]))
    for start in range(-1 if can_stay else 0, agent.last_post + 1):
        if start >= 0 and not is_open(agent, start):
            continue
        for number in range(len(squads)):
            squads[number].point = campaign.point[number] if start < 0 else start
        value = _improve(agent, squads)
        if value > best:
            best = value
            for number in range(len(squads)):
                campaign.point[number] = squads[number].point


@inline
def _appraise(agent: Agent, doctrine: Doctrine, campaign: Campaign, squads: Rows[Report], point: int) -> None:
    cell, owner, sums, defence = signed(agent.posts[point].cell), agent.posts[point].owner, agent.sums, 0.0
    for turn in range(foes(agent)):
        enemy = foe(agent, turn)
        if is_known(agent, enemy, doctrine.memory):
            far = way(agent, cell_of(agent, enemy), cell) / doctrine.vicinity
            defence += (1 + enemy.health / agent.kits[at(enemy.kit)].health) / 2 / (1 + far * far * far)
        elif enemy.alive and owner >= 0:
            defence += doctrine.prowling if owner == agent.team else doctrine.lurking
    news = campaign.news
    if news.enemies_until[point] >= agent.tick:
        count = doctrine.several if news.enemies[point] > 1 else news.enemies[point]
        defence = max(defence, count) if count else defence * doctrine.cleared
    stake = doctrine.guard * min(defence, 1) if owner == agent.team else doctrine.prize + doctrine.theirs * (owner >= 0)
    nearness = ONE
    if agent.game.mode == MODDED:
        stake *= doctrine.keeping if owner == agent.team else doctrine.daring
        if owner != agent.team and point != PURSUIT:
            nearness = min(f32(doctrine.remote / max(way(agent, agent.frame.home, cell), 1)), ONE)
    stake = doctrine.pursuit if point == PURSUIT else doctrine.escort if point == ESCORT else stake
    sums[_STAKE, point] = stake * max(1 - doctrine.central * way(agent, agent.frame.home, cell), 0.1)
    sums[_NEEDED, point] = (doctrine.superiority * defence + doctrine.vacancy) ** 2 + 1e-6
    for number in range(len(squads)):
        squad = squads[number]
        steps, size = _mean_way(agent, doctrine, squad, cell), squad.end - squad.first
        size *= not squad.runs_errand
        if agent.private and not squad.strength and _is_heard_of(agent, news, squad, number):
            left = doctrine.under_way * (news.bound[number] == COMING)
            steps = f32(max(left, way(agent, agent.posts[at(news.post[number])].cell, cell)))
        steps *= nearness
        vigour = (1 + squad.health_share) / 2 if squad.strength else 1
        sums[_FORCE + number, point] = size * vigour / (1 + steps / doctrine.horizon)
        sums[_COST + number, point] = size * (steps - doctrine.loyalty * (point == campaign.point[number]))


@inline
def _gain(sums: Array, point: int, force: float) -> float:
    return sums[_STAKE, point] * force * force / (force * force + sums[_NEEDED, point])


@inline
def _improve(agent: Agent, squads: Rows[Report]) -> float:
    """Let each squad move to where it adds most. Returns what all postings are then worth."""
    sums, points, value = agent.sums, agent.last_post + 1, ZERO
    for point in range(points):
        sums[_SENT, point] = 0
    for number in range(len(squads)):
        sums[_SENT, squads[number].point] += sums[_FORCE + number, squads[number].point]
    for number in range(len(squads)):
        squad, most = squads[number], f32(-np.inf)
        sums[_SENT, squad.point] -= sums[_FORCE + number, squad.point]
        for point in range(points):
            if not is_open(agent, point):
                continue
            sent = sums[_SENT, point]
            adds = _gain(sums, point, sent + sums[_FORCE + number, point]) - _gain(sums, point, sent)
            if adds - sums[_COST + number, point] > most:
                most, squad.point = adds - sums[_COST + number, point], point
        sums[_SENT, squad.point] += sums[_FORCE + number, squad.point]
        value -= sums[_COST + number, squad.point]
    for point in range(points):
        if is_open(agent, point):
            value += _gain(sums, point, sums[_SENT, point])
    return value
