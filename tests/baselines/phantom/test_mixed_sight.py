"""Phantoms and oracles in games where the teams differ in sight, and where players speak."""

import numpy as np
import pytest

from fogline import envs
from fogline.baselines.phantom import ActionOracle, OracleRecorder
from fogline.baselines.phantom.sources import MatchSource, ReplaySource


def moments(arena, actions):
    """Each player's Location, Action and danger, tick by tick."""
    source = MatchSource(arena)
    arena.reset(seed=[3])
    for each in actions:
        arena.step(each)
    return np.array([np.c_[m.player, m.location, m.action, m.danger] for m in source.drain()])


@pytest.mark.parametrize("vision", [("private", "fog"), ("fog", "private")])
def test_each_team_is_recorded_as_under_its_own_sight_and_speech_is_no_action(vision):
    arena = envs.Arena("control", vision=vision, radio=True)
    seating, spoken = envs.Seating(arena), []
    for team in (0, 1):
        seating.seat("goap", team)
    arena.reset(seed=[3])
    for _ in range(20):
        spoken.append(seating.act())
        arena.step(spoken[-1])
    assert np.max(spoken) >= 43

    mixed = moments(envs.Arena("control", vision=vision, radio=True), spoken)
    for team, sight in zip(arena.teams, vision, strict=True):
        alike = moments(envs.Arena("control", vision=sight), np.array(spoken) % 43)
        calm = slice(8)  # Later, who is in which target slot depends on the sight, and the games part.
        assert np.array_equal(mixed[calm, team.units], alike[calm, team.units])


def test_a_replay_of_mixed_sight_and_speech_teaches_an_oracle_and_is_mimed():
    options = {"scenario": envs.load_scenario("control", vision=("private", "fog"), radio=True), "max_cycles": 25}
    replay, oracle = envs.record("goap", "goap", **options), ActionOracle()
    recorder = OracleRecorder(oracle)
    recorder.learn(replay)
    assert recorder.recorded > 0
    assert all(moment.player.tolist() == list(range(10)) for moment in ReplaySource(replay).drain())
    assert envs.record("phantom", "oracle", **options).events.kind.tolist().count(envs.EventKind.SPEECH) == 0
