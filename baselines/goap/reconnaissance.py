"""The compiled reading of the squads' situation, into a Report each."""

from typing import Any

from fogline.baselines.common.agent import NO_CELL, Agent, next_world
from fogline.baselines.common.compiled import at, boxed, f32, inline, signed
from fogline.baselines.common.goals import NO_GOAL, delivery, list_posts
from fogline.baselines.common.roster import enemies_near, freshest, is_known, living_foes, member, rivals
from fogline.baselines.common.terrain import cell_of, ground, heading, walk, way
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.marking import make_contact
from fogline.baselines.goap.postings import post
from fogline.baselines.goap.radio import forget, listen, speak
from fogline.baselines.goap.reports import Campaign, Report, serves
from fogline.baselines.goap.routes import way_round
from fogline.baselines.goap.squads import disband
from fogline.baselines.utility.objectives import Search, heeded, lair, leg, next_place, quarry, resumed
from fogline.baselines.utility.timing import PARTY_BITS
from fogline.envs.knowledge.records import NEVER
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.modes import ELIMINATION, MODDED, RAID, TO_CARRY, TO_WORK

_ABSENT = 8000  # added to the way of a member that does not count


def reconnoitre(
    fields: Any,
    doctrines: Array,
    ends: Array,
    waypoints: Array,
    vocabularies: Array,
    heard: Array,
    tips: Array,
    campaigns: Array,
    plans: Array,
    blank: Array,
    reports: Array,
) -> None:
    """Each of the `reports` starts as the `blank` one. A squad's members are the slots between two `ends`.

    Without `waypoints`, what the shipped playbooks read only on an errand, or never at a post, is left out.
    `heard` is (worlds, team size) for a session that uses its radio, and else empty.
    """
    agent, doctrine, thorough = boxed(fields), doctrines[0], waypoints.size > 0
    while next_world(agent):
        campaign, squads = campaigns[agent.world, agent.body], reports[agent.row]
        for number in range(len(squads)):
            squads[number] = blank[0]
        if not resumed(campaign.search, agent):
            campaign.planned, campaign.open_posts = NEVER, 0
            forget(campaign.news)
            for number in range(len(squads)):
                campaign.point[number] = campaign.via[number] = NO_CELL
                disband(plans[agent.world, agent.body, number])
        squads[0].due, campaign.planned = campaign.planned != agent.tick, agent.tick
        taking_part = agent.team_size - agent.now.absent[agent.team]  # A squad may be left with no member.
        for number in range(len(squads)):
            squads[number].first, squads[number].end = (
                min(ends[number], taking_part),
                min(ends[number + 1], taking_part),
            )
            _muster(agent, doctrine, squads[number])
            _deliver(agent, doctrine, squads[number])
        make_contact(agent, doctrine, squads)
        list_posts(agent, heeded(campaign.search, tips[agent.row]))
        if len(heard):
            listen(agent, doctrine, vocabularies[0], heard[agent.row], squads, campaign.news)
        # A raid's one goal is not shared out: a runner goes there, and the rest screen it.
        posted = agent.open_posts != 0 and agent.game.mode != RAID
        _survey(agent, doctrine, campaign, squads[0], thorough or not posted)
        if posted:
            post(agent, doctrine, campaign, squads)
        for number in range(len(squads)):
            if not squads[number].runs_errand:
                _aim(agent, squads[number], posted, squads[0].trail)
            _march(agent, doctrine, squads[number], number)
            if squads[number].posted and agent.posts[at(squads[number].point)].kind == TO_WORK:
                squads[number].runs_errand = squads[number].to_target <= squads[number].radius
        if len(heard):
            campaign.news.word = speak(agent, doctrine, vocabularies[0], squads)
        for number in range(len(squads) if thorough or not posted else 0):
            _cooperate(agent, doctrine, squads, number)
        for number in range(len(squads)):
            _join(agent, doctrine, squads, number)
        for number in range(len(squads) if thorough else 0):
            via = _detour(agent, doctrine, squads[number], campaign.via[number], waypoints[agent.now.board])
            campaign.via[number], squads[number].way_round = via, squads[number].target if via == NO_CELL else via
            if via != NO_CELL and squads[number].runs_errand:
                squads[number].radius = min(squads[number].radius, 1)


