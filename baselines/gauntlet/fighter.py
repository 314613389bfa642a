"""The one way in which all tricks fight: drink when low, answer a wind-up, hit what is in range, or else heal."""

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import at, inline, signed
from fogline.baselines.gauntlet.armoury import ABOVE_ALL, Armoury
from fogline.baselines.gauntlet.view import Style, sees
from fogline.envs.actions import IDLE, POTION
from fogline.envs.support.columns import Array


@inline
def fight(agent: Agent, armoury: Armoury, style: Style, fires: bool) -> int:
    """A cast or a potion, or idle if it has none to use."""
    wounds = agent.kits[at(agent.me.kit)].health - agent.me.health
    if agent.legal >> POTION & 1 and wounds >= agent.game.potion:
        return POTION
    if not fires or not agent.casts:
        return IDLE
    action = _parry(agent, armoury) if sees(agent) and style.parries else IDLE
    if action == IDLE and sees(agent):
        action = _strike(agent, armoury, style)
    return _mend(agent, armoury, wounds) if action == IDLE and style.mends else action


@inline
def _offered(agent: Agent, casts: int, target: int) -> int:
    """The set of the skills among `casts` that can be cast at a target."""
    skills = 0
    for slot in range(agent.game.skill_slots):
        skills |= ((agent.casts & casts) >> slot * agent.game.target_slots + target & 1) << slot
    return skills


@inline
def _best(agent: Agent, table: Array, casts: int, target: int) -> int:
    """The best of `casts` at a target, by one of the armoury's tables, or idle."""
    action = table[at(agent.me.kit), at(_offered(agent, casts, target))]
    return IDLE if action == IDLE else action + target


@inline
def _parry(agent: Agent, armoury: Armoury) -> int:
    action = _best(agent, armoury.breaker, agent.casts, 0) if agent.enemies[0].windup > 1 else IDLE
    return _best(agent, armoury.shield, agent.casts, 0) if action == IDLE and _is_aimed_at(agent) else action


@inline
def _is_aimed_at(agent: Agent) -> bool:
    """By a wind-up that does damage."""
    for slot in range(agent.known):
        enemy = agent.roster[at(agent.enemies[slot].unit)]
        aims = agent.enemies[slot].windup > 0 and enemy.target == agent.unit
        if aims and agent.skills[at(enemy.kit), at(max(enemy.skill, 0))].damage:
            return True
    return False


@inline
def _strike(agent: Agent, armoury: Armoury, style: Style) -> int:
    attacks, target, least = (armoury.worthy if style.thrift else armoury.attacks)[at(agent.me.kit)], 0, ABOVE_ALL
    for slot in range(agent.known):
        health = signed(agent.enemies[slot].health) * style.focus
        if health < least and _offered(agent, attacks, slot):
            target, least = slot, health
    hard = style.heavy + agent.enemies[target].exposed > 1
    return _best(agent, armoury.heavy if hard else armoury.quick, attacks, target)


@inline
def _mend(agent: Agent, armoury: Armoury, wounds: int) -> int:
    """A heal for whoever needs it most, if none of it is wasted."""
    cures = armoury.cures[at(agent.me.kit)]
    target, most = 0, signed(wounds) * (_offered(agent, cures, 0) != 0)
    for slot in range(agent.present):
        need = signed(agent.kits[at(agent.allies[slot].kit)].health - agent.allies[slot].health)
        if need > most and _offered(agent, cures, slot + 1):
            target, most = slot + 1, need
    return _best(agent, armoury.cure, cures, target) if most >= armoury.most_healed[at(agent.me.kit)] else IDLE
