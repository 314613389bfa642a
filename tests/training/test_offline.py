import os
import subprocess
import sys
from pathlib import Path

import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from sample_mods import Doom, Talker
from shapes import WIDE
from tiny_training import lively_network

from fogline import envs
from fogline.agents.checkpoint import save_checkpoint
from fogline.cli.main import main
from fogline.training import dataset, evaluate, offline

SAMPLES = Path(__file__).parents[1] / "samples"
SHORT = envs.load_scenario("duel").override(clock=6, zone=None)
# The command, where no file may grow beyond a size. HDF5 fails at that as it does on a full disk.
ON_A_FULL_DISK = """
import resource, sys
from fogline.cli.main import main
for size in (0, 8000, 2**16, 2**20):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    print(main("dataset idle idle --games 16 --backend numpy --out new/data".split()))
"""


def assert_replays(data, **arguments):
    env = data.recover_environment(**arguments)
    assert (env.observation_space, env.action_space) == (data.observation_space, data.action_space)
    for episode, about in zip(data, data.storage.get_episode_metadata(range(len(data))), strict=True):
        first, _ = env.reset(seed=about["seed"], options=about["options"])
        seen, rewards, ended, _, infos = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_array_equal([first, *seen], episode.observations)
        np.testing.assert_array_equal([info["action_mask"] for info in infos], episode.infos["action_mask"][1:])
        assert (list(rewards), list(ended)) == (episode.rewards.tolist(), episode.terminations.tolist())


def test_a_scenario_of_another_shape_has_episodes_of_those_who_take_part(tmp_path):
    data = dataset("random", "random", WIDE.override(clock=5), games=2, out=tmp_path / "wide")
    assert (data.action_space.n, data.total_episodes < 14) == (75, True)
    assert all(episode.infos["alive"][0] for episode in data)
    assert_replays(data)


def test_the_episodes_are_the_games_of_an_evaluation(tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "_BATCH_BYTES", 1)  # a batch for each game
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert main(f"dataset utility-v0 rush --scenario skirmish --games 4 --out {tmp_path}/mine-v0".split()) == 0
    data, result = minari.load_dataset("mine-v0"), evaluate("utility-v0", "rush", "skirmish", 4)
    assert (data.total_episodes, data.total_steps) == (12, 3 * result.ticks.sum())
    assert data.storage.metadata["fogline"]["score"] == result.score
    for episode, about in zip(data, data.storage.get_episode_metadata(range(12)), strict=True):
        game, agent = about["options"]["game"], about["options"]["agent"]
        assert about["seed"] == result.game_seeds[game]
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
        assert np.flatnonzero(episode.terminations).tolist() == [result.ticks[game] - 1]
        assert np.sign(episode.rewards.sum()) == np.sign(result.scores[game] - 0.5)
    team, slot = agent.split("_")
    replay = envs.record(
        *["utility-v0", "rush"][:: 1 if team == "red" else -1], scenario="skirmish", seed=about["seed"]
    )
    seen = [state.observations[0, int(slot)] for state in replay.world_states(team)]
    np.testing.assert_array_equal(episode.observations, seen)


def test_another_observation_keeps_its_keys(tmp_path):
    data = dataset("rush", "rush", "duel", 2, out=tmp_path / "data", observation="entities", reward="dense")
    assert {key: part[0] for key, part in data[0].observations.items()} in data.observation_space
    assert data[0].rewards.min() >= 0


def test_a_failure_leaves_nothing_and_a_full_folder_is_refused(tmp_path):
    class Broken:
        def act(self, state):
            raise RuntimeError("out of ideas")

    with pytest.raises(envs.InputError, match="out of ideas"):
        dataset(Broken(), "rush", games=2, out=tmp_path / "data")
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "notes.txt").touch()
    with pytest.raises(envs.InputError, match="exists already"):
        dataset("rush", "rush", games=2, out=tmp_path)


@pytest.mark.parametrize(
    ("policy", "opponent", "scenario", "options"),
    [
        ("goap", "random", "skirmish", {"games": 2, "maps": "test", "reward": "dense"}),
        ("random", "rush", "royale", {"games": 4, "vision": "private"}),
        ("random", "rush", "ctf", {"games": 2, "vision": ("private", "full")}),
    ],
)
def test_the_recovered_environment_plays_every_episode_again(policy, opponent, scenario, options, tmp_path):
    scenario = envs.load_scenario(scenario).override(clock=20, zone=None)
    dataset(policy, opponent, scenario, seed=7, out=tmp_path / "data", **options)
    assert_replays(data := minari.MinariDataset(tmp_path / "data/data"))
    check_env(data.recover_environment().unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("radio", "symbols"), [(({"symbols": 4}, False), [4, 4]), ((False, True), [0, 0]), ({"blue": True}, [0, 8])]
)
def test_actions_hold_what_was_said(radio, symbols, tmp_path):
    scenario = envs.load_scenario("skirmish").override(clock=3, zone=None)
    data = dataset(Talker(), Talker(), scenario, 2, out=tmp_path / "data", radio=radio, vision="private")
    assert data.action_space.n == 43 * (1 + max(symbols))
    assert [set(episode.actions) for episode in data] == [{43 * each} for each in np.repeat(symbols, 3)]
    assert all(episode.infos["action_mask"][range(3), episode.actions].all() for episode in data)
    assert_replays(data, allies=Talker(), opponent=Talker())


