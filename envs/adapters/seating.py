"""Turn the adapters' `opponent=`, `allies=`, `agent=` and `policies=` into a Seating."""

from collections.abc import Mapping
from typing import Any

from fogline.envs.arena import Arena
from fogline.envs.policies import policy_name
from fogline.envs.policies.seating import Seating
from fogline.envs.scenario.model import find
from fogline.envs.support.errors import InputError, unknown

V0_POLICY = "utility-v0"  # The opponent and the allies of the `-v0` Gymnasium ids, which are benchmarks.


def seat_opponents(arena: Arena, opponent: Any, policies: Mapping[str, Any] | None) -> Seating:
    """Seat `opponent` on all teams but the first, and `policies` over that."""
    lineup = _lineup(arena, 0, None, opponent, policies)
    if all(policy is not None for policy in lineup):
        raise InputError("policies play every session, so no agent is left; `evaluate` plays policies alone")
    return _seat(arena, lineup)


def seat_around(
    arena: Arena, agent: str | None, opponent: Any, allies: Any, policies: Mapping[str, Any] | None
) -> tuple[Seating, int, int]:
    """Seat policies on every session but `agent`. Also gives that one's unit and team."""
    if (name := arena.agents[0] if agent is None else find(agent, arena.agents)) is None:
        raise unknown("agent", agent, arena.agents)
    unit = arena.agents.index(name)
    team = int(arena.rules.team_of[unit])
    lineup = _lineup(arena, team, allies, opponent, policies)
    if policies and find(name, policies):
        raise InputError(f"{name} is the agent that you play, so it cannot be in policies")
    lineup[unit] = None
    if unplayed := [arena.agents[other] for other, policy in enumerate(lineup) if policy is None and other != unit]:
        raise InputError(f"no policy plays {', '.join(unplayed)}; 'idle' is the one that does nothing")
    return _seat(arena, lineup), unit, team


def _lineup(arena: Arena, own: int, allies: Any, opponent: Any, policies: Mapping[str, Any] | None) -> list[Any]:
    """Each unit's policy: its session's entry in `policies`, or else its team's, or else `allies` or `opponent`."""
    policies = {} if policies is None else policies
    if not isinstance(policies, Mapping):
        raise InputError(f"policies maps teams or sessions to policies, as in {{'blue': 'rush'}}; not {policies!r}")
    places = [*(team.name for team in arena.teams), *arena.agents]
    given = {}
    for key, policy in policies.items():
        if (name := find(key, places)) is None:
            raise unknown("team or session", key, places)
        given[name] = policy
    teams = [given.get(team.name, allies if team.id == own else opponent) for team in arena.teams]
    return [given.get(name, teams[team]) for name, team in zip(arena.agents, arena.rules.team_of, strict=True)]


def _seat(arena: Arena, lineup: list[Any]) -> Seating:
    """Sessions of a team that have the same policy share a seat, so that it plays them as one squad."""
    seating = Seating(arena)
    for team in arena.teams:
        squads: dict[object, tuple[Any, list[int]]] = {}
        for slot, policy in enumerate(lineup[team.units]):
            if policy is not None:
                same = policy_name(policy) if isinstance(policy, str) else id(policy)
                squads.setdefault(same, (policy, []))[1].append(slot)
        for policy, slots in squads.values():
            seating.seat(policy, team.id, sessions=slots)
    return seating
