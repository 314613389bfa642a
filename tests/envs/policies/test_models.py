"""Torch modules and functions as policies."""

import subprocess
import sys

import numpy as np
import pytest
from adapter_rigs import Parts, Pictured
from shapes import WIDE

torch = pytest.importorskip("torch")

from fogline import envs  # noqa: E402
from fogline.training import evaluate  # noqa: E402


class Net(torch.nn.Module):
    def __init__(self, returns=lambda logits: (logits, logits[:, :1]), features=176):
        super().__init__()
        torch.manual_seed(0)
        self.linear, self.dropout, self.norm = (
            torch.nn.Linear(features, 43),
            torch.nn.Dropout(),
            torch.nn.BatchNorm1d(43),
        )
        self.act, self.returns = torch.tanh, returns

    def forward(self, observations):
        assert not torch.is_grad_enabled()
        return self.returns(self.act(self.norm(self.dropout(self.linear(observations)))))


@pytest.fixture
def state(arena):
    return arena.teams[0].world_state


def test_a_bare_module_is_evaluated_and_plays_only_legal_actions():
    module = torch.nn.Linear(176, 43)
    module.bias.data[27:] += 100  # Skills, which are mostly masked.
    result = evaluate(module, "random", games=4, threads=1)
    assert (result.games, result.illegal) == (4, 0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("returns", [lambda x: x, lambda x: (x, x[:, 0]), lambda x: [x, x[:, :1], None]])
def test_a_module_plays_its_likeliest_legal_action_and_is_left_as_it_was(state, dtype, returns):
    module = Net(returns).to(dtype)
    module.linear.eval()
    actions = envs.as_policy(module).act(state)
    assert (module.training, module.dropout.training, module.linear.training) == (True, True, False)
    assert not module.norm.running_mean.any()
    module.returns = lambda logits: logits
    with torch.no_grad():
        logits = module.eval()(torch.tensor(state.observations, dtype=dtype).flatten(0, 1)).view(3, 3, 43)
    assert actions.tolist() == logits.masked_fill(~torch.tensor(state.masks), -9).argmax(-1).tolist()
    assert actions.tolist() != logits.argmax(-1).tolist()


def test_a_module_gets_its_observations_on_its_own_device(state):
    devices, module = [], torch.nn.Linear(176, 43, device="meta")
    module.register_forward_hook(lambda _, given, __: devices.append(given[0].device.type) or torch.zeros(9, 43))
    envs.as_policy(module).act(state)
    assert devices == ["meta"]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_traced_module_plays_as_its_original(state):
    module = torch.nn.Linear(176, 43)
    traced = torch.jit.trace(module, torch.zeros(1, 176))
    assert envs.as_policy(traced).act(state).tolist() == envs.as_policy(module).act(state).tolist()


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (Net(features=100), r"Net failed on observations of shape \(9, 176\).*100"),
        (Net(lambda x: x[:, :5]), r"logits of shape \(9, 43\).*not \(9, 5\)"),
        (Net(lambda x: {"logits": x}), "not dict"),
        (Net(lambda x: None), "not NoneType"),
        (Net(lambda x: x * np.nan), "NaN"),
        (torch.nn.GRU(176, 43), r"not \(9, 43\) and \(1, 43\)"),
        (torch.nn.LSTM(176, 43), r"not \(9, 43\) and tuple"),
    ],
)
def test_a_module_that_does_not_fit_says_why(state, module, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.as_policy(module).act(state)


def test_a_module_that_is_a_policy_or_takes_the_masks_too_is_called_as_such(state):
    class Player(torch.nn.Module):
        def act(self, state):
            return np.full(state.shape, 17)

    class Function(torch.nn.Module):
        def forward(self, observations, masks):
            return masks.sum(axis=-1)

    assert (envs.as_policy(Player()).act(state) == 17).all()
    assert envs.as_policy(Function()).act(state).tolist() == state.masks.sum(axis=-1).tolist()


def test_stacked_frames_are_oldest_first_and_cleared_between_games(arena, state):
    shown, seen = [], []
    policy = envs.as_policy(lambda observations, masks: shown.append(observations), frame_stack=2)
    for tick in range(6):
        policy.act(state)
        before = seen[-1] if tick % 4 else np.zeros_like(state.observations)
        seen.append(state.observations.copy())
        assert np.array_equal(shown[-1], np.concatenate([before, seen[-1]], axis=-1))
        shown[-1][:] = 7
        arena.step(np.full((3, 6), 17 + tick))


@pytest.mark.parametrize(
    ("player", "options", "cause"),
    [
        (Net(), {"frame_stack": 0}, "frame_stack must be a whole number"),
        (Net(), {"observation": "slot"}, "did you mean 'slots'"),
        (envs.make_policy("idle"), {"observation": "slots"}, "has its own act"),
        (Net(), {"normalize": True}, "takes a VecNormalize"),
        (Net(), {"normalize": "statistics.pkl"}, "could run any code"),
        (envs.make_policy("idle"), {"frame_stack": 2}, "has its own act"),
    ],
)
def test_bad_options_are_named(player, options, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.as_policy(player, **options)


class OfParts(torch.nn.Linear):
    def __init__(self):
        super().__init__(1, 43, dtype=torch.float64)

    def forward(self, parts):
        return super().forward(parts["health"][:, None]) + 1e6 * torch.eye(43)[17 + parts["tick"] % 8]


def test_a_module_gets_a_dict_of_tensors(arena, state):
    arena.step(np.zeros((3, 6), int))
    assert (envs.as_policy(OfParts(), observation=Parts).act(state) == 18).all()
    with pytest.raises(envs.InputError, match=r"Linear failed on observations of shape .*'tick': \(9,\)"):
        envs.as_policy(torch.nn.Linear(176, 43), observation=Parts).act(state)
    with pytest.raises(envs.InputError, match="frame_stack=2 needs Box spaces"):
        envs.as_policy(OfParts(), observation=Parts, frame_stack=2).act(state)


@pytest.mark.parametrize("vision", ["fog", "private"])
def test_policies_with_different_observations_meet_in_one_match(vision):
    def stacked(parts, masks):
        assert (parts["image"].shape[2:], parts["table"].shape[2:]) == ((4, 3, 4), (8, 44))
        return masks.argmax(axis=-1)

    players = envs.as_policy(OfParts(), observation=Parts), envs.as_policy(stacked, observation=Pictured, frame_stack=2)
    result = evaluate(*players, scenario=envs.load_scenario("skirmish", vision=vision), games=2, threads=1)
    assert (result.games, result.illegal) == (2, 0)


class Predictor:
    def __init__(self, answer):
        self.answer = answer

    def predict(self, x):
        return self.answer(x)


def test_an_object_with_a_plain_predict_plays_its_actions_or_its_best_legal_scores(state):
    slot = envs.Arena().layout["me.slot"]
    by_slot = Predictor(lambda x: 17 + np.rint(4 * x[:, slot]).astype(int))
    assert envs.make_policy(by_slot).act(state).tolist() == [[17, 18, 19]] * 3
    last_legal = envs.make_policy(Predictor(lambda x: np.tile(np.arange(43.0), (len(x), 1)))).act(state)
    assert last_legal.tolist() == (42 - state.masks[..., ::-1].argmax(axis=-1)).tolist()
    with pytest.raises(envs.InputError, match=r"actions of shape \(9,\).*not \(9, 176\)"):
        envs.make_policy(Predictor(lambda x: x)).act(state)


def test_a_predict_that_takes_any_keyword_may_return_actions_alone(state):
    class Lenient:
        def predict(self, x, **options):
            return np.full(len(x), 17)

    assert (envs.make_policy(Lenient()).act(state) == 17).all()


FORKING = """
import gymnasium, torch
from fogline import envs
torch.set_num_threads(2)
module = torch.nn.Sequential(torch.nn.Linear(176, 1), torch.nn.Linear(1, 99_000), torch.nn.ReLU())
module.append(torch.nn.Linear(99_000, 43))  # So wide that torch shares out even one row between threads.
module(torch.ones(8, 176))
options = {"opponent": module, "backend": "numpy", "allies": "idle"}
vec = gymnasium.make_vec("fogline/Duel-v0", 2, "async", {"context": "fork"}, **options)
try:
    vec.reset_async(seed=0), vec.reset_wait(timeout=60)
    vec.step_async([0, 0]), vec.step_wait(timeout=60)
finally:
    vec.close(terminate=True)
assert torch.get_num_threads() == 2
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_module_plays_in_forked_workers_after_the_parent_has_used_threads():
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=180)


def test_wrapping_a_function_imports_no_torch():
    code = "import sys; from fogline import envs; envs.as_policy(lambda o, m: 0); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_module_takes_its_widths_from_the_scenario():
    arena = envs.Arena(WIDE)
    arena.reset(seed=0)
    state, (width,) = arena.teams[0].world_state, arena.observation_space.shape
    assert np.take_along_axis(state.masks, envs.as_policy(torch.nn.Linear(width, 75)).act(state)[..., None], -1).all()
    for shape, cause in (((176, 75), rf"observations of shape \(7, {width}\)"), ((width, 43), r"shape \(7, 75\)")):
        with pytest.raises(envs.InputError, match=cause):
            envs.as_policy(torch.nn.Linear(*shape)).act(state)
