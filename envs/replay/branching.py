"""Going on from a tick of a recorded game. All of this starts from the truth, which no player had."""

import copy
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.arena import Arena
from fogline.envs.policies.seating import Seating
from fogline.envs.policies.seeds import seed_for
from fogline.envs.replay.players import recorded_players
from fogline.envs.replay.script import Script
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.support.scores import score_interval, team_scores
from fogline.envs.viewer.labels import action_names, aims_of

if TYPE_CHECKING:
    import pandas as pd

TRUTH = "Played on from the truth, which the players did not know."
_UNITS_AT_ONCE = 8192
_CONTINUATIONS = 0xB4A  # sets their draws apart


class Branch(Arena):
    """The arena that [`Replay.branch`][fogline.envs.Replay.branch] returns.

    It is an [`Arena`][fogline.envs.Arena] whose worlds all stand at one tick of a replay.

    `branch.step(branch.seating.act())` plays on. A world whose game ends stands still, as with `autoreset=False`.

    Attributes:
        seating (Seating): The policies, which have watched the game so far. Units without one idle.
    """

    def __init__(
        self, script: Script, policies: Sequence[Any], num_worlds: int, backend: str | None, dice: int | None = None
    ) -> None:
        """With `dice`, only so many worlds differ, and the rest repeat them."""
        super().__init__(script.scenario, num_worlds, backend=backend, autoreset=False)
        self._script, self._tick, self.seating = script, 0, _seated(self, script, policies)
        self._numbers = np.arange(self.num_worlds, dtype=np.uint64) % np.uint64(dice or self.num_worlds)
        self.reset(seed=[script.seed] * self.num_worlds)
        keys = self._batch.knowledge.situation.key  # Changed before any policy acts, as memories go by the key.
        keys[:] = self._varied(keys)

    def _follow(self, tick: int) -> None:
        """Play the recorded actions and messages up to `tick`, while the policies look on."""
        for past in range(self._tick, tick):
            self._script.check(self, past)
            self.seating.act()
            self.step(*self._script.cue(self, past))
        self._script.check(self, tick)
        self._tick = tick

    def _diverge(self) -> "Branch":
        if self.num_worlds > 1:
            with self.edit() as world:
                world.units.luck = self._varied(world.units.luck)
            if self.scenario.mods or self.rules.has_radio:  # These draw from the game's seed at every tick.
                seeds = self._batch.world.match.seed
                seeds[:] = self._varied(seeds[:, None])[:, 0]
        return self

    def _varied(self, draws: Array) -> Array:
        numbers = self._numbers[:, None]
        return np.where(numbers > 0, rng.draws(draws.astype(np.uint64), _CONTINUATIONS, numbers), draws)

    def _played_out(self) -> Array:
        """(worlds, teams): the scores."""
        seated = {int(unit) for seat in self.seating.seats for unit in seat.state.units}
        if empty := sorted(set(np.flatnonzero(self.world.taking_part(self.rules)[0]).tolist()) - seated):
            raise InputError(
                f"{self.agents[empty[0]]} was played by {self._script.unit_players[empty[0]]!r}, which can't be made "
                "again from its name: give a policy for each team, or None where the recorded one will do"
            )
        while (running := ~self.world.match.terminated).any():
            self.step(self.seating.act(worlds=running))
        return team_scores(self.world.sides.rank)


def branch(script: Script, tick: int, policies: Sequence[Any], num_worlds: int, backend: str | None) -> Branch:
    tick, arena = whole_number("tick", tick, 0, len(script.actions)), Branch(script, policies, num_worlds, backend)
    arena._follow(tick)
    return arena._diverge()


def what_if(
    script: Script, tick: int, unit: int, policies: Sequence[Any], continuations: int, backend: str | None
) -> "pd.DataFrame":
    tick, count = (
        whole_number("tick", tick, 0, len(script.actions) - 1),
        whole_number("continuations", continuations, 1),
    )
    one = Arena(script.scenario, backend=backend, threads=1, autoreset=False)
    one.reset(seed=[script.seed])
    if not one.world.taking_part(one.rules)[0, unit]:
        raise InputError(f"{one.agents[unit]} is left out of this game, whose teams' sizes were drawn")
    for past in range(tick):
        one.step(*script.cue(one, past))
    script.cue(one, tick)
    team = int(one.rules.team_of[unit])
    state = one.teams[team].world_state.select(sessions=unit - one.teams[team].units.start)
    legal, names = (
        np.flatnonzero(state.masks[0, 0]),
        action_names(one.rules, unit, state.me.kit[0, 0], aims_of(state)[unit]),
    )

    rounds = np.array_split(legal, -(-len(legal) // max(1, _UNITS_AT_ONCE // (count * one.num_units))))
    start, rows = Branch(script, policies, len(rounds[0]) * count, backend, count), []
    start._follow(tick)
    start._diverge().seating.act()
    for actions in rounds:
        chosen, messages = script.cue(arena := copy.deepcopy(start), tick)
        chosen[:, unit] = np.resize(actions, len(rounds[0])).repeat(count)
        arena.step(chosen, messages)
        scores = arena._played_out()[:, team].reshape(-1, count)
        for action, own in zip(actions.tolist(), scores, strict=False):
            rows.append((names[action], *_estimate(own), action == script.actions[tick, unit], action))
    table = _table(rows, ["action", "score", "low", "high", "played", "number"], unit=one.agents[unit], tick=tick)
    return table.set_index("action").sort_values("score", ascending=False, kind="stable")


def chances(
    script: Script, policies: Sequence[Any], continuations: int, every: int | None, backend: str | None
) -> "pd.DataFrame":
    last = len(script.actions)
    stride = -(-last // 20) or 1 if every is None else whole_number("every", every, 1)
    arena, rows = Branch(script, policies, whole_number("continuations", continuations, 1), backend), []
    for tick in (*range(0, last, stride), last):
        arena._follow(tick)
        scores = copy.deepcopy(arena)._diverge()._played_out()
        over = bool(arena.world.match.terminated[0])
        for team, own in zip(arena.teams, scores.T, strict=True):
            rows.append((tick, team.name, *([own[0]] * 3 if over else _estimate(own))))
    return _table(rows, ["tick", "team", "score", "low", "high"])


def _estimate(scores: Array) -> tuple[float, float, float]:
    return float(scores.mean()), *score_interval(scores, np.ones(len(scores)))


def _table(rows: list[Any], columns: list[str], **about: Any) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(rows, columns=columns).rename_axis(columns="ignoring the fog")
    table.attrs.update(about.items(), note=TRUTH)
    return table


def _seated(arena: Arena, script: Script, policies: Sequence[Any]) -> Seating:
    if len(policies) > len(arena.teams):
        raise InputError(f"{arena.scenario.name} takes at most {len(arena.teams)} policies, not {len(policies)}")
    seating, given = Seating(arena), dict(zip(range(len(arena.teams)), cycle(policies or [None])))
    for team, policy in given.items():
        if policy is not None:
            seating.seat(policy, team, seed=seed_for(policy, 0))
    for player in recorded_players(script, [team for team, policy in given.items() if policy is None], arena.backend):
        player.take_seat(seating)
    return seating
