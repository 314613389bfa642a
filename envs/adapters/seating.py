"""Turn the faces' `opponent=`, `allies=`, `agent=` and `policies=` into a Seating."""

from collections.abc import Mapping
from typing import Any

from fogline.envs.arena import Arena
from fogline.envs.policies import policy_name
from fogline.envs.policies.seating import Seating
from fogline.envs.scenario.model import find
from fogline.envs.support.errors import InputError, unknown

# Defaults name their version, so that a program that relies on them keeps its results when a newer one appears.
DEFAULT_SCENARIO, DEFAULT_POLICY = "duel-v0", "utility-v0"


def cast_many(arena: Arena, opponent: Any, policies: Mapping[str, Any] | None) -> tuple[Seating, list[int]]:
    """Seat `opponent` on all teams but the first, and `policies` over that. Also gives the units left to the caller."""
    cast = [None if team.id == 0 else opponent for team in arena.teams for _ in team.sessions]
    _override(arena, cast, policies)
    free = [unit for unit, policy in enumerate(cast) if policy is None]
    if not free:
        raise InputError("policies play every session, so no agent is left; `evaluate` plays policies alone")
    return _seat(arena, cast), free


def cast_one(
    arena: Arena, agent: str | None, opponent: Any, allies: Any, policies: Mapping[str, Any] | None
) -> tuple[Seating, int, int]:
    """Seat policies on every session but `agent`. Also gives that one's unit and team."""
    if (name := arena.agents[0] if agent is None else find(agent, arena.agents)) is None:
        raise unknown("agent", agent, arena.agents)
    unit = arena.agents.index(name)
    own = next(team for team in arena.teams if team.units.start <= unit < team.units.stop)
    cast = [allies if team is own else opponent for team in arena.teams for _ in team.sessions]
    _override(arena, cast, policies)
    if policies and find(name, policies):
        raise InputError(f"{name} is the agent that you play, so it cannot be in policies")
    cast[unit] = None
    if unplayed := [
        other for other, policy in zip(arena.agents, cast, strict=True) if policy is None and other != name
    ]:
        raise InputError(f"no policy plays {', '.join(unplayed)}; 'idle' is the one that does nothing")
    return _seat(arena, cast), unit, own.id


def _override(arena: Arena, cast: list[Any], policies: Mapping[str, Any] | None) -> None:
    """Write `policies` into `cast`, which has an entry per unit. A session's own entry beats its team's."""
    if policies is None:
        return
    if not isinstance(policies, Mapping):
        raise InputError(f"policies maps teams or sessions to policies, as in {{'blue': 'rush'}}; not {policies!r}")
    places = {team.name: [session.unit for session in team.sessions] for team in arena.teams}
    places |= {name: [unit] for unit, name in enumerate(arena.agents)}
    given = {}
    for key, policy in policies.items():
        if (name := find(key, places)) is None:
            raise unknown("team or session", key, places)
        given[name] = policy
    for name in filter(given.__contains__, places):
        for unit in places[name]:
            cast[unit] = given[name]


def _seat(arena: Arena, cast: list[Any]) -> Seating:
    """Sessions of a team that have the same policy share a seat, so that it plays them as one squad."""
    seating = Seating(arena)
    for team in arena.teams:
        squads: dict[object, tuple[Any, list[int]]] = {}
        for slot, policy in enumerate(cast[team.units]):
            if policy is not None:
                same = policy_name(policy) if isinstance(policy, str) else id(policy)
                squads.setdefault(same, (policy, []))[1].append(slot)
        for policy, slots in squads.values():
            seating.seat(policy, team.id, sessions=slots)
    return seating
