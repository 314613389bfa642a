"""A network reads a game by the scales that it learnt with."""

import numpy as np
import pytest
from staging import BACKENDS, KITS, SKILLS, scenario_on
from tiny_training import lively_network, torch

from fogline import envs
from fogline.agents.checkpoint import FORMAT, VERSION, read_tensors, save_checkpoint, write_tensors
from fogline.agents.networks.making import make_network
from fogline.agents.networks.slot_parts import columns
from fogline.agents.observation import SlotsObservation
from fogline.envs.observations.layout import BOUND, NUM_OBSERVED
from fogline.training import evaluate


def with_giant(name, dealt=False, health=1000):
    """A built-in scenario with one more kit, whose numbers stretch every scale that a kit can."""
    scenario = envs.load_scenario(name)
    giant = {"role": "guard", "health": health, "mana": 900, "mana_regen": 1, "potions": 0, "skills": list(SKILLS)[:4]}
    skills = {f"giant_{name}": {**SKILLS[name], "cooldown": 100, "windup": 20} for name in giant["skills"]}
    teams = {team.name: {"kits": ["giant"] if dealt else list(team.kits or scenario.kits)} for team in scenario.teams}
    return scenario.override(kits={"giant": {**giant, "skills": list(skills)}}, skills=skills, teams=teams)


def fighting(scenario, backend=None):
    """Red's state, some way into a fight."""
    arena = envs.Arena(scenario, 8, backend=backend, threads=1)
    seating = envs.Seating(arena)
    for team in arena.teams:
        seating.seat("rush", team.id)
    arena.reset(seed=0)
    for _ in range(14):
        arena.step(seating.act())
    return arena.teams[0].world_state


def network_of(state, **spec):
    return lively_network(SlotsObservation.of(state.rules), **spec)


def explained(policy, state):
    policy = envs.make_policy(policy)
    policy.act(state)
    return [policy.explain(world) for world in range(state.shape[0])]


@pytest.mark.parametrize(
    ("champion", "opponent"), [("champion-v0", "goap-v0"), ("champion-v1", "phantom-v0"), ("champion", "rush")]
)
def test_a_kit_that_is_never_dealt_changes_no_game_of_a_champion(champion, opponent):
    plain, stretched = (
        evaluate(champion, opponent, scenario=scenario, games=20, threads=1)
        for scenario in ("skirmish", with_giant("skirmish"))
    )
    assert (stretched.wins, stretched.draws, stretched.losses) == (plain.wins, plain.draws, plain.losses)
    assert plain.score > 0.6


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_checkpoint_keeps_its_scales_in_another_scenario(tmp_path, backend):
    plain, stretched = fighting("skirmish", backend), fighting(with_giant("skirmish"), backend)
    assert not np.array_equal(plain.observations, stretched.observations)
    save_checkpoint(tmp_path / "a", network_of(stretched), {"scenario": "skirmish-v0"})
    observation = envs.make_policy(tmp_path / "a").network.observation
    assert np.array_equal(observation(plain), stretched.observations)
    assert np.array_equal(observation(plain.select([5, 1], [2, 0])), stretched.observations[[5, 1]][:, [2, 0]])
    assert explained(tmp_path / "a", plain) == explained(tmp_path / "a", stretched)


def test_position_clock_and_score_stay_shares_of_the_game_at_hand():
    state = fighting("control")
    assert np.array_equal(SlotsObservation.of(envs.Arena("duel").rules)(state), state.observations)


def test_values_beyond_any_that_were_learnt_are_held_at_the_bound():
    observations = SlotsObservation.of(envs.Arena("duel").rules)(fighting(with_giant("duel", dealt=True, health=2000)))
    assert (observations[..., columns("me.health")] == BOUND).all()


def test_thresholds_are_whole_cells_and_ticks_on_the_largest_map(tmp_path):
    drawing = "\n".join(["1....2".ljust(64, "."), *["." * 64] * 63])
    skills = {**SKILLS, "slam": {**SKILLS["slam"], "cooldown": 100}}
    arena = envs.Arena(scenario_on(drawing, skills=skills, kits={"brawler": KITS["brawler"]}, vision="full"), threads=1)
    arena.reset(seed=0)
    with arena.edit(restart=True) as world:
        world.units.cooldown[:] = 1
    state = arena.teams[0].world_state
    assert state.observations[0, 0, columns("enemies.distance")[0]] < 5 / 8
    save_checkpoint(tmp_path / "a", network_of(state), {})
    for name in (tmp_path / "a", "champion-v0"):
        policy = envs.make_policy(name)
        network = policy._policy("duel").network if name == "champion-v0" else policy.network
        inputs, _ = network.fixed(torch.from_numpy(network.observation(state)[0]))
        above = inputs[0, NUM_OBSERVED + network.fixed.pointers :]
        np.testing.assert_allclose(above[:8], [1, 1, 1, 1, 0, 0, 1, 0], atol=1e-5)  # 5 cells away, 1 tick to wait


@pytest.mark.parametrize("kind", ["entity", "mlp"])
def test_a_network_that_starts_from_one_with_other_scales_plays_like_it(kind):
    state = fighting(with_giant("skirmish"))
    start = network_of(fighting("duel"), kind=kind)
    network = make_network(start.spec, SlotsObservation.of(state.rules))
    network.start_from(start)
    expected = start(torch.from_numpy(start.observation(state)).flatten(0, 1))[0]
    assert torch.allclose(network(torch.tensor(state.observations).flatten(0, 1))[0], expected, atol=1e-3)


def in_the_first_format(path, scenario):
    save_checkpoint(path, lively_network(), {"scenario": scenario})
    header, tensors = read_tensors(path, FORMAT, VERSION)
    write_tensors(path, FORMAT, 1, {key: header[key] for key in ("network", "layout", "actions", "origin")}, tensors)
    return path


def test_the_first_format_recovers_the_scales_of_a_built_in_scenario(tmp_path):
    path = in_the_first_format(tmp_path / "a", "skirmish-v0")
    assert explained(path, fighting(with_giant("skirmish"))) == explained(path, fighting("skirmish"))


def test_the_first_format_reads_a_custom_scenario_as_it_comes_and_is_refused_in_another(tmp_path):
    own = fighting(with_giant("skirmish"))
    observation = envs.make_policy(in_the_first_format(tmp_path / "a", own.rules.scenario.name)).network.observation
    assert np.array_equal(observation(own), own.observations)
    with pytest.raises(
        envs.InputError, match=r"skirmish-v0\+custom that does not record its scales cannot play duel-v0"
    ):
        observation(fighting("duel"))
