"""Whose knowledge is shown: everyone's, a team's or one session's."""

from typing import NamedTuple

from fogline.envs.arena.checks import checked_team
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.model import find
from fogline.envs.support.errors import InputError, unknown, whole_number


class View(NamedTuple):
    team: int | None = None  # None in the all-seeing view
    session: int | None = None  # a place in the team


def checked_view(scenario: Scenario, team: int | str | None, session: int | None = None) -> View:
    """`team` is a Team ID, a team's name, or a unit's such as "red_1", which names the session too."""
    if team is None:
        if session is not None:
            raise InputError("a session is a place in a team: give the team too")
        return View()
    teams = [setup.name for setup in scenario.teams]
    if isinstance(team, str) and find(team, teams) is None:
        units = {f"{t.name}_{slot}": View(at, slot) for at, t in enumerate(scenario.teams) for slot in range(t.size)}
        if (name := find(team, list(units))) is None:
            raise unknown("unit", team, units) if find(team.rpartition("_")[0], teams) else unknown("team", team, teams)
        if session not in (None, units[name].session):
            raise InputError(f"{name} is session {units[name].session} of its team, not session {session!r}")
        return units[name]
    team = checked_team(scenario, team)
    return View(team, None if session is None else whole_number("session", session, 0, scenario.teams[team].size - 1))


def checked_unit(scenario: Scenario, unit: int | str) -> int:
    """A unit's number, from that or from its name."""
    names = [f"{team.name}_{slot}" for team in scenario.teams for slot in range(team.size)]
    if not isinstance(unit, str):
        return whole_number("unit", unit, 0, len(names) - 1)
    if (name := find(unit, names)) is None:
        raise unknown("unit", unit, names)
    return names.index(name)


def viewed_team(scenario: Scenario, team: int | str | None) -> int | None:
    """The Team ID of a view. None, the all-seeing one, stays None."""
    return None if team is None else checked_team(scenario, team)
