"""The docs' algorithm, and what a subclass or a callback might do besides."""

import copy
import random
import re
import sys

import numpy as np
import pytest
from doc_samples import ROOT
from tiny_training import UPDATE, killed_and_resumed, same_weights, tiny_arguments, tiny_run, torch
from watched_training import quick_run, watched

from fogline.envs import InputError
from fogline.training import PPO, train


def test_the_docs_algorithm_is_short_and_resumes_after_a_kill(tmp_path, monkeypatch):
    samples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/algorithms.md").read_text(), re.DOTALL | re.MULTILINE)
    (source,) = (sample for sample in samples if "class Scout" in sample)
    assert len(source.splitlines()) < 40
    assert not re.search(r"\._(?!_)", source)
    (tmp_path / "docs_scout.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    words = ["train", "skirmish", "--algo", "docs_scout:Scout", *tiny_arguments()]
    before, after = killed_and_resumed(words, "run", 12 * UPDATE)
    assert after.position_loss[: len(before)].equals(before.position_loss)
    assert after.anchor_loss.iloc[-1] > 0


def test_a_subclass_gets_the_critic_input_and_the_teams_that_it_names(tmp_path):
    class Central(PPO):
        critic_input, whole_teams = "state", True

    seen = watched(tmp_path, "skirmish", Central, lambda algo, batch: batch.states.shape[1] == algo.sizes.state)
    assert set(seen.batches) == {True}
    assert [seen.run.config["settings"][name] for name in ("critic", "keep")] == ["state", 1]
    for settings, cause in (({"critic": "tallies"}, "does not go with"), ({"keep": 0.2}, "`keep` must be 1")):
        with pytest.raises(InputError, match=cause):
            quick_run(tmp_path, "skirmish", algo=Central, **settings)


def test_what_is_not_known_yet_cannot_be_read_while_playing(tmp_path):
    class Hasty(PPO):
        def values(self, batch):
            return batch.values + batch.returns

    with pytest.raises(InputError, match=r"batch\.returns is not known yet"):
        quick_run(tmp_path, algo=Hasty)


def test_another_behaviour_neither_holds_the_learning_rate_back_nor_spoils_the_seed(tmp_path):
    class Noisy(PPO):
        def behaviour(self, batch):
            return batch.logits + torch.randn_like(batch.logits)

    slow = {"algo": Noisy, "updates": 4, "imitate_steps": 0, "learning_rate": 1e-5, "minibatch": 10**6}
    first, second = (quick_run(tmp_path, **slow) for _ in range(2))
    assert first.history.kl.min() > 5 * first.config["settings"]["target_kl"]
    assert list(first.history.learning_rate) == pytest.approx([1e-5, 0.75e-5, 0.5e-5, 0.25e-5])
    assert same_weights(first, second)


def test_a_behaviour_can_read_the_entropy_but_not_the_kl(tmp_path):
    class Curious(PPO):
        def behaviour(self, batch):
            assert batch.entropy.allclose(-(batch.probabilities * batch.log_probs).sum(1), atol=1e-4)
            with pytest.raises(InputError, match="kl is not known yet"):
                _ = batch.kl
            return batch.logits / (1 + batch.entropy[:, None])

    assert quick_run(tmp_path, algo=Curious).steps > 0


def test_an_algorithm_that_needs_a_teacher_is_refused_without_one(tmp_path):
    class Pupil(PPO):
        needs_teacher = True

    with pytest.raises(InputError, match="has no teacher"):
        quick_run(tmp_path, algo=Pupil, imitate_steps=0)


def test_hooks_that_do_not_call_ppos_own_leave_the_run_as_it_was(tmp_path):
    class Hooked(PPO):
        def before_update(self, rollouts):
            pass

        def after_update(self, means):
            pass

    assert same_weights(*(quick_run(tmp_path, algo=algo, updates=6, target_kl=1e-12) for algo in (PPO, Hooked)))


def test_a_logged_nan_is_left_out_and_a_name_is_used_once(tmp_path):
    def logging(name, loss=None):
        class Logging(PPO):
            def losses(self, batch):
                losses = super().losses(batch)
                batch.log(**{name: batch.values[:0].mean()}, high=batch.mean(batch.values > -99))
                return losses | ({loss: batch.values.mean()} if loss else {})

        return Logging

    history = quick_run(tmp_path, algo=logging("empty")).history
    assert "empty" not in history
    assert list(history.high) == pytest.approx([1] * 3)
    with pytest.raises(InputError, match="cannot be called 'kl'"):
        quick_run(tmp_path, algo=logging("empty", "kl"))


def test_its_own_layers_are_in_training_mode_only_in_the_update(tmp_path):
    modes = set()

    class Normalised(PPO):
        def __init__(self, *args):
            super().__init__(*args)
            self.norm, self.frozen = torch.nn.BatchNorm1d(1), copy.deepcopy(self.network).requires_grad_(False)

        def values(self, batch):
            modes.add((torch.is_grad_enabled(), self.norm.training, self.frozen.training))
            return self.norm(batch.values[:, None])[:, 0]

    quick_run(tmp_path, algo=Normalised)
    assert modes == {(False, False, False), (True, True, False)}


@pytest.mark.parametrize(
    ("first", "cause"), [([], r"past\[0\] is not as __init__ made it"), (random.Random(0), "holds a Random")]
)
def test_state_that_a_resume_would_miss_is_refused(tmp_path, first, cause):
    class Hoarder(PPO):
        def __init__(self, *args):
            super().__init__(*args)
            self.past = first

        def after_update(self, means):
            self.past.append(copy.deepcopy(self.network))

    with pytest.raises(InputError, match=cause):
        quick_run(tmp_path, algo=Hoarder)


def test_a_callback_can_freeze_a_layer_for_a_while(tmp_path):
    heads = []

    def callback(row):
        heads.append(row["network"].head.weight.detach().clone())
        row["network"].head.requires_grad_(len(heads) != 1)

    quick_run(tmp_path, callback=callback)
    assert [torch.equal(heads[0], each) for each in heads[1:]] == [True, False]


def test_a_callbacks_change_to_a_reward_reaches_every_game(tmp_path):
    class Wage:
        pay = 0.0

        def __call__(self, state):
            return np.full(state.shape, self.pay)

    wage, paid = Wage(), []

    class Counting(PPO):
        def before_update(self, rollouts):
            paid.append({float(value) for rollout in rollouts for value in np.unique(rollout.rewards)})

    def callback(row):
        wage.pay += 1

    league = {"opponent": "league", "baselines": "rush", "threads": 2, "worlds": 64, "steps": 4000}
    quick_run(tmp_path, algo=Counting, reward=wage, callback=callback, **league)
    assert paid == [{update} for update in range(len(paid))]
    assert len(paid) > 3


def test_a_preset_brings_its_teacher_only_for_a_reward_that_prefers_it(tmp_path):
    rewards = (lambda state: state.reward_components[:, :1], lambda state: np.zeros(state.shape))
    used = [quick_run(tmp_path, updates=1, reward=reward).config["settings"] for reward in rewards]
    assert [(each["preset"], each["imitate"]) for each in used] == [
        ("versus", "utility-v1"),
        ("cold-start-alone", None),
    ]


def test_a_new_teacher_on_resuming_gets_a_warm_start(tmp_path):
    tiny_run(tmp_path, updates=5)
    run = train(
        "duel", out=tmp_path, resume=True, progress=False, steps=10 * UPDATE, imitate="rush", imitate_share=0.15
    )
    assert list(run.history.imitation_loss.notna()[4:]) == [False, True, True, False, False, False]


def test_a_league_cannot_gain_or_lose_its_self_play_on_resuming(tmp_path):
    tiny_run(tmp_path, updates=1, opponent="league", baselines="rush")
    with pytest.raises(InputError, match="snapshots=3, which cannot change to 0"):
        train("duel", out=tmp_path, resume=True, progress=False, snapshots=0)


def test_a_run_without_shaping_never_gets_any(tmp_path):
    assert quick_run(tmp_path, updates=1, shaping=0).config["settings"]["final_shaping"] == 0
