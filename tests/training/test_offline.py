import minari
import numpy as np
import pytest

from fogline import envs
from fogline.cli.main import main
from fogline.training import dataset, evaluate, offline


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
