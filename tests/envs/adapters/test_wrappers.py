"""The wrappers of SuperSuit, PettingZoo and Gymnasium run on the adapters, to a game's end and into the next."""

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils import conversions, wrappers

from fogline import envs
from fogline.envs.actions import IDLE


@pytest.fixture
def supersuit():
    return pytest.importorskip("supersuit")


def play_parallel(env, seed=0):
    env.reset(seed=seed)
    steps = 0
    while env.agents:
        env.step(dict.fromkeys(env.agents, IDLE))
        steps += 1
    return steps


def play_aec(env, seed=0):
    env.reset(seed=seed)
    for _ in env.agent_iter():
        _, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else IDLE)


def ticks(env):
    return env.unwrapped.arena.teams[0].world_state.tick.tolist()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("agent_indicator_v0", ()),
        ("black_death_v3", ()),
        ("clip_reward_v0", ()),
        ("delay_observations_v0", (2,)),
        ("frame_skip_v0", (4,)),
        ("frame_stack_v1", (3,)),
        ("normalize_obs_v0", ()),
        ("pad_observations_v0", ()),
        ("sticky_actions_v0", (0.5,)),
    ],
)
@pytest.mark.parametrize(("make", "play"), [(envs.parallel_env, play_parallel), (envs.env, play_aec)])
def test_supersuits_wrappers_play_whole_games(supersuit, make, play, name, arguments):
    env = getattr(supersuit, name)(make(max_cycles=6), *arguments)
    for seed in (0, None):
        play(env, seed)
        assert ticks(env) == [6]


def test_a_seed_fixes_how_many_frames_are_skipped(supersuit):
    env = supersuit.frame_skip_v0(envs.parallel_env(max_cycles=60), (1, 9))
    first, again = ([play_parallel(env, seed) for seed in range(5)] for _ in range(2))
    assert first == again
    assert len(set(first)) > 1


def test_concatenated_copies_play_different_games(supersuit):
    def games():
        vec = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8)
        vec.reset()
        return {each.par_env.arena.world.match.seed[0] for each in vec.vec_envs}

    env = envs.parallel_env()
    assert len(games()) == 8
    env.reset(seed=0)
    assert len(games()) == 8


def test_an_illegal_move_ends_the_game_under_terminate_illegal():
    env = wrappers.TerminateIllegalWrapper(envs.env(max_cycles=3), -1)
    env.reset(seed=0)
    env.step(int(env.last()[-1]["action_mask"].argmin()))
    paid = {}
    for agent in env.agent_iter():
        _, paid[agent], terminated, _, _ = env.last()
        assert terminated
        env.step(None)
    assert (paid, ticks(env)) == ({"red_0": -1, "blue_0": 0}, [0])
    play_aec(env)
    assert ticks(env) == [3]


@pytest.mark.parametrize(
    ("wrap", "play"),
    [
        (lambda env: wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env)), play_aec),
        (lambda env: wrappers.MultiEpisodeEnv(env, 2), play_aec),
        (conversions.aec_to_parallel, play_parallel),
        (lambda env: wrappers.MultiEpisodeParallelEnv(conversions.aec_to_parallel(env), 2), play_parallel),
    ],
)
def test_pettingzoos_wrappers_play_whole_games(wrap, play):
    env = wrap(envs.env(max_cycles=3))
    play(env)
    assert ticks(env) == [3]


def test_gymnasiums_wrappers_stack():
    env = gymnasium.make("fogline/Duel-v0", opponent="idle", max_episode_steps=6)
    for wrapper in ("RecordEpisodeStatistics", "TimeAwareObservation", "NormalizeObservation", "NormalizeReward"):
        env = getattr(gymnasium.wrappers, wrapper)(env)
    env = gymnasium.wrappers.FrameStackObservation(gymnasium.wrappers.MaxAndSkipObservation(env, 2), 4)
    env.reset(seed=0)
    *_, (observation, _, _, truncated, info) = (env.step(np.array([IDLE])) for _ in range(3))
    assert (observation.shape, truncated, info["episode"]["l"]) == ((4, 177), True, 6)
