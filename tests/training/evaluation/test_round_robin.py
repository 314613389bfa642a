import csv
import json
import os
import pickle
import signal
import sqlite3
import sys

import numpy as np
import pytest
from adapter_rigs import face_to_face
from ray_harness import die_once, run_isolated, two_node_cluster
from rich.console import Console

from fogline import envs
from fogline.baselines.utility import Handicap, UtilityPolicy
from fogline.training import Tournament, TournamentError, evaluate, tournament
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.match import Match

TRIO = ["idle", "random", "rush"]
QUICK = {"scenario": face_to_face(clock=20), "games": 6, "threads": 1}


@pytest.fixture
def played(monkeypatch):
    """The pairs that get played. Tables and plots, which take longest, are not written."""
    pairs, play = [], Match.play
    monkeypatch.setattr(
        Match, "play", lambda self, a, b, *rest: pairs.append((a.name, b.name)) or play(self, a, b, *rest)
    )
    monkeypatch.setattr(Tournament, "save", lambda self, folder: None)
    return pairs


def test_standings_and_every_output(tmp_path):
    odd = "=[bold]$\\frac{<é>$"
    result = tournament({"idle": "idle", odd: "random", "rush": "rush"}, games=40, threads=1, out=tmp_path)
    assert result.names == list(result.ratings) == ["rush", odd, "idle"]
    assert (result.anchor, result.ratings["rush"], result.versions[odd]) == ("rush", 1000, "random-v0")
    assert result.intervals[odd][0] < result.ratings[odd] < result.intervals[odd][1] < 1000
    assert result.nash_weights == {"rush": 1, odd: 0, "idle": 0}
    assert result.nash_scores[odd] == pytest.approx(result.payoff.loc[odd, "rush"])
    np.testing.assert_allclose(result.payoff + result.payoff.T, 1)
    alone = evaluate("random", "idle", games=40, threads=1)
    assert result.pair(odd, "idle").score == result.payoff.loc[odd, "idle"] == alone.score
    assert result.table().loc["idle", "rating"] == result.ratings["idle"]

    assert json.loads((tmp_path / "tournament.json").read_text()) == {"version": 1} | result.to_dict()
    for name in ("ratings", "payoff", "pairs"):
        cells = {cell for row in csv.reader((tmp_path / f"{name}.csv").read_text("utf-8").splitlines()) for cell in row}
        assert f"'{odd}" in cells
        assert odd not in cells
    for name in ("ratings", "payoff"):
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    console = Console(record=True, width=120)
    console.print(result)
    assert odd in console.export_text()
    assert "&lt;é&gt;" in result._repr_html_()


def test_the_order_of_entry_changes_nothing():
    assert tournament(TRIO, **QUICK).to_dict() == tournament(TRIO[::-1], **QUICK).to_dict()


def test_an_interrupted_tournament_resumes_without_replaying(tmp_path, played, monkeypatch):
    entrants = {"idle": "idle", "random": "random", "rush": envs.make_policy("rush")}
    with monkeypatch.context() as interrupted:
        play = Match.play
        interrupted.setattr(Match, "play", lambda *given: signal.raise_signal(2) if played[1:] else play(*given))
        with pytest.raises(KeyboardInterrupt):
            tournament(entrants, out=tmp_path, **QUICK)
    played.clear()
    resumed = tournament(entrants, out=tmp_path, **QUICK)
    assert played == [("random", "rush")]
    assert resumed.to_dict() == tournament(entrants, **QUICK).to_dict()


def test_a_new_or_changed_policy_plays_only_its_own_pairs(tmp_path, played):
    tournament({"a": "idle", "b": "random"}, out=tmp_path, **QUICK)
    tournament({"a": "idle", "b": "random", "c": "idle"}, out=tmp_path, **QUICK)
    tournament({"a": "idle", "b": "random", "c": "rush"}, out=tmp_path, **QUICK)
    assert played == [("a", "b"), ("a", "c"), ("b", "c"), ("a", "c"), ("b", "c")]


def test_a_retuned_bot_of_the_same_name_is_played_again(tmp_path, played):
    def score(policy, out=tmp_path):
        return tournament({"mine": policy, "rush": "rush"}, games=20, threads=1, out=out).scores["mine"]

    assert score(UtilityPolicy()) == score(UtilityPolicy()) > 0.8
    assert len(played) == 1
    clumsy = UtilityPolicy(handicap=Handicap(9, 0.9))
    assert score(clumsy) == score(clumsy, out=None) < 0.2


