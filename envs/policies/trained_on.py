"""The task that a learned policy was trained on, which is the one that it plays unless the user names another."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline.envs.policies.making import make_policy
from fogline.envs.policies.names import PolicyName
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.support.errors import InputError

DEFAULT_SCENARIO = "duel-v0"


@dataclass(frozen=True)
class TrainedOn:
    """The attribute `trained_on` of a policy that was loaded from a run, a checkpoint or an exported model."""

    title: str  # the scenarios' names
    scenarios: tuple[Scenario, ...] = ()  # empty if a file has only the name of a user's scenario
    seat: int | None = None  # the Team ID that it played against others; None after pure self-play
    test_maps: bool = False  # whether it has ever trained on them
    test_kits: bool = False

    def seat_in(self, scenario: Scenario) -> int | None:
        """Its own seat, if these are the teams that it learnt with and their sides differ."""
        known = any(own.teams == scenario.teams for own in self.scenarios)
        return self.seat if known and sides_differ(scenario) else None


def trained_on(policy: Any) -> TrainedOn | None:
    found = getattr(policy, "trained_on", None)
    return found if isinstance(found, TrainedOn) else None


def scenario_for(
    tasks: Iterable[TrainedOn | None],
    scenario: str | os.PathLike[str] | Scenario | None,
    maps: str | None = None,
    vision: str | None = None,
    kits: str | None = None,
) -> Scenario:
    """The scenario to play. Where it or its vision is not named, it is the one that the policies were trained on."""
    known = [task for task in tasks if task is not None]
    game = _own_scenario(known) if scenario is None else load_scenario(scenario)
    if scenario is None and kits is None and len(pools := sorted({task.scenarios[0].kit_pool for task in known})) > 1:
        raise InputError(f"the policies were trained with the kits {' and '.join(pools)}: name the kits to play with")
    if vision is None and (scenario is None or "vision" not in game.model_fields_set):
        visions = sorted({task.scenarios[0].vision for task in known if task.scenarios})
        if len(visions) > 1:
            raise InputError(f"the policies were trained under the visions {' and '.join(visions)}: name one")
        vision = next((each for each in visions if each != game.vision), None)
    return load_scenario(game, maps=maps, kits=kits, vision=vision)


def scenario_for_specs(
    specs: Iterable[Any],
    scenario: str | os.PathLike[str] | Scenario | None,
    maps: str | None,
    vision: str | None,
    kits: str | None,
) -> Scenario:
    """The same, for policies that are yet to be made. Only those that name a file are opened."""
    known = (spec for spec in specs if not isinstance(spec, str) or PolicyName.of(spec).file)
    return scenario_for(
        (trained_on(make_policy(spec)) for spec in known if spec is not None), scenario, maps, vision, kits
    )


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
    return scenario.model_dump(exclude={"description", "maps", "kit_pool", "vision"})


def sides_differ(scenario: Scenario) -> bool:
    """Whether the teams differ in size or kits, or in how the scenario's own map looks from their side."""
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