@inline
def _muster(agent: Agent, doctrine: Doctrine, squad: Report) -> None:
    full = 0
    for slot in range(squad.first, squad.end):
        if serves(agent, doctrine, slot):
            unit = member(agent, slot)
            squad.strength, squad.health = squad.strength + 1, squad.health + unit.health
            squad.has_healer |= agent.styles[at(unit.kit)].heals != 0
            squad.carries |= unit.carrying > 0
            full += agent.kits[at(unit.kit)].health
    squad.health_share = squad.health / max(full, 1)


@inline
def _survey(agent: Agent, doctrine: Doctrine, campaign: Campaign, team: Report, thorough: bool) -> None:
    """What concerns the whole team goes into its first squad's report."""
    team.enemy_known = is_known(agent, agent.roster[at(freshest(agent))], doctrine.memory)
    if not thorough:
        return
    search, news = campaign.search, campaign.news
    place = _raiders_place(agent, doctrine, search) if agent.game.mode == RAID else next_place(agent, search)
    if news.sighted_until >= agent.tick:
        place, team.enemy_known = signed(news.sighted), True
    team.trail, team.rivals = quarry(agent, search, place), rivals(agent)
    team.lair = lair(agent) if team.rivals > 1 else agent.board.centre
    alone, plain = agent.team_size == 1, agent.styles[at(member(agent, 0).kit)].plain > 0
    if team.rivals <= 1 and agent.tick < doctrine.patience and not (alone and plain):
        team.lair, forward = lair(agent), doctrine.forward_alone if alone else doctrine.forward
        for _ in range(signed(forward * way(agent, team.lair, agent.board.centre))):
            team.lair = walk(agent, team.lair, agent.board.centre)


@inline
def _raiders_place(agent: Agent, doctrine: Doctrine, search: Search) -> int:
    """The enemy must cross the map to a site that is far from its home, and then go back."""
    rival, number = (agent.team + 1) % len(agent.teams), leg(search, agent)
    if agent.now.scores[rival] > 0 or agent.tick >= doctrine.stakeout:
        return signed(agent.frame.rival_home)
    theirs = agent.frames[agent.now.map, rival]
    site = agent.frame.objective_in[theirs.site[(number - 1) % max(theirs.sites, 1)]]
    return signed(agent.board.objective_cell[site] if number else agent.board.centre)


@inline
def _deliver(agent: Agent, doctrine: Doctrine, squad: Report) -> None:
    """A squad with a carrier has its target, whatever the posts are."""
    for slot in range(squad.first, squad.end if squad.carries else 0):
        unit = member(agent, slot)
        goal = delivery(agent, cell_of(agent, unit)) if unit.carrying and serves(agent, doctrine, slot) else NO_GOAL
        if goal != NO_GOAL:
            squad.target, squad.radius = agent.now.goal_cell[goal], agent.now.goal_radius[goal]
            squad.runs_errand = squad.target_won = True


@inline
def _aim(agent: Agent, squad: Report, posted: bool, trail: int) -> None:
    squad.posted, squad.target, squad.radius = posted, trail, agent.game.radius
    if posted:
        place = agent.posts[at(squad.point)]
        squad.target, squad.radius, squad.target_won = place.cell, place.radius, place.owner == agent.team
    elif agent.open_posts:
        squad.target, squad.target_won = agent.now.goal_cell[0], agent.now.goal_kind[0] == TO_CARRY


