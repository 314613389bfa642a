"""What comes before and after a match that a person plays: the scenario, the deal, the seats, and the replay's file."""

from pathlib import Path
from typing import Any

from fogline.envs.arena import Arena
from fogline.envs.arena.checks import checked_team
from fogline.envs.policies.seating import Seating
from fogline.envs.policies.trained_on import sides_for, tasks_of_specs
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, unknown, whole_number

_DEALS, _DEALS_PER_CARD = 500, 20  # seeds tried in search of a kit: at least, and for each card of the deck


def game_for(ours: list[Any], opponent: Any, team: int | str, scenario: Any, **options: Any) -> Scenario:
    """The scenario in which the policies `ours` play `team`. A pair among the options is (that team's, the others')."""
    sides = sides_for(tasks_of_specs(ours), tasks_of_specs([opponent]), scenario, **options)
    return sides.seated([checked_team(sides.scenario, team)])


def deal(arena: Arena, team: int, kit: str | None, seed: int) -> int:
    """Start the game. Returns the slot that the person takes, which is never one that is left out."""
    rules, first = arena.rules, whole_number("seed", seed, 0, 2**63)
    deck = rules.book.teams[team].kits or rules.kit_names
    if kit is not None and kit not in deck:
        raise unknown("kit", kit, dict.fromkeys(deck))
    for seed in range(first, first + max(_DEALS, _DEALS_PER_CARD * len(deck))):
        arena.reset(seed=[seed])
        taking_part = arena.teams[team].sessions[: arena.world.sides.size[0, team]]
        dealt = [session.kit[0] for session in taking_part]
        if kit is None or kit in dealt:
            return 0 if kit is None else dealt.index(kit)
    raise InputError(f"{arena.scenario.name} never deals the kit {kit!r} to this team")


def seat_policies(arena: Arena, team: int, person: int | None, allies: Any, opponent: Any) -> Seating:
    """`allies` play all of `team` but the slot of the `person`, if there is one. `opponent` plays the other teams."""
    seating = Seating(arena)
    if slots := [slot for slot in range(len(arena.teams[team].sessions)) if slot != person]:
        seating.seat(allies, team, slots)
    for other in arena.teams:
        if other.id != team:
            seating.seat(opponent, other.id)
    return seating


def replay_path(out: Path, scenario: str) -> Path:
    if out.suffix.lower() == ".fogreplay" and not out.is_dir():
        return out
    if not out.is_dir() and (out.suffix or out.exists()):
        raise InputError(f"out must be a .fogreplay file or a folder, not {out}")
    stem = "".join(letter if letter.isalnum() else "-" for letter in scenario)
    paths = (out / f"{stem}-{number:03}.fogreplay" for number in range(1, 10**9))
    return next(path for path in paths if not path.exists())
