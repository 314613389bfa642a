"""The `skill` network: what cannot change its play, what must, and its compiled twin."""

import copy

import numpy as np
import pytest
from rich_games import action_order, brawl, rich_scenario
from tiny_training import lively_network, torch

from fogline import envs
from fogline.agents.networks import skill, skill_features
from fogline.agents.networks.numba import SKILL_DIGEST
from fogline.agents.networks.ramps import ACTIONS_IN_FRAME, FRAMES
from fogline.agents.neural import NeuralPolicy
from fogline.agents.observation import BOOK, OtherObservation, as_rows
from fogline.envs.actions import CAST, RUN
from fogline.envs.observations import EntitiesV1

NAME, LAYOUT = EntitiesV1.name, EntitiesV1.layout


def network_for(*scenarios, **spec):
    observation = OtherObservation(NAME, NAME, [envs.load_scenario(each) for each in scenarios], any_rows=True)
    return lively_network(observation, kind="skill", **spec)


def mid_game(scenario):
    """An arena, and its observations of several ticks as rows."""
    arena = envs.Arena(scenario, 2, threads=1, observation=NAME)
    seen = [copy.deepcopy(as_rows(step.observations)) for (step,) in brawl([arena], 22)][5::4]
    return arena, {key: np.concatenate([each[key] for each in seen]) for key in seen[0]}


def probabilities(network, arena):
    """(worlds, units, actions)"""
    policy, found = NeuralPolicy(network), []
    for team in arena.teams:
        policy.act(team.world_state)
        found.append(policy._last["probabilities"])
    return np.concatenate(found, axis=1)


@pytest.mark.parametrize("change", [{"scale": 10}, {"backwards": True}, {"scale": 10, "backwards": True}])
def test_the_order_of_skills_and_the_scale_of_health_do_not_matter(change):
    network, casts = network_for("duel"), 0
    for weight in network.parameters():
        weight.data /= 2  # so that no one action takes nearly all the probability
    arenas = [envs.Arena(scenario, 4) for scenario in (rich_scenario(), rich_scenario(**change))]
    backwards = change.get("backwards", False)
    for _ in brawl(arenas, 20, backwards=arenas[1:] * backwards):
        plain, changed = (probabilities(network, arena) for arena in arenas)
        np.testing.assert_allclose(np.take_along_axis(changed, action_order(arenas[1], backwards), 2), plain, atol=1e-5)
        casts += (plain[..., CAST:] > 0.01).sum()
    assert casts > 500


def test_more_skills_in_another_kit_and_more_target_slots_do_not_matter():
    network, duel = network_for("duel"), envs.load_scenario("duel")
    sage = {"skills": ["strike", "crush", "block", "bash", "slash", "kick"]}
    teams = {name: {"kits": list(duel.kits)} for name in ("red", "blue")}
    arenas = [envs.Arena(each, 8) for each in (duel, duel.override(kits={"sage": sage}, teams=teams, target_slots=7))]
    wide = np.r_[:CAST, (CAST + 7 * np.arange(4)[:, None] + np.arange(4)).ravel()]
    for (_,) in brawl(arenas[:1], 25):
        actions = arenas[0].world.units.action
        arenas[1].step(wide[actions]) if arenas[0].world.match.tick.any() else arenas[1].reset(seed=0)
        plain, widened = (probabilities(network, arena) for arena in arenas)
        np.testing.assert_allclose(widened[..., wide], plain, atol=1e-5)
    assert plain[..., CAST:].any()


@pytest.mark.parametrize("field", [name for name in LAYOUT if name.startswith("skills.")][3:])
def test_it_reads_every_number_of_an_enemys_skill(field):
    network, (arena, observations) = network_for("duel"), mid_game(rich_scenario())
    book, kit = EntitiesV1.book(arena.rules).copy(), LAYOUT["allies.kit"]
    observations["allies"][..., kit], observations["enemies"][..., kit] = 0, 1 / 1024
    before = network.act(observations | {BOOK: book}, None)[0]
    book[1, 0, LAYOUT[field]] = abs(book[1, 0, LAYOUT[field]] - 0.875)
    assert not torch.allclose(network.act(observations | {BOOK: book}, None)[0], before, atol=1e-3)


def test_a_scenario_plays_alike_alone_in_a_mixture_and_as_a_stranger():
    networks = [network_for("raid"), network_for(rich_scenario(), "raid"), network_for(rich_scenario())]
    *_, _ = brawl([arena := envs.Arena("raid", 4)], 20)
    alone, *others = (probabilities(network, arena) for network in networks)
    np.testing.assert_allclose(others, [alone, alone], atol=1e-4)


