"""The tick, as its phases."""

import numpy as np

from fogline.envs.engine.batch import Batch
from fogline.envs.engine.numpy.combat import shove, strike
from fogline.envs.engine.numpy.concluding import appraise, look
from fogline.envs.engine.numpy.judging import judge
from fogline.envs.engine.numpy.modes import MODES
from fogline.envs.engine.numpy.orders import age, command
from fogline.envs.engine.numpy.perception import perceive
from fogline.envs.engine.numpy.phases import move, resolve_deaths, respawn, swing_doors
from fogline.envs.engine.numpy.setup import start
from fogline.envs.engine.numpy.statuses import apply_statuses, renew_statuses, use_tiles
from fogline.envs.knowledge.events import EventBatch, EventRow, Events
from fogline.envs.knowledge.folding import fold
from fogline.envs.knowledge.slots import unpack_masks
from fogline.envs.observations.observed import Observed
from fogline.envs.rewards.potentials import pay
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import TICK_BITS
from fogline.envs.world.records import World


class NumpyEngine:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.rules, self.mode = batch, batch.rules, MODES[batch.rules.game.mode]
        self.knowers = range(self.rules.num_knowers)
        self.log: list[tuple[Array, Array]] | None = None  # (worlds, rows) of each told, while recording

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        self.play(actions)
        return self.conclude(max_cycles, autoreset, record)

    def play(self, actions: Array) -> None:
        batch, rules, (running, world) = self.batch, self.rules, self.running()
        if not len(running):
            return
        age(rules, world)
        command(rules, world, batch.knowledge.slots.T, running, actions[running].T.astype(np.int16, order="C"))
        move(rules, world)
        swing_doors(rules, world)
        strike(rules, world)
        shove(rules, world)
        apply_statuses(rules, world)
        use_tiles(rules, world)
        resolve_deaths(rules, world)
        renew_statuses(rules, world)
        respawn(rules, world)
        self.mode.score(rules, world)
        if world is not batch.world:
            batch.world.put(running, world)

    def conclude(self, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        batch, match, (running, world) = self.batch, self.batch.world.match, self.running()
        self.log = [] if record else None
        if len(running):
            judge(self.rules, world, max_cycles)
            if world is not batch.world:
                batch.world.match.put(running, world.match)
                batch.world.sides.put(running, world.sides)
        self.inform(world, running, fresh=False)
        self.report(running)

        ended = running[world.match.terminated | world.match.truncated]
        if len(ended):
            self.keep_final(ended)
            if autoreset:
                batch.world.match.T.seed[ended] = rng.draws(match.seed[ended], rng.NEXT_GAME)
                batch.world.match.T.episode[ended] += 1
                self.deal(ended)
                self.inform(batch.world.take(ended), ended, fresh=True)
        return self.finish(running)

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        self.log = [] if record else None
        if set_up:
            self.deal(worlds)
        self.inform(self.batch.world.take(worlds), worlds, fresh=True)
        return self.finish(worlds)

    def settle(self) -> bool:
        return False

    def running(self) -> tuple[Array, World]:
        """The worlds that have not ended: their numbers, and the batch's own tables or a copy of that part."""
        world = self.batch.world
        numbers = np.flatnonzero(~(world.match.terminated | world.match.truncated))
        return numbers, world if len(numbers) == len(world.match.tick) else world.take(numbers)

    def deal(self, worlds: Array) -> None:
        if not len(worlds):
            return
        match = self.batch.world.match
        fresh = start(self.rules, match.seed[worlds], match.episode[worlds])
        self.mode.set_up(self.rules, fresh)
        self.batch.world.put(worlds, fresh)

    def inform(self, world: World, worlds: Array, fresh: bool) -> None:
        """World -> events -> broker -> each team's knowledge -> its rewards."""
        batch = self.batch
        batches = list(perceive(self.rules, world, worlds, fresh)) if len(worlds) else []
        for knower, told in batch.broker._route(batches):
            fold(batch.knowledge, knower, told)
        for knower in self.knowers:
            appraise(batch.knowledge, knower)
        for team in range(self.rules.num_teams):
            pay(batch.knowledge, team, worlds if fresh else slice(None))
        if self.log is not None:
            self.log += map(self.rows_of, batches)

    def report(self, running: Array) -> None:
        batch, rules, team_of = self.batch, self.rules, self.rules.team_of
        reward = batch.knowledge.situation.T.reward[:, rules.teams.first_knower]
        batch.reward_components[:] = reward.T
        outcome, damage, kills, objective = reward
        batch.rewards[:] = (outcome + damage + kills + objective)[team_of].T
        batch.illegal[:] = False
        batch.illegal[running] = batch.knowledge.roster.illegal[:, rules.knower_of, np.arange(len(team_of))][running]
        match = batch.world.match
        batch.terminated[:], batch.truncated[:], batch.winner[:] = match.terminated, match.truncated, match.winner
        batch.ranks[:] = batch.world.sides.rank

    def keep_final(self, ended: Array) -> None:
        batch, knowledge = self.batch, self.batch.knowledge
        batch.final_world.put(ended, batch.world.take(ended))
        if not batch.shows_slots:
            return
        last = Observed(self.rules, len(ended), packed=False)
        last.situation, last.roster = knowledge.situation.take(ended), knowledge.roster.take(ended)
        last.statuses, last.pickups = knowledge.statuses.take(ended), knowledge.pickups.take(ended)
        last.events, last.heard = knowledge.events.take(ended), knowledge.heard.take(ended)
        for knower in self.knowers:
            look(last, knower)
        last.outdate()
        batch.final_observations[ended] = last.observations

    def finish(self, worlds: Array) -> Events | None:
        knowledge, knower_of = self.batch.knowledge, self.rules.knower_of
        others = np.delete(np.arange(len(knowledge.masks)), worlds)
        legal, casts = knowledge.slots.legal[others], knowledge.slots.casts[others]  # which an edit may have narrowed
        for knower in self.knowers:
            look(knowledge, knower)
        knowledge.slots.legal[others], knowledge.slots.casts[others] = legal, casts
        unpack_masks(knowledge)
        knowledge.outdate()
        self.batch.alive[:] = knowledge.roster.alive[:, knower_of, np.arange(len(knower_of))]
        log, self.log = self.log, None
        if not log:
            return None
        world, rows = map(np.concatenate, zip(*log, strict=True))
        return Events.from_rows(world, rows, self.rules.knowers)

    def rows_of(self, told: EventBatch) -> tuple[Array, Array]:
        world, subject, *payload = (c.ravel() for c in np.broadcast_arrays(told.world, told.subject, *told.payload))
        match, rows = self.batch.world.match, np.zeros(len(world), EventRow.dtype)
        rows["knower"], rows["kind"], rows["subject"] = told.knower, told.kind, subject
        rows["moment"] = match.episode[world] << TICK_BITS | match.tick[world].astype(np.uint32)
        for column, values in enumerate(payload):
            rows["payload"][:, column] = values
        return world, rows