@inline
def _march(agent: Agent, doctrine: Doctrine, squad: Report, number: int) -> None:
    squad.to_target = 2 * _ABSENT
    for slot in range(squad.first, squad.end):
        cell = cell_of(agent, member(agent, slot))
        steps = way(agent, cell, squad.target) + _ABSENT * (not serves(agent, doctrine, slot))
        if steps < squad.to_target:
            squad.to_target, squad.leader = steps, cell
    for slot in range(squad.first, squad.end if squad.strength > 1 else 0):
        if serves(agent, doctrine, slot):
            squad.spread = max(squad.spread, way(agent, cell_of(agent, member(agent, slot)), squad.leader))
    cell = signed(squad.leader)
    for _ in range(2):
        cell = walk(agent, cell, squad.target)
        squad.door_ahead |= ground(agent, cell).door_bit & agent.closed != 0
    side = heading(agent, squad.target, squad.leader) + (2 if number % 2 else -2) & 7
    squad.flank = squad.target + agent.strides[side] * min(ground(agent, squad.target).rays[side], 4)


@inline
def _cooperate(agent: Agent, doctrine: Doctrine, squads: Rows[Report], number: int) -> None:
    squad, other, last = squads[number], squads[number - 1], squads[len(squads) - 1]
    engaged, loaded, fallen = 0, False, True
    for each in range(len(squads)):
        engaged, loaded = engaged + squads[each].health * squads[each].contact, loaded or squads[each].carries
    ours = engaged if agent.game.mode == ELIMINATION else squad.health
    squad.outmatched = squad.opposed > ours * f32(doctrine.outmatched)
    squad.has_support = len(squads) > 1 and other.strength > 0
    squad.refuge = other.leader if squad.has_support else squads[0].lair
    for slot in range(last.first, last.end):
        fallen &= member(agent, slot).alive == 0  # Deaths are public: out of sight is not dead.
    chosen = number == len(squads) - 1 or fallen or living_foes(agent) <= doctrine.remnant
    if agent.game.mode != MODDED:
        squad.runs_errand = (squad.carries if loaded else chosen) and squad.strength > 0


@inline
def _join(agent: Agent, doctrine: Doctrine, squads: Rows[Report], number: int) -> None:
    squad = squads[number]
    for earlier in range(number):
        if _share_mission(agent, squad, squads[earlier]):
            squad.party, squad.defenders = squads[earlier].party, squads[earlier].defenders
            return
    squad.defenders = enemies_near(agent, signed(squad.target), doctrine.vicinity, doctrine.memory)
    for later in range(number, len(squads)):
        members = _slots_below(squads[later].end) ^ _slots_below(squads[later].first)
        squad.party |= members * _share_mission(agent, squad, squads[later])


@inline
def _share_mission(agent: Agent, squad: Report, other: Report) -> bool:
    return other.target == squad.target and (agent.game.mode != RAID or other.runs_errand == squad.runs_errand)


@inline
def _slots_below(slot: int) -> int:
    return ~(-1 << min(signed(slot), PARTY_BITS))


@inline
def _detour(agent: Agent, doctrine: Doctrine, squad: Report, via: int, waypoints: Array) -> int:
    """The waypoint by which an errand keeps clear of where the enemy was last seen, or NO_CELL."""
    enemy = agent.roster[at(freshest(agent))]
    # Until it is seen, the enemy is expected to cross the middle.
    danger = cell_of(agent, enemy) if enemy.seen >= 0 else signed(agent.board.centre)
    age = agent.tick - enemy.seen if enemy.seen >= 0 else agent.tick + doctrine.guess
    if age >= doctrine.wariness or squad.to_target <= 3:
        return NO_CELL
    start, goal = signed(squad.leader), signed(squad.target)
    via = NO_CELL if way(agent, start, max(via, 0)) <= 1 else via
    # Thinking a way through is dear, so it is done every few ticks.
    if agent.tick % 4 or not squad.runs_errand:
        return via
    fear = doctrine.fear * (1 - age / doctrine.wariness)
    best = way_round(agent, waypoints, start, goal, goal if via == NO_CELL else via, danger, fear, doctrine.passed)
    return NO_CELL if best == goal else best
