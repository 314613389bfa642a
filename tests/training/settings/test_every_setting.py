"""Each setting of each algorithm, changed in turn: the run changes, or the setting is refused."""

from dataclasses import dataclass, field, fields
from unittest import mock

import pytest
from safetensors.numpy import load_file
from staging import scenario_on
from tiny_training import torch
from watched_training import ALGORITHMS, quick_run

from fogline import envs
from fogline.training import load_run
from fogline.training.trainer.own_code import ALGORITHMS as SHIPPED
from fogline.training.trainer.own_code import shipped_algorithm

# The teams start within reach of each other, so that a few ticks have blows, deaths and endings.
MAP = """
.........
..#......
.........
....12...
...1.2...
...12....
.........
......#..
.........
"""
BRAWL, DUEL, ONE_AGAINST_TWO = (
    scenario_on(MAP, sizes, clock=12, rewards={"damage": 0.3}) for sizes in ([3, 3], [1, 1], [1, 2])
)
LEAGUE = {"opponent": "league", "baselines": ("rush",), "self_play": 0.7, "snapshots": 2, "map_count": 2}
SMALL = {"steps": 280, "worlds": 3, "horizon": 2, "minibatch": 12, "hidden": 8}
TEACHER = {"imitate": "rush", "imitate_share": 0.3, "imitate_floor": 0.1, "credit": 0.3}


class Wounding(envs.Mod):
    def tick(self, world):
        world.damage(5)


# Values to try. Where there are two, the default may be one of them, or act like it in so short a run.
CHANGES = {
    "preset": ["cold-start"],
    "algo": ["mappo", "ippo"],
    "opponent": ["idle"],
    "minutes": [1e-9],
    "steps": [200],
    "seed": [1],
    "init": ["the unchanged run"],
    "maps": ["train"],
    "kits": ["train"],
    "map_count": [3],
    "vision": ["private", "full"],
    "radio": [True],
    "mods": [[Wounding]],
    "max_cycles": [3],
    "seat": [1],
    "allies": ["rush"],
    "learners": [2],
    "observation": ["entities", "slots"],
    "reward": ["dense", lambda state: state.me.health / 100],
    "shaping": [3.21],
    "final_shaping": [3.21],
    "network": ["mlp"],
    "hidden": [12],
    "memory": [6],
    "agents": [2],
    "worlds": [2],
    "horizon": [4],
    "minibatch": [30, 2],
    "epochs": [5],
    "gamma": [0.321],
    "gae_lambda": [0.321],
    "optimizer": ["adam", "muon"],
    "learning_rate": [0.00321],
    "max_grad_norm": [1e-4],
    "average": [0.9],
    "baselines": [("idle",)],
    "self_play": [0.2],
    "snapshots": [1, 0],
    "snapshot_every": [1],
    "precision": ["bfloat16", "float32"],
    "workers": [3],
    "clip": [1e-5],
    "value_weight": [0.321],
    "entropy": [0.987],
    "entropy_floor": [0.000321],
    "kl_weight": [3.21],
    "target_kl": [1e-12, 1e3],
    "keep": [0.321],
    "credit": [3.21],
    "final_credit": [3.21],
    "credit_taken": [0.321],
    "critic": ["state"],
    "blind": [True],
    "imitate": ["idle"],
    "imitate_share": [0.9],
    "imitate_steps": [210],
    "imitate_floor": [0.321],
    "exploration": [0.9],
    "final_epsilon": [0.9],
}
# These are about records or machinery, and are not meant to change the weights. Each has a test of its own below.
NOT_ABOUT_WEIGHTS = {"evaluations", "evaluation_games", "save_seconds", "backend", "threads"}
# A GPU and a cluster are not at hand: test_device.py trains on a stand-in device, and test_cluster.py on a local Ray.
# The gauntlet is played after the training, and only to be printed: the tests of the command read it.
TESTED_ELSEWHERE = {"device", "ray", "gauntlet_games"}


