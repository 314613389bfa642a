import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from fogline import envs


def assert_same_infos(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in ours if not key.startswith("_")):
        present = theirs[f"_{key}"]
        np.testing.assert_array_equal(ours[f"_{key}"], present)
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key])
        else:
            np.testing.assert_array_equal(np.stack(ours[key][present]), np.stack(theirs[key][present]))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_batch_plays_as_gymnasiums_own_does(mode):
    options = {"num_envs": 3, "opponent": "rush", "max_cycles": 28}
    native = gymnasium.make_vec("fogline/Duel-v0", autoreset_mode=mode, threads=1, **options)
    looped = gymnasium.make_vec(
        "fogline/Duel-v0", vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (looped.observation_space, looped.action_space)
    native.action_space.seed(0)
    endings = np.zeros(2, int)

    def compare(ours, theirs):
        for mine, other in zip(ours[:-1], theirs[:-1], strict=True):
            np.testing.assert_array_equal(mine, other, strict=True)
        assert_same_infos(ours[-1], theirs[-1])
        return ours

    compare(native.reset(seed=7), looped.reset(seed=7))
    for _ in range(150):
        actions = native.action_space.sample()
        _, _, terminated, truncated, _ = compare(native.step(actions), looped.step(actions))
        endings += terminated.sum(), truncated.sum()
        if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            compare(native.reset(options={"reset_mask": ended}), looped.reset(options={"reset_mask": ended}))
    assert endings.all()


def test_a_seed_of_none_lets_that_environment_go_on_as_in_gymnasiums_own():
    native, looped = (
        gymnasium.make_vec("fogline/Duel-v0", 3, vectorization_mode=mode, opponent="idle") for mode in (None, "sync")
    )
    np.testing.assert_array_equal(native.reset(seed=[5, None, None])[0][0], looped.reset(seed=[5, None, None])[0][0])
    assert len(set(native.arena.world.match.seed)) == 3
    for seed, mask in [(1, None), ([5, None, 6], None), ([None] * 3, None), ([7, None, 8], [True, True, False])]:
        for vec in (native, looped):
            vec.reset(seed=seed, options=mask and {"reset_mask": np.array(mask)})
        assert native.arena.world.match.seed.tolist() == [e.unwrapped.arena.world.match.seed[0] for e in looped.envs]


def test_without_autoreset_an_ended_game_must_be_reset():
    vec = gymnasium.make_vec("fogline/Duel-v0", 2, autoreset_mode="Disabled", opponent="idle", max_episode_steps=1)
    vec.reset(seed=[4, 4])
    observations, _, _, truncated, _ = vec.step([0, 0])
    assert truncated.all()
    np.testing.assert_array_equal(*observations)
    with pytest.raises(envs.InputError, match="reset_mask"):
        vec.step([0, 0])


def test_bad_modes_seeds_and_masks_are_refused():
    with pytest.raises(envs.InputError, match="NextStep"):
        gymnasium.make_vec("fogline/Duel-v0", 2, autoreset_mode="soon")
    vec = gymnasium.make_vec("fogline/Duel-v0", 2, opponent="idle")
    with pytest.raises(envs.InputError, match="one for each of the 2"):
        vec.reset(seed=[1, 2, 3])
    with pytest.raises(envs.InputError, match="bool mask"):
        vec.reset(options={"reset_mask": np.array([1, 0])})


def test_it_renders_a_frame_for_each_environment():
    vec = gymnasium.make_vec("fogline/Duel-v0", 2, opponent="idle", render_mode="ansi")
    single = gymnasium.make("fogline/Duel-v0", opponent="idle", render_mode="ansi")
    vec.reset(seed=0)
    single.reset(seed=1)
    first, second = vec.render()
    assert first != second == single.render()


def test_the_same_options_make_one_environment_or_many():
    assert gymnasium.make("fogline/Duel-v0", threads=1).unwrapped.arena.threads == 1
    assert gymnasium.make_vec("fogline/Duel-v0", 2, threads=1).unwrapped.arena.threads == 1