def test_a_users_mod_is_handed_back_and_never_imported(tmp_path):
    data = dataset("idle", "idle", SHORT, 2, out=tmp_path / "data", mods="sample_mods:Doom")
    assert data.storage.metadata["fogline"]["mods"] == ["Doom(team=1)"]
    assert data.total_steps < 2 * SHORT.clock
    with pytest.raises(envs.InputError, match=r"never imports code: give it as mods=\[Doom\]"):
        data.recover_environment()
    assert_replays(data, mods=[Doom])


def test_code_is_handed_back_to_the_environment_and_never_imported(tmp_path):
    def reward(state):
        return np.ones(state.shape)

    opponent = "fogline.baselines.rush:Rush"
    data = dataset(envs.make_policy("random"), opponent, SHORT, 2, out=tmp_path / "data", reward=reward)
    with pytest.raises(envs.InputError, match=r"recover_environment\(reward="):
        data.recover_environment()
    with pytest.raises(envs.InputError, match=r"rush:Rush.*recover_environment\(opponent="):
        data.recover_environment(reward=reward).reset()
    assert_replays(data, reward=reward, opponent=opponent)  # A lone unit needs no allies.


def test_a_checkpoint_is_found_from_any_folder_but_not_once_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_checkpoint(path := tmp_path / "policy.safetensors", lively_network(kind="mlp"), {})
    data = dataset("rush", path.name, SHORT, 2, out="data")
    monkeypatch.chdir(tmp_path / "data")
    assert_replays(data)
    save_checkpoint(path, lively_network(kind="mlp", hidden=8), {})
    with pytest.raises(envs.InputError, match="has changed since"):
        data.recover_environment().reset()
    path.unlink()
    with pytest.raises(envs.InputError, match="cannot be opened here"):
        data.recover_environment().reset()


@pytest.mark.filterwarnings("error:Misconfigured")
def test_under_minaris_root_every_id_is_a_path_with_a_version(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    ids = {"mine": "mine-v0", "lab/duel/rush-v3": "lab/duel/rush-v3", "lab/other": "lab/other-v0"}
    for out, expected in ids.items():
        assert dataset("rush", "rush", SHORT, 2, out=tmp_path / out).id == minari.load_dataset(expected).id == expected
    for out in ("my games-v0", "a/mine-v0", ".", "data/mine-v0", "mine-v0/inner-v0"):
        with pytest.raises(envs.InputError, match="Minari"):
            dataset("rush", "rush", SHORT, 2, out=tmp_path / out)
    assert set(minari.list_local_datasets()) == set(ids.values())


def test_a_full_disk_is_one_line_and_leaves_nothing(tmp_path):
    command = [sys.executable, "-B", "-c", ON_A_FULL_DISK]  # Without -B, the limit could cut off a .pyc file.
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["2"] * 4)
    assert done.stderr.splitlines() == ["fogline: [Errno 27] File too large: 'new/data'"] * 4
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("observation", ["slots", "entities", "grid"])
def test_hdf5_writes_only_into_room_that_was_set_aside(observation, tmp_path, monkeypatch):
    from minari.dataset._storages.hdf5_storage import HDF5Storage

    sizes, update = [], HDF5Storage.update_episodes

    def measured(storage, episodes):
        before = (file := storage.data_path / "main_data.hdf5").stat().st_size
        update(storage, episodes)
        sizes.append((before, file.stat().st_size))

    monkeypatch.setattr(HDF5Storage, "update_episodes", measured)
    monkeypatch.setattr(offline.storage, "_BLOCK", 1024)
    dataset("rush", "rush", "duel", 4, out=tmp_path / "data", observation=observation, backend="numpy")
    assert [after < before for before, after in sizes] == [True, True]


def test_a_second_writer_is_refused_before_it_plays(tmp_path):
    asked = []

    def second(observations, masks):
        asked.append("second")

    def first(observations, masks):
        with pytest.raises(envs.InputError, match="another process is writing"):
            dataset(second, "rush", SHORT, 2, out=tmp_path / "data")
        asked.append("first")
        return np.zeros(masks.shape[:-1], int)

    assert len(dataset(first, "rush", SHORT, 2, out=tmp_path / "data")) == 2
    assert set(asked) == {"first"}


@pytest.mark.parametrize("version", range(1, offline.VERSION + 1))
def test_a_stored_data_set_opens(version):
    data = minari.MinariDataset(SAMPLES / f"dataset-v{version}/data")
    assert data.storage.metadata["fogline"]["version"] == version
    assert [episode.actions.tolist() for episode in data] == [[2, 3, 3, 2], [2, 3, 3, 3]]
    assert data[1].observations.shape == (5, 176)
    assert data[1].infos["action_mask"].shape == (5, 43)
    if version > 1:
        assert_replays(data)
