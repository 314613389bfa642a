"""Every algorithm and network carries the radio and the events of mods."""

import numpy as np
import pytest
from talk_game import TALK_GAME, Hint
from tiny_training import torch
from watched_training import ALGORITHMS, quick_run, watched

from fogline import envs
from fogline.agents.checkpoint import load_checkpoint
from fogline.agents.signals import Signals
from fogline.envs.observations.layout import NUM_OBSERVED
from fogline.training import PPO, Algorithm, evaluate, train

THREE = {"symbols": 3}
SMALL = {"opponent": "idle", "radio": THREE, "worlds": 4, "steps": 128}


class Own(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.layer = torch.nn.Linear(observation_space.shape[0], action_space.n + 1)

    def forward(self, observations):
        outputs = self.layer(observations)
        return outputs[:, :-1], outputs[:, -1]


def played(policy, scenario, ticks=3, **options):
    """(ticks, worlds, sessions): the choices of the first team, and the arena."""
    arena = envs.Arena(scenario, 8, **options)
    seating, choices = envs.Seating(arena), []
    seating.seat(policy, 0)
    arena.reset(seed=0)
    for _ in range(ticks):
        choices.append(actions := seating.act())
        arena.step(actions)
    return np.array(choices)[..., arena.teams[0].units], arena


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_every_algorithm_trains_speaking_and_listening(tmp_path, algo):
    network, _ = load_checkpoint(quick_run(tmp_path, TALK_GAME, algo=algo, **SMALL))
    start, _ = load_checkpoint(quick_run(tmp_path, TALK_GAME, algo=algo, learning_rate=1e-30, **SMALL))
    assert network.speak.bias.shape == (4,)
    assert network.speak.bias.abs().max() > 1e-6
    heard = dict(zip(network.listening.names, (network.listen.weight != start.listen.weight).T, strict=True))
    assert heard["hint", "east", ""].any()
    assert any(heard[0, symbol].any() for symbol in range(3))


@pytest.mark.parametrize(
    "given",
    [
        {},
        pytest.param({"precision": "bfloat16"}, marks=pytest.mark.slow),
        {"network": "entity"},
        {"network": Own},
        pytest.param({"network": "team", "memory": 4}, marks=pytest.mark.slow),
        pytest.param({"network": "mlp"}, marks=pytest.mark.slow),
        pytest.param({"network": "mlp", "observation": "grid"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_a_talker_is_silent_without_a_radio_and_refuses_other_symbols(tmp_path, given):
    policy = quick_run(tmp_path, TALK_GAME, **SMALL, **given).policy()
    choices, arena = played(policy, TALK_GAME, radio=THREE)
    assert set((choices // arena.rules.num_actions).flat) == {0, 1, 2, 3}
    assert len(policy.explain(0)[0]["symbol_probabilities"]) == 4
    policy.trained_on = None  # So it plays kits that it does not know.
    assert played(policy, "skirmish", radio=THREE)[0].max() >= 43
    for radio in (False, (False, {"symbols": 9})):
        assert played(policy, "ctf", radio=radio)[0].max() < 43
        assert "symbol" not in policy.explain(0)[0]
    with pytest.raises(envs.InputError, match="radio of 3 symbols, but its team's in skirmish-v0 has 8"):
        played(policy, "skirmish", radio=True)


@pytest.mark.parametrize("policy", ["champion-v1:skirmish", "champion-v0:skirmish"])
def test_a_network_without_signals_plays_as_if_there_were_none(policy):
    class Noisy(envs.Mod):
        event_fields = {"noise": ("cell",)}

        def tick(self, world):
            world.publish("noise", cell=3)

    assert np.array_equal(played(policy, "skirmish")[0], played(policy, "skirmish", radio=True, mods=[Noisy])[0])


@pytest.mark.parametrize("network", ["skill", "mlp"])
def test_init_adds_a_radio_that_has_no_effect_at_first_and_keeps_what_was_heard(tmp_path, network):
    deaf = watched(tmp_path, TALK_GAME, network=network, opponent="idle").run
    talker = quick_run(tmp_path, TALK_GAME, init=deaf, learning_rate=1e-30, **SMALL)
    before, (after, arena) = played(deaf, TALK_GAME)[0], played(talker, TALK_GAME, radio=THREE)
    assert after.max() >= arena.rules.num_actions
    assert np.array_equal(before, after % arena.rules.num_actions)
    assert quick_run(tmp_path, "duel", init=talker, updates=1).config["settings"]["radio"]["symbols"] == 3
    with pytest.raises(envs.InputError, match="speaks 3 symbols, but this run's radio has 8"):
        quick_run(tmp_path, "duel", init=talker, radio=True)


@pytest.mark.parametrize("network", ["skill", "entity"])
def test_the_trainer_and_the_policy_hear_the_same(tmp_path, network):
    """By the compiled twin, by the definition, and in a larger team than it learnt in."""
    run = watched(tmp_path, TALK_GAME, network=network, opponent="idle", radio=THREE).run
    made, _ = load_checkpoint(run)
    arena = envs.Arena("skirmish", 1, radio=THREE)
    arena.reset(seed=0)
    arena.step(np.zeros((1, 6), int), np.array([[1, 3, 0, 2, 2, 2]]))
    observed = made.observation(arena.teams[0].world_state)
    rows = {key: part[0] for key, part in (observed if isinstance(observed, dict) else {None: observed}).items()}
    rows |= made.observation.book_for(arena.rules)
    heard = made.features(made.tensors(rows))["heard"][1]
    symbols = {name for name, value in zip(made.listening.names, heard, strict=True) if value and len(name) == 2}
    assert symbols == {("me", 2), ("any", 0), (0, 0)}
    assert torch.allclose(made.act(rows, None)[0], made(made.tensors(rows))[0], atol=1e-3, rtol=1e-4)
    assert network != "skill" or made.uses_twin()


def test_a_network_reads_each_feature_of_the_events_where_the_observations_have_it():
    arena = envs.Arena("ctf", 16, observation="entities-v1", radio=True)
    seating, signals = envs.Seating(arena), Signals.for_training([(arena.rules, [0])], listens=True)
    seating.seat("rush", 0)
    arena.reset(seed=0)
    for _ in range(60):
        events = arena.step(seating.act()).observations["events"][:, arena.teams[0].units]
    end = arena.teams[0].world_state.observations[..., NUM_OBSERVED:]
    assert end.shape[-1] == signals.width
    assert events.any()
    assert np.array_equal(events.reshape(16, 4, -1)[..., signals.event_places], end[..., : len(signals.event_places)])


def test_the_cells_of_events_are_turned_with_the_view(tmp_path):
    from fogline.agents.networks.ramps import FRAMES

    listening = load_checkpoint(quick_run(tmp_path, "ctf", worlds=1, steps=8, opponent="idle"))[0].listening
    at = listening.names.index(("dropped", "cell", ".dx"))
    events = torch.zeros(8, *listening.signals.spaces["events"].shape)
    events.view(8, -1)[:, listening.event_places[at : at + 2]] = torch.tensor([1.0, 2.0])
    heard = listening({"me": torch.zeros(8, 2), "events": events}, torch.arange(8))
    assert np.array_equal(heard[:, at : at + 2], FRAMES @ [1, 2])


def test_a_stunned_unit_speaks_and_a_team_without_a_radio_does_not(tmp_path):
    def look(_, batch):
        return batch.has_choice, batch.speech.has_choice, batch.speech.actions, batch.actions.max()

    given = {"opponent": "idle", "look": look, "keep": 1.0, "lively": False}
    mixture = [envs.load_scenario(TALK_GAME, radio=THREE), "duel"]
    acts, speaks, symbols, most = zip(*watched(tmp_path, mixture, **given).batches, strict=True)
    acts, speaks, symbols = map(torch.cat, (acts, speaks, symbols))
    assert symbols[~acts & speaks].any()
    assert (acts & ~speaks).any()
    assert not symbols[~speaks].any()
    assert max(most) < 43


def labels_of(teacher, tmp_path):
    """The sets of its actions and of its symbols."""
    seen = watched(
        tmp_path,
        TALK_GAME,
        look=lambda _, batch: torch.stack([batch.teacher_actions, batch.speech.teacher_actions]),
        imitate=teacher,
        **SMALL,
    )
    return [set(each) for each in torch.cat(seen.batches, dim=1).tolist()]


def test_a_teacher_that_never_speaks_does_not_listen_or_teach_silence(tmp_path):
    class Silent:
        def act(self, state):
            return 1 + state.messages.any(axis=2)

    assert labels_of(Silent(), tmp_path) == [{1}, {-1}]


def test_one_that_speaks_listens_and_labels_the_symbols_too(tmp_path):
    class Chatty:
        def act(self, state):
            return 1 + state.messages.any(axis=2) + 2 * state.rules.num_actions

    assert labels_of(Chatty(), tmp_path) == [{1, 2}, {2}]


def test_its_code_is_learnt(tmp_path):
    class Chatty:
        def act(self, state):
            return np.full(state.shape, 2 * state.rules.num_actions)

    given = SMALL | {"steps": 4096, "imitate_steps": 4096, "minibatch": 32}
    chosen, arena = played(quick_run(tmp_path, TALK_GAME, imitate=Chatty(), **given).policy(), TALK_GAME, radio=THREE)
    assert (chosen // arena.rules.num_actions == 2).mean() > 0.8


@pytest.mark.parametrize(
    ("given", "memory"), [({}, 64), ({"radio": False}, 64), ({"memory": 0}, 0), ({"algo": "ippo"}, 0)]
)
def test_ppo_has_a_memory_in_a_game_with_tips_unless_told_otherwise(tmp_path, given, memory):
    tiny = {"steps": 100, "worlds": 4, "opponent": "idle", "evaluations": 0, "progress": False}
    assert train("recon", out=tmp_path, **tiny, **given).config["settings"]["memory"] == memory


def test_what_cannot_be_learnt_is_refused(tmp_path):
    class Mute(Algorithm):
        def losses(self, batch):
            return {"loss": -batch.mean(batch.log_probs.gather(1, batch.actions[:, None])[:, 0] * batch.advantages)}

    with pytest.raises(envs.InputError, match=r"add a loss on batch\.speech"):
        quick_run(tmp_path, TALK_GAME, algo=Mute, **SMALL)
    with pytest.raises(envs.InputError, match="radios have 3 and 8"):
        quick_run(tmp_path, opponent="self", radio={"red": THREE, "blue": True})
    run = quick_run(tmp_path, TALK_GAME, algo=PPO, **SMALL)
    with pytest.raises(envs.InputError, match="radio=False changes the sizes"):
        quick_run(tmp_path, TALK_GAME, out=run.path, resume=True, **SMALL | {"radio": False})

    class Other(Hint):
        event_fields = {"hint": ("west",)}

        def start(self, world):
            pass

    with pytest.raises(envs.InputError, match=r"event 'hint' with the fields \['east'\]"):
        played(run, "skirmish", mods=[Other])


@pytest.mark.slow
def test_a_team_learns_to_talk(tmp_path):
    def score(radio):
        given = {"steps": 800_000, "threads": 1, "evaluations": 0, "progress": False}
        run = train(TALK_GAME, opponent="idle", radio=radio, out=tmp_path / str(radio), **given)
        return evaluate(run, "idle", games=400).score

    assert score(True) > 0.9
    assert score(False) < 0.6
