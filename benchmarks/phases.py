"""The share of a step's time that each phase takes, on either back end.

The compiled phases are fused into one function, so a profiler cannot tell them apart. This runs the same phases with
the processor's cycle counter read between them. Restarts are left out.
"""

import cProfile
import pstats
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from fogline import envs
from fogline.envs.engine.numba import modes
from fogline.envs.engine.numba.combat import strike
from fogline.envs.engine.numba.judging import judge
from fogline.envs.engine.numba.kernel import one_world
from fogline.envs.engine.numba.orders import age, command
from fogline.envs.engine.numba.perception import perceive
from fogline.envs.engine.numba.phases import move, resolve_deaths, respawn, swing_doors
from fogline.envs.jit.binding import call_each
from fogline.envs.jit.pipeline import CompactCompiler
from fogline.envs.knowledge.numba.folding import deliver
from fogline.envs.knowledge.numba.slots import fill_slots, unpack_masks
from fogline.envs.rewards.numba.potentials import pay
from fogline.training.speed import record_play

PHASES = {
    "orders": ("age", "command"),
    "move, doors": ("move", "swing_doors"),
    "strike, deaths, respawn": ("strike", "resolve_deaths", "respawn"),
    "score, judge": ("score", "judge"),
    "perceive": ("perceive",),
    "broker, fold, rewards": ("_route", "fold", "appraise", "pay"),
    "slots and masks": ("fill_slots", "unpack_masks"),
    "observations": ("observe", "present"),
}


@intrinsic
def _cycles(_: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [])
        return builder.call(builder.module.declare_intrinsic("llvm.readcyclecounter", fnty=kind), [])

    return numba.int64(), build


@numba.njit(_nrt=False, error_model="numpy", pipeline_class=CompactCompiler)
def _timed_step(arrays: Any, actions: Any, spent: Any) -> None:
    rules, truth, known, scratch = arrays.rules, arrays.truth, arrays.known, arrays.scratch
    for w in range(len(actions)):
        world = one_world(truth, w)
        match, units, sides, now, roster = world.match, world.units, world.sides, known.situation[w], known.roster[w]
        t0 = _cycles()
        age(rules, match, units, world.hits)
        command(rules, match, units, known.slots[w], actions[w])
        t1 = _cycles()
        move(rules, match, units, scratch.grid, scratch.notes)
        swing_doors(rules, match, units)
        t2 = _cycles()
        strike(rules, world, scratch.notes[0])
        resolve_deaths(rules, world)
        respawn(rules, world)
        t3 = _cycles()
        modes.score(rules, world, scratch.notes[0])
        judge(rules, match, units, sides, rules.game[0].clock, scratch.notes[0])
        t4 = _cycles()
        perceive(rules, world, False, scratch.log, 0, scratch.ends, scratch.notes, truth, w)
        t5 = _cycles()
        deliver(rules, known, w, scratch.log, 0, scratch.ends)
        for t in range(len(sides)):
            modes.appraise(rules, t, now[t])
            pay(rules.teams[t], now)
        t6 = _cycles()
        for t in range(len(sides)):
            fill_slots(rules, rules.knowers[t], now[t], roster[t], known.slots[w])
        unpack_masks(known.slots[w], known.masks[w])
        t7 = _cycles()
        call_each(arrays.writers, w, w)
        stamps = (t0, t1, t2, t3, t4, t5, t6, t7, _cycles())
        for phase in range(len(spent)):
            spent[phase] += stamps[phase + 1] - stamps[phase]


def shares(scenario: str = "control", worlds: int = 1024, ticks: int = 100) -> dict[str, dict[str, float]]:
    """By back end and phase, the share of the time in the first `ticks` ticks of `rush` against itself."""
    play = record_play(scenario, worlds, ticks)
    arena, spent = envs.Arena(scenario, worlds, backend="numba", threads=1), np.zeros(len(PHASES), np.int64)
    arena.reset(seed=0)
    engine: Any = arena._engine
    for actions in play.astype(np.int64):
        before = arena.snapshot()
        arena._batch.knowledge._keeps_features[0] = False  # as in a step whose features nobody reads
        _timed_step(engine.mine, actions, spent)
        arena.restore(before)
        arena.step(actions)

    arena, profile = envs.Arena(scenario, worlds, backend="numpy"), cProfile.Profile()
    arena.reset(seed=0)
    for actions in play:
        profile.runcall(arena.step, actions)
    seconds: dict[str, float] = {}
    for (file, _, name), (*_, total, _) in pstats.Stats(profile).stats.items():  # type: ignore[attr-defined]
        if "envs" in file:
            seconds[name] = max(seconds.get(name, 0), total)
    numpy = np.array([sum(seconds[name] for name in names) for names in PHASES.values()])
    return {
        backend: dict(zip(PHASES, (times / times.sum()).tolist(), strict=True))
        for backend, times in (("numba", spent), ("numpy", numpy))
    }
