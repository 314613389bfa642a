"""A user's network with memory, further outputs or layers that keep state, from `train` to the saved policy."""

from itertools import pairwise

import pytest
from tiny_training import UPDATE, tiny_run, torch

from fogline.agents.checkpoint import load_checkpoint
from fogline.envs import InputError
from fogline.training import PPO, evaluate, load_run, train

nn = torch.nn


class Plain(nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.head = nn.Linear(observation_space.shape[0], action_space.n + 1)

    def forward(self, observations):
        outputs = self.head(observations)
        return outputs[:, 1:], outputs[:, 0]


class Counting(Plain):
    """Its memory counts a game's ticks. That is also its value, and a further output."""

    memory_size = 1

    def forward(self, observations, memory):
        logits, values = Plain.forward(self, observations)
        return logits, 0 * values + memory[:, 0], memory + 1, {"ticks": memory[:, 0]}


class Normalising(Plain):
    def __init__(self, observation_space, action_space):
        super().__init__(observation_space, action_space)
        self.norm = nn.BatchNorm1d(observation_space.shape[0])
        self.register_buffer("mean", torch.zeros(observation_space.shape))

    def forward(self, observations):
        if self.training:
            self.mean.lerp_(observations.mean(0), 0.1)
        return super().forward(self.norm(observations - self.mean))


def module_of(run):
    return load_checkpoint(run, run.code)[0].torch_module


def test_a_memory_is_carried_alike_in_collection_and_update_and_cleared_between_games(tmp_path):
    collected = []

    class Watching(PPO):
        def before_update(self, rollouts):
            collected.extend(rollouts[0].values[:-1, 0, 0].tolist())

        def losses(self, batch):
            assert torch.equal(batch.outputs["ticks"], batch.old_values)
            return super().losses(batch)

    run = tiny_run(tmp_path, updates=4, network=Counting, algo=Watching, opponent="idle", max_cycles=11)
    assert run.config["settings"]["memory"] == 1
    assert max(collected) == 10  # across rollouts, which have 8 ticks
    assert all(after in (0, before + 1) for before, after in pairwise(collected))
    assert evaluate(run, "idle", games=2).games == 2
    again = {"network": Counting, "algo": Watching, "steps": 5 * UPDATE}
    assert train("duel", out=run, resume=True, progress=False, **again).steps == 5 * UPDATE


def test_a_further_output_reaches_the_loss_with_its_gradient(tmp_path):
    class Guessing(Plain):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space, action_space)
            self.guess = nn.Parameter(torch.zeros(()))

        def forward(self, observations):
            return *super().forward(observations), {"guess": self.guess.expand(len(observations))}

    class Auxiliary(PPO):
        def losses(self, batch):
            return super().losses(batch) | {"guess": (batch.outputs["guess"] - 1).square().mean()}

    assert module_of(tiny_run(tmp_path / "a", network=Guessing, algo=Auxiliary)).guess > 0
    assert module_of(tiny_run(tmp_path / "b", network=Guessing)).guess == 0


@pytest.mark.parametrize("average", [0, 0.5])
def test_running_means_are_saved_and_resumed(tmp_path, average):
    live = []
    run = tiny_run(tmp_path, network=Normalising, average=average, callback=lambda row: live.append(row["network"]))
    saved = module_of(run)
    assert saved.mean.any()
    assert saved.norm.running_mean.any()
    torch.testing.assert_close(dict(saved.named_buffers()), dict(live[0].named_buffers()))
    train("duel", out=run, resume=True, progress=False, network=Normalising, steps=4 * UPDATE)
    assert module_of(run).norm.num_batches_tracked > saved.norm.num_batches_tracked


def test_a_compiled_network_loads_into_the_plain_class(tmp_path):
    run = tiny_run(tmp_path, updates=1, network=lambda *spaces: torch.compile(Plain(*spaces), backend="eager"))
    assert evaluate(load_run(run, network=Plain), "idle", games=2).games == 2
    assert train("duel", out=run, resume=True, progress=False, network=Plain, steps=2 * UPDATE).steps == 2 * UPDATE


class Undeclared(Plain):
    def forward(self, observations, h=None):
        return super().forward(observations)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"network": Undeclared}, "never be given its `h`.*memory_size"),
        ({"network": Counting, "keep": 0.3}, "keep=0.3 would have no effect.*without memory"),
        ({"memory": 4, "keep": 0.3}, "keep=0.3 would have no effect.*without memory"),
        ({"network": Counting, "algo": "sb3"}, "another algorithm than sb3"),
    ],
)
def test_what_would_be_ignored_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        tiny_run(tmp_path, **settings)


def test_init_inherits_a_memory(tmp_path):
    first = tiny_run(tmp_path / "first", updates=1, memory=4)
    assert tiny_run(tmp_path / "second", updates=1, init=first).config["settings"]["memory"] == 4
    own = tiny_run(tmp_path / "own", updates=1, network=Counting)
    assert tiny_run(tmp_path / "next", updates=1, init=own, network=Counting).config["settings"]["memory"] == 1
