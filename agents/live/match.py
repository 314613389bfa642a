"""The game behind the widget: one world that can be stepped, taken back and edited, and is recorded throughout."""

import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from fogline.agents.keyboard.player import KeyboardPlayer
from fogline.agents.keyboard.setup import deal, seat_policies
from fogline.agents.live.broadcast import Broadcast
from fogline.baselines.phantom import MatchSource, Phantom, StateMonitor, make_oracle, phantom_of
from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.arena.checks import checked_team
from fogline.envs.policies.seating import Seating
from fogline.envs.render.views import checked_unit
from fogline.envs.replay import Replay
from fogline.envs.replay.recording import SeatedRecorder, explaining, unit_players
from fogline.envs.replay.script import Edit, apply_edits
from fogline.envs.support.errors import InputError, unknown, whole_number

FOLLOW, GHOST = "follow", "ghost"


class LiveMatch:
    """The policies have always chosen their next actions already, so that their reasons can be shown."""

    def __init__(
        self,
        scenario: Any,
        opponent: Any,
        player: Any,
        allies: Any,
        team: int | str,
        kit: str | None,
        seed: int | None,
        backend: str,
    ) -> None:
        self.arena = Arena(scenario, threads=1, autoreset=False, backend=backend)
        self._team = self.arena.teams[checked_team(self.arena.scenario, team)]
        self._opponent, self._player, self._allies, self._kit = opponent, player, allies, kit
        self.monitor = StateMonitor(MatchSource(self.arena, self._team.id))
        self.earlier: list[Replay] = []
        self._notes: dict[int, list[Any]] = {}  # by seat
        self._begin(opponent, seed)

    @property
    def tick(self) -> int:
        return int(self.arena.world.match.tick[0])

    @property
    def over(self) -> bool:
        return bool(self.arena.world.match.terminated[0])

    def step(self) -> None:
        self._check_not_over(self.tick)
        if self.person is not None:
            self._pending[0, self.mine.units] = self.person.act(self.mine)
        self._play(self._pending)

    def take_turn(self, give: Callable[[TeamWorldState], bool], tick: int) -> bool:
        """The person's input at `tick`, while the clock stands still. `give` returns whether it was an order.

        Only an order that can be carried out takes back the later ticks, and plays one. Returns whether it did.
        """
        assert self.person is not None
        state = self.mine
        if tick < self.tick:
            self.person.forget()
            state = self._copy_at(tick).teams[state.team].world_state.select(sessions=state.slots)
        if not give(state):
            return False
        self._check_not_over(tick)
        if self.person.refuse_impossible(state):
            return False
        self._rewind(tick)
        self.step()
        return True

    def take_back(self, ticks: int = 1) -> None:
        self._rewind(max(0, self.tick - whole_number("ticks", ticks, 0)))
        if self.person is not None:
            self.person.forget()

    def edit(self, unit: int | str, values: dict[str, int], tick: int) -> None:
        """Go back to `tick`, and set a unit's `x`, `y` or `health`. That takes a tick, in which nobody acts."""
        self._check_not_over(tick)
        unit = checked_unit(self.arena.scenario, unit)
        self._check_edit(unit, values, tick)
        self.take_back(self.tick - tick)
        self._recorder.edit(unit, **values)
        self.broadcast.note_edit(unit)
        self._notes = {}
        self._play(np.zeros_like(self._pending))

    def replay(self) -> Replay:
        return self._recorder.replay()

    def phantom(self) -> Phantom:
        """Follows the person, or else the watched team, as they play."""
        who = None if self.person is None else self.arena.agents[self.mine.units[0]]
        phantom = Phantom(self.monitor, who, oracle=make_oracle().oracle)
        phantom.name = "live phantom"
        return phantom

    def rematch(self, opponent: Any = None, seed: int | None = None) -> None:
        """Another `opponent` stays for later games too, but a ghost plays only this one."""
        games = self.earlier + [replay for replay in [self.replay()] if replay.ticks]
        is_ghost = isinstance(opponent, str) and opponent == GHOST
        if is_ghost:
            if not games:
                raise InputError("a ghost needs a game to learn from: play some ticks first")
            opponent = phantom_of(games, self._team.name if self.person is None else None)
            opponent.name = GHOST
        if opponent is None:
            opponent = self._opponent
        else:
            (trial := Seating(self._spare())).arena.reset(seed=0)  # A refusal must not cost the game at hand.
            trial.seat(opponent, (self._team.id + 1) % len(self.arena.teams))
            trial.act()
        if seed is not None:
            whole_number("seed", seed, 0, 2**63)
        self.earlier = games
        if not is_ghost:
            self._opponent = opponent
        self._recorder.close()
        self.broadcast.close()
        self._begin(opponent, seed)

    def _check_not_over(self, tick: int) -> None:
        if self.over and tick == self.tick:
            raise InputError("the game is over: go back to an earlier tick, or start a new game")

    def _check_edit(self, unit: int, values: dict[str, int], tick: int) -> None:
        """Try it on a copy, since a refusal must not cost the later ticks."""
        self.broadcast.check_in_sight(unit, tick)
        trial, rules = self._copy_at(tick), self.arena.rules
        units, name = trial.world.units, self.arena.agents[unit]
        full_health = int(rules.kits.health[units.kit[0, unit]])
        limits = {"x": rules.game.width - 1, "y": rules.game.height - 1, "health": full_health}
        for column, value in values.items():
            if column not in limits:
                raise unknown("column to edit", column, limits)
            whole_number(f"{name}'s {column}", value, 0, limits[column])
        cell = values.get("x", int(units.x[0, unit])), values.get("y", int(units.y[0, unit]))
        self.broadcast.check_in_sight(unit, tick, cell)
        apply_edits(trial, [Edit(0, unit, column, value) for column, value in values.items()])

    def _rewind(self, tick: int) -> None:
        """Also the policies' memories, if they have `snapshot` and `restore`."""
        if tick == self.tick:
            return
        world, memories = self._saves[tick]
        del self._saves[tick:]
        self.arena.restore(world)
        for policy, memory in memories:
            policy.restore(memory)
        self._recorder.rewind()
        self.broadcast.rewind(tick)
        self._consult()

    def _copy_at(self, tick: int) -> Arena:
        arena = self._spare()
        arena.restore(self._saves[tick][0])
        return arena

    def _spare(self) -> Arena:
        return Arena(self.arena.scenario, backend=self.arena.backend, threads=1, autoreset=False)

    def _begin(self, opponent: Any, seed: int | None) -> None:
        arena, team = self.arena, self._team
        slot = deal(arena, team.id, self._kit, secrets.randbits(48) if seed is None else seed)
        self.person = KeyboardPlayer() if self._player is None else None
        self.mine = team.world_state.select(sessions=slot)
        if self.person is None:
            seating = seat_policies(arena, team.id, None, self._player, opponent)
        else:
            seating = seat_policies(arena, team.id, slot, self._allies_policy(), opponent)
        self._seats, names = seating.seats, unit_players(seating, KeyboardPlayer.name)
        self.broadcast = Broadcast(arena, names, None if self.person is None else self.mine)
        self._recorder = SeatedRecorder(arena, names, verifies=False)  # It is told of every edit.
        self._saves: list[tuple[Any, list[tuple[Any, Any]]]] = []
        self.unsaved = False  # whether ticks were played since it was last saved
        arena.reset(seed=arena.world.match.seed.tolist())
        self._consult()

    def _allies_policy(self) -> Any:
        if not (isinstance(self._allies, str) and self._allies == FOLLOW and self._team.sessions[1:]):
            return self._allies
        if self._team.world_state.private:
            raise InputError("allies cannot follow you under private sight, as they would learn where you are")
        return self.phantom()

    def _play(self, actions: np.ndarray) -> None:
        for seat, told in self._notes.items():
            self._recorder.explain(self._seats[seat].state.team, told, self._seats[seat].state.slots)
        self.broadcast.note_choices(actions[0], self._by_unit(), person_too=True)
        before = self.tick
        try:
            self.arena.step(actions)
        finally:
            if self.tick > before:  # A mod's error comes with its tick played.
                self.unsaved = True
                self._consult()

    def _consult(self) -> None:
        policies = {id(seat.policy): seat.policy for seat in self._seats}.values()
        memories = [
            (each, each.snapshot()) for each in policies if hasattr(each, "snapshot") and hasattr(each, "restore")
        ]
        self._saves.append((self.arena.snapshot(), memories))
        self._pending, self._notes = np.zeros((1, self.arena.num_units), np.int64), {}
        if not self.over:
            for number, seat in enumerate(self._seats):
                seat.act(self._pending)
                with explaining(seat):
                    told = seat.explanations(0)
                if told is not None:
                    self._notes[number] = told
            self.broadcast.note_choices(self._pending[0], self._by_unit(), person_too=False)

    def _by_unit(self) -> dict[int, Any]:
        pairs = (zip(self._seats[seat].state.units.tolist(), told, strict=True) for seat, told in self._notes.items())
        return {unit: note for each in pairs for unit, note in each}