def test_an_edited_factory_is_played_again(tmp_path, played, monkeypatch):
    source = "from fogline import envs\nclass Bots:\n    def make():\n        return envs.make_policy({!r})\n"
    monkeypatch.syspath_prepend(tmp_path)
    scores = []
    for bot in ("rush", "rush", "random"):
        (tmp_path / "edited_bots.py").write_text(source.format(bot))
        scores.append(tournament(["edited_bots:Bots.make", "idle"], out=tmp_path / "cup", **QUICK).scores["idle"])
        del sys.modules["edited_bots"]
    assert (len(played), scores[:2]) == (2, [0, 0])


def test_a_policy_whose_state_cannot_be_read_is_always_played_again(tmp_path, played):
    database = sqlite3.connect(":memory:")

    def bot(observations, masks):
        return masks.argmax(-1) * database.total_changes

    for _ in range(2):
        tournament([bot, "idle", "rush"], out=tmp_path, **QUICK)
    assert played[3:] == [("bot", "idle"), ("bot", "rush")]


def test_another_replay_in_its_folder_makes_another_phantom(tmp_path):
    marks = []
    for seed in (0, 0, 1):
        envs.record("rush", seed=seed, max_cycles=6).save(tmp_path / f"{seed}.fogreplay")
        marks.append(Entrant(f"phantom:{tmp_path}", 0).fingerprint())
    assert marks[0] == marks[1] != marks[2]


def test_a_file_that_macos_leaves_among_replays_makes_no_other_phantom(tmp_path):
    envs.record("rush", max_cycles=6).save(tmp_path / "a.fogreplay")
    player = Entrant(f"phantom:{tmp_path}", 0)
    before = player.fingerprint()
    (tmp_path / "._a.fogreplay").write_bytes(b"\0\5\26\7")
    assert player.fingerprint() == before


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    tournament(TRIO[:2], out="~/r", **QUICK)
    assert os.listdir() == ["home"]
    assert {"settings.json", "tournament.json"} < set(os.listdir("home/r"))


def test_another_programs_settings_file_is_left_alone(tmp_path):
    (tmp_path / "settings.json").write_text('{"version": 1}')
    with pytest.raises(envs.InputError, match="not a tournament's"):
        tournament(TRIO, out=tmp_path, **QUICK)
    assert (tmp_path / "settings.json").read_text() == '{"version": 1}'


def test_a_model_that_has_learned_more_is_another_player():
    from sb3_contrib import MaskablePPO

    from fogline.training import sb3_vec_env

    model = MaskablePPO("MlpPolicy", sb3_vec_env("duel", 2, "idle", threads=1), n_steps=4, batch_size=8)
    before = Entrant(model, 0).fingerprint()
    assert before == Entrant(model, 0).fingerprint()
    assert before != Entrant(model.learn(8), 0).fingerprint()


def test_a_model_that_is_shown_other_inputs_is_another_player():
    from stable_baselines3.common.vec_env import VecNormalize

    from fogline.training import sb3_vec_env

    def mark(**inputs):
        return Entrant(envs.as_policy(lambda observations, masks: masks.argmax(-1), **inputs), 0).fingerprint()

    normalize = VecNormalize(sb3_vec_env("duel", 2, "idle", threads=1))
    marks = [mark(), mark(frame_stack=2), mark(frame_stack=3), mark(observation="grid"), mark(normalize=normalize)]
    normalize.reset()
    marks.append(mark(normalize=normalize))
    normalize.clip_obs = 1.0
    marks.append(mark(normalize=normalize))
    assert len(set(marks)) == len(marks)
    assert [mark(normalize=False), mark(normalize=normalize)] == [marks[0], marks[-1]]


def test_a_model_packed_for_a_worker_plays_as_it_does_here():
    pytest.importorskip("ray")
    from sb3_contrib import MaskablePPO

    from fogline.training import sb3_vec_env

    model = MaskablePPO("MlpPolicy", sb3_vec_env("duel", 2, "idle", threads=1), n_steps=4, batch_size=8, seed=0)
    match, here = Match(envs.load_scenario("duel"), games=4, seed=0), Entrant(model, 0)
    there = pickle.loads(pickle.dumps(here.packed()))
    assert match.play(there, Entrant("rush", 0)) == match.play(here, Entrant("rush", 0))