class Own(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.first, self.head = torch.nn.LazyLinear(8), torch.nn.Linear(8, action_space.n + 1)

    def forward(self, observations):
        outputs = self.head(self.first(observations["me"] if isinstance(observations, dict) else observations).tanh())
        return outputs[:, :-1], outputs[:, -1]


@dataclass(frozen=True)
class Context:
    """A run to change. Its `refused` settings are all that it must refuse, beside those that every context does."""

    algo: str = "ppo"
    given: dict = field(default_factory=dict)
    refused: str = ""
    scenario: envs.Scenario = BRAWL

    def run(self, folder, **changes):
        settings = LEAGUE | SMALL | (TEACHER if self.algo == "ppo" else {}) | {"algo": self.algo} | self.given
        return quick_run(folder, self.scenario, **settings | changes)


def without(*names):
    return dict.fromkeys(names)


NO_LEAGUE = without("baselines", "self_play", "snapshots")
ALWAYS_REFUSED = {"agents", "learners", "workers"}  # They need no `worlds`, `allies`, and `ray`.
CONTEXTS = {
    "ppo": Context(),
    **{algo: Context(algo, refused="preset") for algo in ("ippo", "mappo", "vdn", "qmix")},
    "sb3": Context("sb3", refused="preset allies observation memory precision"),
    "memory": Context(given={"memory": 4}, refused="keep"),
    "named opponent": Context(
        given=NO_LEAGUE | {"opponent": "rush", "map_count": None},
        refused="baselines self_play snapshots snapshot_every map_count",
    ),
    "only self-play": Context(
        given=NO_LEAGUE | {"opponent": "self"}, refused="baselines self_play snapshots snapshot_every seat"
    ),
    "no self-play": Context(given={"self_play": 0, "snapshots": None}, refused="snapshots snapshot_every"),
    "duel": Context(given=without("credit"), refused="credit final_credit credit_taken allies", scenario=DUEL),
    "alone against a team": Context(
        given=NO_LEAGUE | without("credit", "map_count") | {"opponent": "rush"},
        refused="credit final_credit credit_taken allies baselines self_play snapshots snapshot_every map_count",
        scenario=ONE_AGAINST_TWO,
    ),
    "own network": Context(given={"network": Own, "hidden": None}, refused="hidden memory blind"),
    "dense reward": Context(given={"reward": "dense"}, refused="shaping final_shaping"),
    "sparse scenario": Context(refused="shaping final_shaping", scenario=scenario_on(MAP, clock=12)),
    "no teacher": Context(
        given=without(*TEACHER) | {"imitate_steps": 0, "credit": 0.3}, refused="imitate_share imitate_floor"
    ),
}
# Both runs get these, so that the change can act. None drops a setting that it would leave without effect.
BESIDE = {
    "algo": without(*TEACHER, "imitate_steps"),
    **{name: {"epochs": 2} for name in ("clip", "target_kl")},  # They act from an update's second step on.
    "opponent": NO_LEAGUE | without("map_count"),
    "snapshots": without("self_play"),
    "snapshot_every": {"max_cycles": 2, "steps": 600},  # In sb3, a past self waits for a game to end.
    "imitate_steps": without("imitate_share"),
}


def names_of(algo):
    return [each.name for each in fields(shipped_algorithm(algo).Settings)]


def cases():
    """CI tries every setting of ppo, and elsewhere those that are refused or that not all algorithms have."""
    shared = set.intersection(*(set(names_of(algo)) for algo in ALGORITHMS))
    for label, context in CONTEXTS.items():
        for name in CHANGES.keys() & names_of(context.algo):
            is_its_own = label in ("ippo", "vdn", "sb3") and name not in shared  # MAPPO and QMIX inherit theirs.
            is_quick = label == "ppo" or is_its_own or name in context.refused.split()
            yield label, name, is_quick


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    runs = {}

    def run_of(label, beside):
        if (key := (label, *beside.items())) not in runs:
            runs[key] = CONTEXTS[label].run(tmp_path_factory.mktemp("unchanged"), **beside)
        return runs[key]

    return run_of


def differ(first, second):
    a, b = (
        {name: weight.tolist() for name, weight in load_file(run.path / "policy.safetensors").items()}
        for run in (first, second)
    )
    return a != b


def test_every_setting_of_every_algorithm_has_a_case():
    assert set(ALGORITHMS) == set(SHIPPED)
    names = {name for algo in ALGORITHMS for name in names_of(algo)}
    assert names == CHANGES.keys() | NOT_ABOUT_WEIGHTS | TESTED_ELSEWHERE


@pytest.mark.parametrize("label", ["ppo", "sb3"])
def test_the_same_settings_give_the_same_weights(tmp_path, unchanged, label):
    assert not differ(CONTEXTS[label].run(tmp_path), unchanged(label, {}))


@pytest.mark.parametrize(
    ("label", "name"),
    [pytest.param(label, name, marks=() if quick else pytest.mark.slow) for label, name, quick in sorted(cases())],
)
def test_a_setting_changes_the_run_or_is_refused(tmp_path, unchanged, label, name):
    context, beside = CONTEXTS[label], BESIDE.get(name, {})
    if name in ALWAYS_REFUSED or name in context.refused.split():
        with pytest.raises(envs.InputError, match="ally" if name == "allies" and context.algo != "sb3" else name):
            context.run(tmp_path, **{name: CHANGES[name][0]})
        return
    before = unchanged(label, beside)
    values = [before.path] if name == "init" else CHANGES[name]
    beside = beside | ({"steps": None} if name == "minutes" else {})
    assert any(differ(context.run(tmp_path, **beside | {name: value}), before) for value in values)


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_the_settings_of_other_algorithms_are_refused(tmp_path, algo):
    foreign = CHANGES.keys() - names_of(algo)
    assert foreign
    for name in foreign:
        with pytest.raises(envs.InputError, match=f"{algo} has no setting '{name}'"):
            CONTEXTS[algo].run(tmp_path, **{name: CHANGES[name][0]})


EACH_ALGORITHM = pytest.mark.parametrize(
    "context",
    [
        pytest.param(CONTEXTS[algo], id=algo, marks=() if algo in ("ppo", "sb3") else pytest.mark.slow)
        for algo in ALGORITHMS
    ],
)


@EACH_ALGORITHM
def test_a_number_of_agents_is_met_or_refused(tmp_path, context):
    def first_update(agents, steps):
        given = NO_LEAGUE | {"opponent": "rush", "map_count": None, "worlds": None, "callback": lambda row: False}
        return context.run(tmp_path, agents=agents, steps=steps, **given).steps

    assert first_update(30, 10**6) == 30 * SMALL["horizon"]
    with pytest.raises(envs.InputError, match=r"agents=30 .* 2,400 steps"):
        first_update(30, 2399)


@EACH_ALGORITHM
def test_the_settings_of_the_records_change_the_records(tmp_path, context):
    saved = []
    given = {"evaluations": 2, "evaluation_games": 2, "save_seconds": 0, "steps": 150}
    run = context.run(tmp_path, **given, callback=lambda row: saved.append(load_run(row["run"].path).steps))
    assert saved == list(run.history.steps)
    assert len(run.evaluations) == len(list((run.path / "checkpoints").iterdir())) == 2
    assert set(run.evaluations.score) <= {0, 0.25, 0.5, 0.75, 1}

    saved.clear()
    given |= {"evaluations": 1, "evaluation_games": 0, "save_seconds": 1e9}
    run = context.run(tmp_path, **given, callback=lambda row: saved.append(load_run(row["run"].path).steps))
    assert set(saved) == {0, run.steps}
    assert (len(run.evaluations), len(list((run.path / "checkpoints").iterdir()))) == (0, 1)


@EACH_ALGORITHM
def test_the_back_end_and_the_threads_are_used(tmp_path, context):
    with mock.patch.object(envs.Arena, "step", autospec=True, side_effect=envs.Arena.step) as step:
        context.run(tmp_path, steps=1, backend="numpy")
        assert {call.args[0].backend for call in step.call_args_list} == {"numpy"}
        threads = []
        context.run(tmp_path, steps=1, threads=2, callback=lambda row: threads.append(torch.get_num_threads()))
        assert threads == [2]
