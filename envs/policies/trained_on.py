"""The task that a learned policy was trained on, which is the one that it plays unless the user names another."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fogline.envs.policies.making import make_policy
from fogline.envs.policies.names import PolicyName
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.by_team import Radio, is_pair, is_radio_by_team
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.scenario.mods import ModSpec
from fogline.envs.scenario.option_text import option_text
from fogline.envs.scenario.schema import CHANGED, own_mods
from fogline.envs.support.errors import InputError

TEST_POOLS = {"test_maps": "maps", "test_kits": "kit_pool"}  # each flag in a file, and its key in a scenario


@dataclass(frozen=True)
class TrainedOn:
    """The attribute `trained_on` of a policy that was loaded from a run, a checkpoint or an exported model."""

    title: str  # the scenarios' names
    scenarios: tuple[Scenario, ...] = ()  # empty if a file has only the name of a user's scenario
    seat: int | None = None  # the Team ID that it played against others; None after pure self-play
    met: Mapping[str, bool] = field(default_factory=dict, hash=False)  # the `TEST_POOLS` that it ever trained on

    def seat_in(self, scenario: Scenario) -> int | None:
        """Its own seat, if these are the teams that it learnt with and their sides differ."""
        known = any(own.teams == scenario.teams for own in self.scenarios)
        return self.seat if known and sides_differ(scenario) else None


def trained_on(policy: Any) -> TrainedOn | None:
    found = getattr(policy, "trained_on", None)
    return found if isinstance(found, TrainedOn) else None


@dataclass(frozen=True)
class Sides:
    """A game of one policy against another, in which each may keep a vision and a radio of its own in every seat."""

    scenario: Scenario  # Where there is a pair, all teams have the first policy's value here.
    pairs: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)  # by option: the first policy's, the other's

    def seated(self, teams: Container[int]) -> Scenario:
        """The scenario in which the first policy plays these teams."""
        order = [0 if team in teams else 1 for team in range(len(self.scenario.teams))]
        by_team: dict[str, Any] = {option: [pair[side] for side in order] for option, pair in self.pairs.items()}
        return load_scenario(self.scenario, **by_team)


def scenario_for(
    tasks: Iterable[TrainedOn | None],
    scenario: str | os.PathLike[str] | Scenario | None,
    maps: str | None = None,
    vision: Any = None,
    kits: str | None = None,
    *,
    radio: Any = None,
    mods: Any = None,
) -> Scenario:
    """The scenario to play. Where it, its vision, radio or mods are not named, they are what the policies learnt with.

    The options are `load_scenario`'s. A policy that was trained with a pair brings its own value, for all teams.
    """
    known = [task for task in tasks if task is not None]
    game = _game_for(known, scenario, maps, kits, mods)
    for option, given in (("vision", vision), ("radio", radio)):
        if scenario is None or option not in game.model_fields_set:
            game = _with_own(game, option, known, given)
        game = load_scenario(game, **{option: given})
    return game


def scenario_for_specs(
    specs: Iterable[Any],
    scenario: str | os.PathLike[str] | Scenario | None,
    maps: str | None,
    vision: Any,
    kits: str | None,
    *,
    radio: Any = None,
    mods: Any = None,
) -> Scenario:
    """The same, for policies that are yet to be made."""
    return scenario_for(tasks_of_specs(specs), scenario, maps, vision, kits, radio=radio, mods=mods)


def tasks_of_specs(specs: Iterable[Any]) -> list[TrainedOn | None]:
    """The tasks of policies that are yet to be made. Only those that name a file are opened."""
    known = (spec for spec in specs if not isinstance(spec, str) or PolicyName.of(spec).file)
    return [trained_on(make_policy(spec)) for spec in known if spec is not None]


def sides_for(
    ours: Iterable[TrainedOn | None],
    theirs: Iterable[TrainedOn | None],
    scenario: str | os.PathLike[str] | Scenario | None,
    maps: str | None = None,
    vision: Any = None,
    kits: str | None = None,
    *,
    radio: Any = None,
    mods: Any = None,
) -> Sides:
    """As `scenario_for`, for two sides. A pair is (ours, theirs), and a learned policy brings its own pair."""
    first, second = ([task for task in side if task is not None] for side in (ours, theirs))
    game, pairs = _game_for(first + second, scenario, maps, kits, mods), {}
    for option, given in (("vision", vision), ("radio", radio)):
        if scenario is None or option not in game.model_fields_set:
            given = _own_pair(option, first, second) if given is None else given
            game = _with_own(game, option, first + second, given)
        if is_pair(given):
            paired: dict[str, Any] = {option: checked_pair(option, given)}
            pair = _of_teams(load_scenario(game, **paired), option)[:2]
            given = pair[0] or False
            if pair[0] != pair[1]:
                pairs[option] = pair
        game = load_scenario(game, **{option: given})
    return Sides(game, pairs)


def checked_pair(option: str, given: Sequence[Any]) -> tuple[Any, Any]:
    if len(given) != 2:
        raise InputError(f"{option} must be one value, a table by team or a pair, not {len(given)} values")
    return given[0], given[1]


def stated(scenario: Scenario) -> Scenario:
    """The same game, to which no learned policy brings a vision, a radio or a mod of its own."""
    return load_scenario(scenario, vision=scenario.vision, radio=scenario.radio or False, mods=[])


def _game_for(
    tasks: list[TrainedOn],
    scenario: str | os.PathLike[str] | Scenario | None,
    maps: str | None,
    kits: str | None,
    mods: Any,
) -> Scenario:
    game = _own_scenario(tasks) if scenario is None else load_scenario(scenario)
    if scenario is None and kits is None and len(pools := sorted({task.scenarios[0].kit_pool for task in tasks})) > 1:
        raise InputError(f"the policies were trained with the kits {' and '.join(pools)}: name the kits to play with")
    if mods is not None and not mods:
        if scenario is None and (brought := own_mods(game)):
            game = game.override(mods=[mod for mod in game.mods if mod not in brought])
    elif "mods" not in game.model_fields_set:
        game = _with_own_mods(game, tasks, given=mods is not None)
    return load_scenario(game, maps=maps, kits=kits, mods=mods)


def _mods_in(game: Scenario, task: TrainedOn) -> tuple[ModSpec, ...] | None:
    """The game's mods, and those that the policy's run added to them. None if it trained in other scenarios."""
    name = game.name.removesuffix(CHANGED)
    own = next((each for each in task.scenarios if each.name.removesuffix(CHANGED) == name), None)
    if own is None or [mod.name for mod in own.mods[: len(game.mods)]] != [mod.name for mod in game.mods]:
        return None
    if own.name != name and game.name == name and not own_mods(game):
        return own.mods  # with the settings that the run gave a shipped one
    return (*game.mods, *own.mods[len(game.mods) :])


def _with_own_mods(game: Scenario, tasks: list[TrainedOn], given: bool) -> Scenario:
    """With the mods that the policies learnt this scenario with. Where they disagree, the `given` ones decide."""
    found = [mods for task in tasks if (mods := _mods_in(game, task)) is not None]
    if len(set(found)) > 1 and not given:
        raise InputError(
            f"the policies were trained in {game.name} with different mods: name those to play with, or none, "
            "as mods=[] or --mod off"
        )
    modded = [mods for mods in found if mods != game.mods]
    return game.override(mods=modded[0]) if len(set(modded)) == 1 else game


def _of_teams(scenario: Scenario, option: str) -> tuple[Any, ...]:
    return scenario.visions if option == "vision" else scenario.radios


def _trained_pair(task: TrainedOn, option: str) -> tuple[Any, Any]:
    """Its own vision or radio, and its opponents'. Both are the table by team, if no pair says the same."""
    values = list(_of_teams(task.scenarios[0], option))
    if task.seat is not None and task.seat < len(values):  # An export may be for a scenario with fewer teams.
        own = values.pop(task.seat)
        if len(set(values)) == 1:
            return own, values[0]
    table = getattr(task.scenarios[0], option)
    return table, table


