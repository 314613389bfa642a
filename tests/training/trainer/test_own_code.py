"""A user's own network, observation, reward and callback, and several scenarios in one run."""

import json
import sys

import numpy as np
import pytest
from gymnasium import spaces
from tiny_training import UPDATE, killed_and_resumed, module_fixture, tiny_arguments, tiny_run, torch

from fogline import envs
from fogline.agents.checkpoint import FORMAT, POLICY_FILE, VERSION, load_checkpoint, read_tensors, write_tensors
from fogline.cli.main import main
from fogline.training import evaluate, exploit, gauntlet, load_run, tournament, train

MODULE = """
import numpy as np
import torch
from gymnasium import spaces


class Net(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(observation_space.shape[0], 16), torch.nn.Tanh())
        self.logits, self.value = torch.nn.Linear(16, action_space.n), torch.nn.Linear(16, 1)

    def forward(self, observations):
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden)[:, 0]


class Mine:
    def space(self, rules):
        return spaces.Box(-9, 9, (2,))

    def __call__(self, state):
        return np.stack([state.me.health / 100, state.enemies.visible.sum(-1)], axis=-1)


class Scaled(Mine):
    def __init__(self, factor=1.0):
        self.factor = factor

    def __call__(self, state):
        return super().__call__(state) / self.factor


class Noisy(Mine):
    def __init__(self):
        self.rng = np.random.default_rng()

    def __call__(self, state):
        return super().__call__(state) + self.rng.random((*state.shape, 2)) * [0, 1]


def scouting(state):
    return state.reward_components.sum(-1)[:, None] + 0.001 * state.enemies.visible.sum(-1)
"""
LEAGUE = {"opponent": "league", "baselines": "rush", "snapshot_every": 2}


mynet = module_fixture("mynet", MODULE)


def returning(outputs):
    class Odd(torch.nn.Linear):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], 50)

        def forward(self, observations):
            return outputs(super().forward(observations))

    return Odd


def test_everything_of_ones_own_keeps_the_league_the_curve_and_the_folder(mynet):
    own = {"network": mynet.Net, "observation": mynet.Mine(), "reward": mynet.scouting}
    run = tiny_run(
        "run", "skirmish", steps=20 * UPDATE, vision="private", evaluations=1, evaluation_games=2, **own, **LEAGUE
    )
    assert [run.config["settings"][name] for name in own] == ["mynet:Net", "mynet:Mine", "mynet:scouting"]
    assert any(name.startswith("self@") for name in run.league.name)
    assert len(run.evaluations) == 1
    scores = [
        envs.record(policy, "idle", scenario="skirmish", max_cycles=1).explanations[0][0]["probabilities"]
        for policy in (
            run,
            run.policy(),
            "mynet:Net:run",
            "mynet:Net:mynet:Mine:run",
            load_run("run", network=mynet.Net),
        )
    ]
    assert scores == scores[:1] * 5
    assert "run" in tournament([run, "idle"], scenario="skirmish", games=2, out="cup").table().to_string()
    assert (
        train("skirmish", out="run", resume=True, progress=False, steps=run.steps + 1, network=mynet.Net).steps
        > 20 * UPDATE
    )
    assert (
        exploit(
            run, "skirmish", games=2, init=run, network=mynet.Net, steps=1, worlds=2, evaluations=0, progress=False
        ).games
        == 2
    )


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"network": "mynet:Net"}, "mynet:Net:run"),
        ({"observation": "mynet:Mine"}, "mynet:Mine:run"),
        ({"network": "mynet:Net", "observation": "mynet:Mine"}, "mynet:Net:run"),
    ],
)
def test_a_file_causes_no_import_and_the_refusal_has_the_words_that_work(mynet, capsys, own, words):
    tiny_run("run", updates=1, **own)
    del sys.modules["mynet"]
    assert main(["eval", "run", "idle", "--games", "2"]) == 2
    assert f"name it: {words}" in capsys.readouterr().err
    assert main(["train", "duel", "--out", "run", "--resume"]) == 2
    assert all(f"--{setting} {name}" in capsys.readouterr().err for setting, name in list(own.items())[:1])
    assert main(["train", "duel", "--init", "run", *tiny_arguments(steps=1)]) == 2
    assert "mynet" not in sys.modules
    assert main(["eval", words, "idle", "--games", "2"]) == 0


def test_a_reward_is_needed_to_resume_but_not_to_play(mynet):
    tiny_run("run", updates=1, reward=lambda state: np.ones(state.shape))
    assert evaluate("run", "idle", games=2).games == 2
    with pytest.raises(envs.InputError, match="--reward"):
        train("duel", out="run", resume=True, progress=False)


def test_weights_are_refused_by_a_class_that_has_changed(mynet):
    tiny_run("run", updates=1, network=mynet.Net)
    with pytest.raises(
        envs.InputError, match=r"does not fit: its weight is absent, but in the code given it is \(50, 176\)"
    ):
        load_run("run", network=returning(lambda out: (out[:, :43], out[:, 43]))).policy()