def test_a_failing_policy_is_named_and_the_other_pairs_are_kept(tmp_path, played):
    with pytest.raises(TournamentError, match=r"(?s)'broken' returned bad actions.*3 of 6 pairs") as failure:
        tournament({"broken": lambda observations, masks: [0]} | {name: name for name in TRIO}, out=tmp_path, **QUICK)
    played.clear()
    assert tournament(TRIO, out=tmp_path, **QUICK).pairs == failure.value.finished
    assert played == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"games": 8}, "games 6, not 8"), ({"seed": 1}, "seed 0, not 1"), ({"scenario": face_to_face(clock=21)}, "rules")],
)
def test_a_folder_of_other_settings_is_refused_and_left_alone(tmp_path, played, change, cause):
    tournament(TRIO[:2], out=tmp_path, **QUICK)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    with pytest.raises(envs.InputError, match=cause):
        tournament(TRIO[:2], out=tmp_path, **QUICK | change)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.json")}


@pytest.mark.parametrize(
    ("policies", "options", "cause"),
    [
        (["rush"], {}, "two policies or more"),
        ("rush", {}, "must be a list"),
        (["rush", "rush"], {}, "two policies are called 'rush'"),
        (["rush", "idel"], {}, "did you mean 'idle'"),
        (TRIO, {"anchor": "goap"}, "unknown anchor"),
        (TRIO, {"backend": "jax"}, "unknown backend"),
    ],
)
def test_bad_entries_are_refused_before_anything_is_written(tmp_path, policies, options, cause):
    with pytest.raises(envs.InputError, match=cause):
        tournament(policies, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def check_ray_gives_the_local_result(folder):
    driver = os.getpid()

    class Fragile:
        """Plays as rush, and kills the first worker that it runs on, in mid-game."""

        def __init__(self):
            self.rush = envs.make_policy("rush")

        def act(self, state):
            if os.getpid() != driver and state.tick[0] == 5:
                die_once(folder / "killed")
            return self.rush.act(state)

    entrants = {"fragile": Fragile(), "random": "random", "utility": "utility"}
    local = tournament(entrants, games=20, threads=1)
    with two_node_cluster() as nodes:
        spread = tournament(entrants, games=20, ray=nodes.address)
    assert (folder / "killed").exists()
    assert spread.pairs == local.pairs
    assert spread.to_dict() == local.to_dict()


@pytest.mark.slow
def test_ray_gives_exactly_the_local_result_though_a_worker_is_killed(tmp_path):
    run_isolated(check_ray_gives_the_local_result, tmp_path)


def check_ray_survives_a_lost_node(folder):
    import threading
    import time

    import ray
    from sb3_contrib import MaskablePPO

    from fogline.training import sb3_vec_env

    class Held:
        """Plays as rush, but on the doomed node it waits to be lost."""

        def __init__(self, doomed=None):
            self.doomed = doomed

        def act(self, state):
            if self.doomed and ray.get_runtime_context().get_node_id() == self.doomed:
                (folder / "waiting").touch()
                time.sleep(600)
            return envs.make_policy("rush").act(state)

    def remove_when_busy(nodes, node):
        while not (folder / "waiting").exists():
            time.sleep(0.2)
        nodes.remove_node(node, allow_graceful=False)

    model = MaskablePPO("MlpPolicy", sb3_vec_env("duel", 2, "idle", threads=1), n_steps=4, batch_size=8).learn(8)
    local = tournament({"a": Held(), "b": Held(), "model": model}, games=10, threads=1)
    with two_node_cluster() as nodes:
        (node,) = nodes.worker_nodes
        remover = threading.Thread(target=remove_when_busy, args=(nodes, node), daemon=True)
        remover.start()
        spread = tournament(
            {"a": Held(node.node_id), "b": Held(node.node_id), "model": model}, games=10, ray=nodes.address
        )
        assert (folder / "waiting").exists()
        remover.join()
    assert spread.pairs == local.pairs


@pytest.mark.slow
def test_ray_gives_exactly_the_local_result_though_a_whole_node_is_lost(tmp_path):
    run_isolated(check_ray_survives_a_lost_node, tmp_path)