def _own_pair(option: str, ours: list[TrainedOn], theirs: list[TrainedOn]) -> tuple[Any, Any] | None:
    """A pair that one of the policies was trained with, if it gives every policy its own value."""
    first = [_trained_pair(task, option) for task in ours if task.scenarios]
    second = [_trained_pair(task, option)[::-1] for task in theirs if task.scenarios]
    for pair in first + second:
        suits_all = all(each[0] == pair[0] for each in first) and all(each[1] == pair[1] for each in second)
        if pair[0] != pair[1] and suits_all:
            return pair
    return None


def _with_own(game: Scenario, option: str, tasks: list[TrainedOn], given: Any) -> Scenario:
    """With the policies' own vision or radio. One radio that is `given`, such as True, builds on theirs."""
    values = list(dict.fromkeys(_trained_pair(task, option)[0] for task in tasks if task.scenarios))
    if given is not None:
        values = [] if is_radio_by_team(given) else [each for each in values if isinstance(each, Radio)][:1]
    if len(values) > 1:
        told = " and ".join(sorted(map(option_text, values)))
        raise InputError(f"the policies were trained under the {option}s {told}: name one")
    if not values or values[0] == getattr(game, option):
        return game
    own: dict[str, Any] = {option: values[0] or False}
    return load_scenario(game, **own)


def _own_scenario(tasks: list[TrainedOn]) -> Scenario:
    if not tasks:
        return load_scenario(DEFAULT_SCENARIO)
    for task in tasks:
        if not task.scenarios:
            raise InputError(f"a policy was trained on {task.title}, whose values its file lacks: name the scenario")
    for candidate in tasks[0].scenarios:
        if all(_game(candidate) in map(_game, task.scenarios) for task in tasks):
            return candidate
    titles = " and ".join(dict.fromkeys(task.title for task in tasks))
    raise InputError(f"the policies were trained on different scenarios ({titles}): name the scenario")


def _game(scenario: Scenario) -> dict[str, Any]:
    return scenario.model_dump(exclude={"description", "maps", "kit_pool", "vision", "radio"})


def sides_differ(scenario: Scenario) -> bool:
    """Whether the teams differ in size, kits, vision or radio, or in how the fixed map looks from their side."""
    if isinstance(scenario.vision, Mapping) or isinstance(scenario.radio, Mapping):
        return True
    game_map, sides = scenario._fixed_map(), set()
    for team, spawns in zip(scenario.teams, game_map.spawns, strict=True):
        picture = game_map.terrain.astype(int)
        for mark, cells in ((-1, game_map.objectives), (-2, spawns)):
            for x, y in cells:
                picture[y, x] = mark
        for (x, y), sign in game_map.tiles:
            picture[y, x] = -3 - list(scenario.tiles).index(sign)
        view = np.rot90(picture, -team.rotation // 90).tolist() if scenario.maps in ("fixed", "mixed") else None
        deck = sorted(team.kits) if scenario.kit_pool in ("fixed", "mixed") else None
        sides.add(repr((team.min_size or team.size, team.size, deck, view)))
    return len(sides) > 1
