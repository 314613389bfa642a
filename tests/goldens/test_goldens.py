"""What a released name does never changes. If one of these fails, mend the code or give the change a new `-vN`."""

import numpy as np
import pytest
from goldens.fingerprints import CASES, EVENT_FIELDS, stored

from fogline import envs


def assert_golden(group, case, **options):
    golden, found = stored(group)[case], CASES[group][case](**options)
    changed = [f"{part}: {was!r} is now {found.get(part)!r}" for part, was in golden.items() if found.get(part) != was]
    assert not changed, f"{case} differs from its release in\n" + "\n".join(changed)


@pytest.mark.parametrize("case", CASES["values"])
def test_a_scenario_keeps_its_values(case):
    assert_golden("values", case)


@pytest.mark.parametrize("case", CASES["pools"])
def test_a_pool_keeps_its_maps(case):
    assert_golden("pools", case)


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize("case", CASES["games"])
def test_whole_games_play_as_released(case, backend):
    assert_golden("games", case, backend=backend)


@pytest.mark.parametrize("case", CASES["bots"])
def test_a_scripted_policy_acts_as_released(case):
    assert_golden("bots", case)


@pytest.mark.parametrize("case", CASES["ghosts"])
def test_the_ghost_of_replays_acts_as_released(case):
    assert_golden("ghosts", case)


@pytest.mark.parametrize("case", CASES["tunings"])
def test_a_scripted_policy_keeps_its_weights(case):
    assert_golden("tunings", case)


@pytest.mark.parametrize("case", CASES["tricks"])
def test_a_trick_acts_as_released(case):
    assert_golden("tricks", case)


@pytest.mark.parametrize("case", CASES["searched"])
def test_a_trick_keeps_its_parameters(case):
    assert_golden("searched", case)


@pytest.mark.parametrize("case", CASES["logits"])
def test_a_champion_keeps_its_logits(case):
    found = CASES["logits"][case]()
    for part, golden in stored("logits")[case].items():
        # Products of floats differ in their last bits between CPUs.
        np.testing.assert_allclose(found[part], golden, rtol=1e-4, atol=1e-3, err_msg=part)


@pytest.mark.parametrize("case", CASES["evaluations"])
def test_an_evaluation_keeps_its_results(case):
    assert_golden("evaluations", case)


@pytest.mark.parametrize("case", CASES["champion_evaluations"])
def test_an_evaluation_of_a_champion_keeps_nearly_all_its_games(case):
    """On another CPU a draw may, rarely, fall on the other side of a probability, and that game goes another way."""
    golden, found = stored("champion_evaluations")[case], CASES["champion_evaluations"][case]()
    assert (found["game_seeds"], found["seats"]) == (golden["game_seeds"], golden["seats"])
    changed = [pair for pair in zip(golden["games"].split(), found["games"].split(), strict=True) if len(set(pair)) > 1]
    assert len(changed) <= 2


@pytest.mark.parametrize("case", CASES["gymnasium_ids"])
def test_a_gymnasium_id_keeps_its_default_opponents_and_allies(case):
    assert_golden("gymnasium_ids", case)


@pytest.mark.parametrize("case", CASES["pettingzoo_ids"])
def test_a_pettingzoo_id_keeps_its_agents_and_play(case):
    assert_golden("pettingzoo_ids", case)


@pytest.mark.parametrize("group", CASES)
def test_no_golden_has_lost_its_case(group):
    assert sorted(CASES[group]) == sorted(stored(group))


def test_the_golden_games_have_every_kind_of_event():
    assert [kind for kind in EVENT_FIELDS if not any(g[f"events.{kind}.count"] for g in stored("games").values())] == []


def test_the_newest_version_of_every_scenario_and_policy_has_goldens():
    frozen = {
        word for group in ("games", "bots", "tricks", "logits") for case in stored(group) for word in case.split()
    }
    newest = [envs.load_scenario(name).name for name in envs.scenario_names()]
    newest += [envs.policy_name(name) for name in envs.policy_names()]
    assert [name for name in newest if name not in frozen] == []
