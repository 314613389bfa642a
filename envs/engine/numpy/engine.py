"""The tick, as its phases."""

import numpy as np

from fogline.envs.engine.batch import Batch
from fogline.envs.engine.numpy.orders import age, command
from fogline.envs.engine.numpy.perception import perceive
from fogline.envs.engine.numpy.phases import move, resolve_deaths, respawn, strike, swing_doors
from fogline.envs.engine.numpy.scoring import judge, score
from fogline.envs.engine.numpy.setup import start
from fogline.envs.knowledge.events import ROW, TICK_BITS, Events, Sheaf
from fogline.envs.knowledge.folding import fold, pay
from fogline.envs.observations.layout import ME
from fogline.envs.observations.slots import flatten, observe, present
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.world.records import World


class NumpyEngine:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.rules = batch, batch.rules
        self.teams = range(self.rules.num_teams)
        self.log: list[tuple[Array, Array]] | None = None  # (worlds, rows) of each sheaf, while recording

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        batch, rules = self.batch, self.rules
        self.log = [] if record else None
        match = batch.world.match
        running = np.flatnonzero(~(match.terminated | match.truncated))
        world = batch.world if len(running) == len(actions) else batch.world.take(running)
        if len(running):
            age(rules, world)
            command(rules, world, batch.knowledge, running, actions[running].T.astype(np.int16, order="C"))
            move(rules, world)
            swing_doors(rules, world)
            strike(rules, world)
            resolve_deaths(rules, world)
            respawn(rules, world)
            score(rules, world)
            judge(rules, world, max_cycles)
            if world is not batch.world:
                batch.world.put(running, world)
        self.inform(world, running, fresh=False)
        self.report(running)

        ended = running[world.match.terminated | world.match.truncated]
        if len(ended):
            self.keep_final(ended)
            if autoreset:
                batch.world.match.T.seed[ended] = rng.draws(match.seed[ended], rng.NEXT_GAME)
                batch.world.match.T.episode[ended] += 1
                self.set_up(ended)
                self.inform(batch.world.take(ended), ended, fresh=True)
        return self.finish(running)

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        self.log = [] if record else None
        if set_up and len(worlds):
            self.set_up(worlds)
        self.inform(self.batch.world.take(worlds), worlds, fresh=True)
        return self.finish(worlds)

    def settle(self) -> bool:
        return False

    def set_up(self, worlds: Array) -> None:
        world = self.batch.world
        world.put(worlds, start(self.rules, world.match.seed[worlds], world.match.episode[worlds]))

    def inform(self, world: World, worlds: Array, fresh: bool) -> None:
        """World -> events -> broker -> each team's knowledge -> its rewards."""
        batch = self.batch
        sheaves = list(perceive(self.rules, world, worlds, fresh)) if len(worlds) else []
        for team, sheaf in batch.broker._route(sheaves):
            fold(batch.knowledge, team, sheaf)
        for team in self.teams:
            pay(batch.knowledge, team, worlds if fresh else slice(None))
        if self.log is not None:
            self.log += map(self.rows_of, sheaves)

    def report(self, running: Array) -> None:
        batch, now, team_of = self.batch, self.batch.knowledge.situation, self.rules.team_of
        batch.reward_components[:] = now.reward
        outcome, damage, kills, objective = now.T.reward
        batch.rewards[:] = (outcome + damage + kills + objective)[team_of].T
        batch.illegal[:] = False
        batch.illegal[running] = batch.knowledge.roster.illegal[:, team_of, np.arange(len(team_of))][running]
        match = batch.world.match
        batch.terminated[:], batch.truncated[:], batch.winner[:] = match.terminated, match.truncated, match.winner
        batch.ranks[:] = batch.world.sides.rank

    def keep_final(self, ended: Array) -> None:
        batch, knowledge = self.batch, self.batch.knowledge
        batch.final_world.put(ended, batch.world.take(ended))
        views, observations = knowledge.views.take(ended), batch.final_observations[ended]
        observe(self.rules, knowledge.situation.take(ended), knowledge.roster.take(ended), views, self.teams)
        flatten(self.rules, views, observations)
        batch.final_observations[ended] = observations

    def finish(self, worlds: Array) -> Events | None:
        knowledge = self.batch.knowledge
        others = np.delete(np.arange(len(knowledge.masks)), worlds)
        legal = knowledge.views.legal[others]  # which an edit may have narrowed
        observe(self.rules, knowledge.situation, knowledge.roster, knowledge.views, self.teams)
        knowledge.views.columns["legal"][others] = legal
        present(knowledge)
        self.batch.alive[:] = knowledge.views.features[..., ME.alive]
        log, self.log = self.log, None
        return Events.from_rows(*map(np.concatenate, zip(*log, strict=True))) if log else None

    def rows_of(self, sheaf: Sheaf) -> tuple[Array, Array]:
        world, subject, *payload = (c.ravel() for c in np.broadcast_arrays(sheaf.world, sheaf.subject, *sheaf.payload))
        match, rows = self.batch.world.match, np.zeros(len(world), ROW)
        rows["team"], rows["kind"], rows["subject"] = sheaf.team, sheaf.kind, subject
        rows["moment"] = match.episode[world] << TICK_BITS | match.tick[world].astype(np.uint32)
        for column, values in enumerate(payload):
            rows["payload"][:, column] = values
        return world, rows