def test_only_an_observation_that_gives_the_same_values_plays_or_resumes_a_run(mynet):
    class Rewritten(mynet.Mine):
        def __call__(self, state):
            return 0.125 * super().__call__(state)

    tiny_run("run", updates=1, observation=mynet.Scaled(8.0))
    with pytest.raises(envs.InputError, match=r"trained on the observation mynet:Scaled\(\.\.\.\).*other values"):
        envs.make_policy("mynet:Scaled:run")
    for other in (mynet.Scaled(4.0), mynet.Mine):
        with pytest.raises(envs.InputError, match=r"run cannot be resumed.*gives other values"):
            train("duel", out="run", resume=True, progress=False, observation=other)
    assert train("duel", out="run", resume=True, progress=False, observation=Rewritten, steps=2 * UPDATE).steps > UPDATE
    assert load_run("run", observation=mynet.Scaled(8.0)).policy()


def test_an_observation_may_prepare_itself_and_is_told_apart_late_in_a_game(mynet):
    class Late(mynet.Mine):
        def __init__(self, start):
            self.start = start

        def space(self, rules):
            self.clock = rules.scenario.clock
            return super().space(rules)

        def __call__(self, state):
            return super().__call__(state) * (state.tick < self.start * self.clock)[:, None, None]

    tiny_run("run", updates=1, observation=Late(0.9))
    assert load_run("run", observation=Late(0.9)).policy()
    with pytest.raises(envs.InputError, match="other values"):
        load_run("run", observation=Late(1.0)).policy()


def test_only_a_network_that_computes_the_same_plays_or_resumes_a_run(mynet):
    def scaled(factor):
        return returning(lambda out: (factor * out[:, :43], out[:, 43]))

    tiny_run("run", updates=1, network=scaled(8))
    assert load_run("run", network=scaled(8.0)).policy()
    with pytest.raises(envs.InputError, match="computes other logits"):
        load_run("run", network=scaled(1)).policy()
    with pytest.raises(envs.InputError, match=r"run cannot be resumed.*computes other logits"):
        train("duel", out="run", resume=True, progress=False, network=scaled(-8))


def test_where_values_cannot_tell_an_observation_goes_by_its_name(mynet):
    tiny_run("noisy", updates=1, observation=mynet.Noisy)
    assert envs.make_policy("mynet:Noisy:noisy")
    with pytest.raises(envs.InputError, match="mynet:Noisy, not mynet:Mine"):
        envs.make_policy("mynet:Mine:noisy")

    file = tiny_run("old", updates=1, observation=mynet.Scaled(8.0)).path / POLICY_FILE
    header, tensors = read_tensors(file, FORMAT, VERSION)
    write_tensors(file, FORMAT, 3, {key: header[key] for key in header.keys() - {"sample", "version"}}, tensors)
    assert load_run("old", observation=mynet.Scaled(8.0)).policy()
    with pytest.raises(envs.InputError, match=r"mynet:Scaled\(\.\.\.\), not mynet:Scaled"):
        envs.make_policy("mynet:Scaled:old")


def test_an_observation_made_with_arguments_is_not_remade_without_them(mynet):
    mine = mynet.Mine()
    mine.reach = 3
    run = tiny_run("run", updates=1, network=mynet.Net, observation=mine)
    assert evaluate(run, "idle", games=2).games == 2
    with pytest.raises(envs.InputError, match=r"mynet:Mine\(\.\.\.\)"):
        envs.make_policy("mynet:Net:run")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"network": returning(lambda out: (out, out[:, 0]))},
            r"\(\(5, 43\), \(5,\)\).*returned \(\(5, 50\), \(5,\)\)",
        ),
        ({"network": returning(lambda out: out[:, :43])}, r"returned \(5, 43\)"),
        ({"network": returning(lambda out: (out[:, :43], out[:, :1].squeeze()))}, r"returned \(\(1, 43\), \(\)\)"),
        ({"network": returning(lambda out: out @ out)}, r"of shape \(5, 176\).*raised RuntimeError"),
        ({"network": returning(None), "observation": "entities"}, r"cannot be made.*'units': \(8, 32\)"),
        ({"network": torch.nn.Linear(2, 2)}, "the class Linear itself"),
        ({"network": lambda observation_space, action_space: 3}, "must be a torch.nn.Module"),
        ({"network": "nowhere:Net"}, "importing network 'nowhere:Net'"),
        ({"network": "teem"}, "did you mean 'team'"),
        ({"network": "entity", "observation": "grid"}, "reads the observation 'slots'"),
        (
            {"network": returning(lambda out: (out[:, :43], out[:, 43])), "memory": 4},
            "memory=4 is added to a built-in network",
        ),
        ({"network": "team", "algo": "sb3"}, "needs the observation 'slots'"),
        ({"observation": "sonar"}, "unknown observation"),
        ({"reward": "sparse"}, "unknown reward"),
        ({"reward": lambda state: 1.0}, "must have"),
        ({"callback": 3}, "callback must be a function"),
        ({"scenario": []}, "empty"),
        ({"scenario": "duel,skirmish", "algo": "sb3"}, "several scenarios"),
    ],
)
def test_what_does_not_fit_is_refused_and_leaves_nothing(tmp_path, settings, cause):
    with pytest.raises(envs.InputError, match=cause):
        tiny_run(tmp_path, **settings)
    assert not [path for path in tmp_path.iterdir() if path.name != ".lock"]


