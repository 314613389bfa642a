"""A recorded game's scenes and choices, as the viewer takes them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fogline.envs.actions import CAST
from fogline.envs.knowledge.events import Events
from fogline.envs.render.blows import blows_in
from fogline.envs.render.scene import Scene
from fogline.envs.render.scenery import Scenery
from fogline.envs.replay.folding import by_tick, states_at
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules
from fogline.envs.viewer.labels import Aims, action_name, aims_of, translated
from fogline.envs.world.records import World


def true_scenes(scenery: Scenery, truth: World, events: Events, combat: bool) -> list[Scene]:
    """`combat` says whether the recording has such events."""
    scenes = [
        replace(scenery.truth(truth, row, told), blows=blows_in(scenery.rules, told, unseen=False) if combat else None)
        for row, told in enumerate(by_tick(events))
    ]
    return scenery.effects.throughout(scenes)


def choices(
    rules: Rules, truth: World, events: Events, actions: Array, explanations: Sequence[Sequence[Any]]
) -> tuple[list[list[str | None]], list[list[Any]]]:
    """Each unit's action and explanation at each tick, in words."""
    kits, targets = truth.units.kit[0].tolist(), truth.units.target[1:].tolist()
    aims: list[dict[int, Aims]] = [
        {unit: {action: target} for unit, (action, target) in enumerate(zip(*rows, strict=True))}
        for rows in zip(actions.tolist(), targets, strict=True)
    ]
    # The truth has no target for a cast that was cut short at once, nor for those that a network only weighed.
    cut_short = (actions >= CAST) & (truth.units.target[1:] < 0)
    for team, own in enumerate(rules.units_of):
        ticks = [
            tick
            for tick, notes in enumerate(explanations)
            if cut_short[tick, own].any() or any("probabilities" in (note or ()) for note in notes[own])
        ]
        for tick, state in zip(ticks, states_at(rules, events, team, ticks), strict=True):
            aims[tick] |= aims_of(state)
    names: list[list[str | None]] = [
        [action_name(rules, unit, kits[unit], action, known[unit]) for unit, action in enumerate(row)]
        for row, known in zip(actions.tolist(), aims, strict=True)
    ]
    notes = [
        [translated(note, rules, unit, kits[unit], known[unit]) for unit, note in enumerate(row)]
        for row, known in zip(explanations, aims, strict=True)
    ]
    return names, notes