@pytest.mark.parametrize("scenario", ["duel", "battle", rich_scenario()], ids=["duel", "battle", "rich"])
@pytest.mark.parametrize("spec", [{}, {"hidden": 72}, {"memory": 4}])
def test_the_twin_gives_the_same_features_outputs_and_gradients(scenario, spec):
    network, (_, observations) = network_for(scenario, **spec), mid_game(scenario)
    rows = np.random.default_rng(0).integers(len(observations["me"]), size=60)
    features = network.empty_features(len(rows))
    network.compiled_features(observations, rows, features)
    defined = network.features(network.tensors({key: part[rows] for key, part in observations.items()}))
    torch.testing.assert_close(network.tensors(features), defined)

    shapes, found = [(60, network.observation.num_actions), (60,), (60, network.spec.hidden)], []
    gradients = list(map(torch.randn, shapes))
    for decide in (network.decide, network.compiled_decide):
        logits, values, _, further, _ = decide(defined, network.blank_memory(len(rows)), None)
        outputs = logits, values, further["hidden"]
        found.append([*outputs, *torch.autograd.grad(outputs, list(network.parameters()), gradients)])
    for defined_one, compiled_one in zip(*found, strict=True):
        torch.testing.assert_close(compiled_one, defined_one, rtol=0, atol=1e-4 * defined_one.abs().max().item())


def test_the_twin_is_used_for_the_source_as_it_is():
    assert skill.DEFINITION.source_digest() == SKILL_DIGEST, "if the twin passes the test above, enter the new digest"
    network = copy.deepcopy(network_for("duel"))
    outputs = network.decide_quickly(network.features(network.tensors(mid_game("duel")[1])))
    assert outputs.logits.grad_fn.name() == "LogitsBackward"


def test_in_play_the_kits_are_embedded_once_until_the_weights_change(monkeypatch):
    network, (arena, _) = network_for(rich_scenario()), mid_game(rich_scenario())
    results, recalled = [], skill.recalled
    monkeypatch.setattr(skill.DEFINITION, "describes", lambda _: True)
    monkeypatch.setattr(skill, "recalled", lambda *given: results.append(recalled(*given)) or results[-1])
    before = probabilities(network, arena)
    assert results[0] is results[1]
    network.keys.weight.data.mul_(-3)
    after = probabilities(network, arena)
    assert not np.allclose(after, before, atol=0.01)
    np.testing.assert_allclose(after, probabilities(copy.deepcopy(network), arena))


def squash(layer, inputs, output):
    return output.tanh()


def halved(function):
    return lambda *arguments: tuple(part / 2 for part in function(*arguments))


CHANGES = {
    "method": lambda network, patch: patch(skill.SkillNetwork, "logits", halved(skill.SkillNetwork.logits)),
    "constant": lambda network, patch: patch(skill_features, "LATE", 3),
    "hook on embed": lambda network, patch: network.embed["enemies"].register_forward_hook(squash),
    "hook on attraction": lambda network, patch: network.attraction.register_forward_hook(squash),
    "hook on keys": lambda network, patch: network.keys.register_forward_hook(squash),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_definition_takes_effect_in_play_and_in_training(change, monkeypatch):
    network, (_, observations) = network_for(rich_scenario()), mid_game(rich_scenario())
    before = network.act(observations, None)[0]
    CHANGES[change](network, monkeypatch.setattr)
    defined = network(network.tensors(observations))[0]
    assert not torch.allclose(defined, before, atol=0.01)

    features = network.empty_features(len(before))
    network.write_features(observations, np.arange(len(before)), features)
    trained = network.decide_quickly(network.tensors(features)).logits
    torch.testing.assert_close([trained, network.act(observations, None)[0]], [defined] * 2, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("frame", [1, 4, 6])
def test_it_plays_a_turned_game_alike(frame):
    network, (_, observations) = network_for(rich_scenario()), mid_game(rich_scenario())
    turned, free = copy.deepcopy(observations), LAYOUT["me.free"]
    for name in (name for name in LAYOUT if name.endswith(("_x", "dx"))):
        key, pair = name.partition(".")[0], [LAYOUT[name], LAYOUT[name[:-1] + "y"]]
        turned[key][..., pair] = observations[key][..., pair] @ FRAMES[frame].T
    turned["me"][:, free.start + ACTIONS_IN_FRAME[frame, RUN : RUN + 8] - RUN] = observations["me"][:, free]
    x, y = (observations["enemies"][:, 0, LAYOUT[f"enemies.d{axis}"]] for axis in "xy")
    askew = (x != 0) & (y != 0) & (abs(x) != abs(y))  # On an axis or a diagonal, two frames are equally good.
    plain, changed = (network.act(each, None)[0][askew] for each in (observations, turned))
    assert askew.sum() > 10
    actions = np.r_[ACTIONS_IN_FRAME[frame, :CAST], CAST : plain.shape[1]]
    torch.testing.assert_close(changed[:, actions], plain, rtol=1e-3, atol=1e-3)
