"""What units chose to do over a game, and the scores behind the choices."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.actions import action_key
from fogline.envs.render.views import checked_unit, viewed_team
from fogline.envs.replay import Replay
from fogline.envs.support.errors import InputError, unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = ("action", "goal", "plan", "source", "executed")
# Okabe and Ito's colours, then Paul Tol's muted ones. Beyond those, hatching tells labels apart.
_COLORS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#f0e442", "#332288", "#999933", "#882255")
_HATCHES = ("", "////", "....", "xxxx")
_ACTIVE = "#ffd98a"


def action_timeline(replay: Replay, team: int | str | None = None, show: str = "action") -> "Figure":
    """Plot a strip for each unit, coloured by what it was doing at each tick. It is blank while the unit is dead.

    Args:
        replay: The game.
        team: A Team ID or name, to show only its units. The default is all.
        show: `"executed"` is the kind of action that was played. `"action"` is the explained action of a policy that
            gives `scores`, and otherwise the executed one. `"goal"`, `"plan"` (its current step) and `"source"` are
            those keys of the explanations.

    Returns:
        The figure.
    """
    from matplotlib.patches import Patch

    from fogline.envs.plots.figure import InlineFigure, literal

    if show not in _SHOWN:
        raise unknown("thing to show", show, _SHOWN)
    backdrop, chosen = replay._scenery.backdrop, viewed_team(replay.scenario, team)
    playing = np.flatnonzero(replay.truth.taking_part(replay.rules)[0]).tolist()
    units = [unit for unit in playing if chosen in (None, backdrop.units[unit].team)]
    strips = [[_label(replay, tick, unit, show) for tick in range(replay.ticks)] for unit in units]
    labels = [label for label, _ in Counter(filter(None, itertools.chain(*strips))).most_common()]
    if not labels:
        raise InputError(f"the replay holds no {show!r} for these units: their policies did not explain one")
    styles = itertools.cycle(itertools.product(_HATCHES, _COLORS))
    looks: dict[str, dict[str, Any]] = {
        label: {"facecolor": color, "hatch": hatch, "edgecolor": "white", "linewidth": 0}
        for label, (hatch, color) in zip(labels, styles, strict=False)
    }
    figure = InlineFigure(figsize=(9, 1.2 + max(0.28 * len(units), 0.21 * len(labels))), layout="constrained")
    axes = figure.subplots()
    for row, strip in enumerate(strips):
        for label, look in looks.items():
            if spans := [(start, length) for name, start, length in _runs(strip) if name == label]:
                axes.broken_barh(spans, (row - 0.4, 0.8), label=literal(label), **look)
    axes.set_yticks(range(len(units)), [literal(_title(replay, unit)) for unit in units])
    axes.set(xlabel="tick", xlim=(0, replay.ticks), ylim=(len(units) - 0.5, -0.5))
    axes.set_title(literal(f"{backdrop.name}: {' vs '.join(replay.players)}"), fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    handles = [Patch(**look) for look in looks.values()]
    figure.legend(handles, list(map(literal, labels)), loc="outside right upper", frameon=False, fontsize="small")
    return figure


def utility_curves(replay: Replay, unit: int | str = 0) -> "Figure":
    """Plot the score of each of a unit's options through the game, shaded while it was the chosen one.

    Args:
        replay: A game in which the unit's policy explained its `scores`, as `utility` does.
        unit: The unit's number, or its name such as `"red_0"`.

    Returns:
        The figure.
    """
    from fogline.envs.plots.figure import InlineFigure, literal

    number = checked_unit(replay.scenario, unit)
    lives = replay.truth.units.health[:, number] > 0
    notes = [(row[number] or {}) if alive else {} for row, alive in zip(replay.explanations, lives, strict=False)]
    actions = dict.fromkeys(name for note in notes for name in note.get("scores", ()))
    if not actions:
        name = replay._scenery.backdrop.units[number].name
        raise InputError(f"the replay holds no utility scores for {name} ({replay.unit_players[number]})")
    curves = {name: np.array([note.get("scores", {}).get(name) for note in notes], float) for name in actions}
    curves = {name: curve for name, curve in curves.items() if np.nan_to_num(curve).any()} or curves

    # A lane each: a dozen curves on one pair of axes cannot be told apart.
    figure = InlineFigure(figsize=(9, 0.9 + 0.4 * len(curves)), layout="constrained")
    lanes = figure.subplots(len(curves), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (name, curve) in zip(lanes, curves.items(), strict=True):
        axes.stairs(np.nan_to_num(curve), fill=True, color=_COLORS[0], label=literal(name))
        runs = _runs([note.get("action", "") for note in notes])
        spans = [(start, length) for action, start, length in runs if action == name]
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=_ACTIVE, linewidth=0, zorder=0)
        axes.set_ylabel(literal(name), rotation=0, ha="right", va="center", fontsize="small")
        axes.spines[["top", "left"]].set_visible(False)
        axes.yaxis.tick_right()
        axes.tick_params(bottom=axes is lanes[-1], labelleft=False, labelright=True, labelsize="x-small")
    values = np.nan_to_num(list(curves.values()))
    top = max(1, values.max())
    heights = min(0, values.min()), 1.3 * top  # The shade must show above the highest score too.
    lanes[-1].set(xlabel="tick", xlim=(0, replay.ticks), ylim=heights, yticks=[top])
    title = f"Utility scores of {_title(replay, number)}, played by {replay.unit_players[number]}; shaded while active"
    lanes[0].set_title(literal(title), fontsize="medium")
    return figure


def _title(replay: Replay, unit: int) -> str:
    return f"{replay._scenery.backdrop.units[unit].name} ({replay.rules.kit_names[replay.truth.units.kit[0, unit]]})"


def _label(replay: Replay, tick: int, unit: int, show: str) -> str:
    units, note = replay.truth.units, replay.explanations[tick][unit] or {}
    if not units.health[tick, unit]:
        return ""
    if show == "plan":
        return str(next(iter(note.get("plan") or ()), ""))
    if show != "executed" and (show != "action" or "scores" in note):
        return str(note.get(show) or "")
    key = action_key(
        replay.actions[tick, unit], replay.rules.skill_names[units.kit[tick, unit]], replay.rules.target_slots
    )
    return "cast" if units.windup[tick, unit] else key.partition(":")[0]


def _runs(strip: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each stretch of one label, with its start and length."""
    start = 0
    for label, ticks in itertools.groupby(strip):
        length = len(list(ticks))
        yield label, start, length
        start += length