def test_an_awkward_network_trains_alike_every_time(tmp_path):
    class Awkward(torch.nn.Module):
        """Lazy, tied, frozen and unused weights, dropout, a changed input, and no value."""

        def __init__(self, observation_space, action_space):
            super().__init__()
            self.first, self.dropout, self.unused = torch.nn.LazyLinear(43), torch.nn.Dropout(), torch.nn.Linear(9, 9)
            self.tied = torch.nn.Sequential(*[torch.nn.Linear(43, 43)] * 2)
            self.frozen = torch.nn.Linear(43, 43).requires_grad_(False)

        def forward(self, observations):
            hidden = self.dropout(self.first(observations["grid"].mul_(2).flatten(1)))
            return self.frozen(self.tied(hidden)), torch.zeros(len(hidden))

    runs = [tiny_run(tmp_path / name, network=Awkward, observation="grid", minibatch=999) for name in "ab"]
    first, second = (load_checkpoint(run, run.code)[0].state_dict() for run in runs)
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert runs[0].history.kl.abs().max() < 1e-6  # Each update's one step saw the policy that played.


def test_a_callback_sees_each_update_and_can_stop_the_run(tmp_path):
    rows = []

    def callback(row):
        rows.append(row)
        return row["steps"] < 2 * UPDATE

    run = tiny_run(tmp_path, updates=9, callback=callback)
    assert [row["entropy"] for row in rows] == list(run.history.entropy)
    assert (run.steps, rows[0]["run"]) == (2 * UPDATE, run)
    with pytest.raises(ZeroDivisionError):
        train("duel", out=run, resume=True, progress=False, callback=lambda row: 1 / 0)
    assert run.steps == 3 * UPDATE


@pytest.mark.parametrize(
    "settings", [{}, {"network": "entity", "critic": "state"}, {"network": "mlp", "observation": "entities"}]
)
def test_one_policy_learns_several_scenarios_and_team_sizes(tmp_path, settings):
    names = ["duel", envs.load_scenario("skirmish").override(teams={"red": {"size": 6}})]
    run = tiny_run(tmp_path, names, steps=8 * UPDATE, evaluations=1, evaluation_games=2, **settings)
    assert list(run.history.steps) == [3.5 * UPDATE, 7 * UPDATE, 7 * UPDATE + 3 * 56]  # 8 worlds of each: 56 agents
    assert list(run.evaluations.scenario) == ["duel-v0", "skirmish-v0+custom"]
    assert evaluate(run, "idle", "battle", games=2).illegal == 0
    assert train(names, out=run, resume=True, progress=False, steps=9 * UPDATE).steps == 7 * UPDATE + 5 * 56
    with pytest.raises(envs.InputError, match=r"is a run of duel-v0,skirmish-v0\+custom, not duel-v0"):
        train("duel", out=run, resume=True)


def test_an_observation_must_have_one_shape_in_all_scenarios(tmp_path):
    class Everyone:
        def space(self, rules):
            return spaces.Box(0, 1, (rules.num_units,))

        def __call__(self, state):
            return np.zeros((*state.shape, state.rules.num_units))

    with pytest.raises(envs.InputError, match=r"\(6,\) in skirmish-v0, but the network takes \(2,\)"):
        tiny_run(tmp_path, ["duel", "skirmish"], observation=Everyone)


@pytest.mark.slow
def test_a_run_ends_by_printing_its_gauntlet_worst_first(tmp_path, capsys):
    assert (
        main(["train", "duel", f"--out={tmp_path}", *tiny_arguments(steps=1, gauntlet_games=2, opponent="self")]) == 0
    )
    assert capsys.readouterr().out.endswith(f"\n{gauntlet(tmp_path, 'duel', games=2, maps='test')}\n")


def test_a_network_trains_in_the_league_resumes_after_a_kill_and_enters_a_tournament(mynet, capsys):
    words = ["train", "duel", *tiny_arguments(network="mynet:Net", **LEAGUE)]
    before, after = killed_and_resumed(words, "runs/mine", 8 * UPDATE)
    assert after.steps[: len(before)].equals(before.steps)
    capsys.readouterr()
    assert (
        main(
            [
                "tournament",
                "mynet:Net:runs/mine",
                "rush",
                "--scenario",
                "duel",
                "--games",
                "2",
                "--json",
                "--out",
                "cup",
            ]
        )
        == 0
    )
    assert "mynet:Net:runs/mine" in json.dumps(json.loads(capsys.readouterr().out))


def test_sb3_trains_a_network_and_a_reward_of_ones_own(mynet):
    plain, own = (tiny_run(str(k), algo="sb3", network=mynet.Net, reward=k) for k in (None, "mynet:scouting"))
    assert plain.history.value_loss.sum() != own.history.value_loss.sum()
