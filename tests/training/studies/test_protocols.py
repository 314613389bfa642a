from dataclasses import replace

import pytest

from fogline.envs import InputError
from fogline.training import load_run, load_study, study
from fogline.training.studies.plan import planned
from fogline.training.studies.protocols import PROTOCOLS
from fogline.training.studies.records import Findings
from fogline.training.trainer.request import Request
from fogline.training.trainer.starting import started

# Published results rest on these.
BEST_RESPONSE = {
    "algo": "ppo", "network": "team", "hidden": 128, "memory": 0, "critic": "tallies", "optimizer": "muon",
    "worlds": 512, "horizon": 16, "minibatch": 2048, "epochs": 1, "keep": 0.5, "average": 0.05,
    "learning_rate": 0.01, "target_kl": 0.01, "kl_weight": 0.1, "clip": 0.2, "max_grad_norm": 1.0,
    "gamma": 0.995, "gae_lambda": 0.85, "shaping": 8.0, "final_shaping": 8.0, "value_weight": 2.0,
    "imitate": "utility-v1", "imitate_steps": 1_000_000, "imitate_floor": 0.0,
    "entropy": 0.02, "entropy_floor": 0.005, "credit": 0.2, "final_credit": 0.2, "credit_taken": 1.0,
}  # fmt: skip


@pytest.mark.parametrize("name", PROTOCOLS)
def test_the_reference_results_are_whole_and_on_the_protocols_terms(name):
    protocol, shipped = PROTOCOLS[name], load_study(name)
    assert Findings.read(protocol.reference).terms == protocol.terms
    runs = shipped.runs
    assert shipped.failures.empty
    assert set(runs.scenario) == set(protocol.budgets)
    assert (runs.groupby(["method", "scenario"]).seed.nunique().unstack() == protocol.seeds).all(axis=None)
    assert (runs.steps / runs.scenario.map(protocol.budgets)).between(1, 1.02).all()


@pytest.mark.parametrize(("scenario", "moot"), [("skirmish", {}), ("duel", {"credit": 0, "final_credit": 0})])
def test_a_best_response_keeps_its_settings(in_process, scenario, moot):
    """A lone unit has no lead over its allies to be credited with."""
    small = {"opponent": "idle", "worlds": 2, "hidden": 8, "steps": 1, "games": 2, "points": 1, "progress": False}
    assert study({"mine": {}}, [scenario], 1, out="paper", best_response=1, **small).failures.empty
    used = load_run(f"paper/runs/mine/{scenario}-v0/seed-0-response").config["settings"]
    assert {name: used[name] for name in BEST_RESPONSE} == BEST_RESPONSE | moot
    assert used["init"] is None


def test_script_v0_refuses_a_teacher():
    with pytest.raises(InputError, match="fixes imitate"):
        planned({"mine": {"imitate": "utility"}}, None, 1, PROTOCOLS["script-v0"], {}, {})


@pytest.mark.parametrize("settings", [{}, {"imitate": None}, {"preset": "versus"}, {"preset": "self-play"}])
def test_under_script_v0_no_preset_brings_its_teacher(settings):
    plan = planned({"mine": settings}, None, 1, PROTOCOLS["script-v0"], {}, {})
    assert started(Request.of(plan.settings("mine", "skirmish-v0")), ["skirmish"]).settings.imitate is None


def test_a_method_gets_the_protocols_budget_and_stands_beside_the_reference(tmp_path, monkeypatch):
    whole = PROTOCOLS["script-v0"]
    terms = whole.terms.model_copy(update={"games": 2, "curve_games": 2})
    monkeypatch.setitem(PROTOCOLS, "script-v0", replace(whole, terms=terms, budgets={"skirmish-v0": 768}))
    mine = {"mine": {"network": "mlp", "worlds": 8}}
    found = study(mine, seeds=1, protocol="script-v0", out=tmp_path, processes=1, progress=False)
    assert found.runs.steps.tolist() == [768]
    assert load_run(tmp_path / "runs/mine/skirmish-v0/seed-0").config["settings"]["imitate"] is None
    methods = ["mine", *(f"{name} (reference)" for name in ("IPPO", "MAPPO", "VDN", "QMIX"))]
    assert found.with_reference().table().index.tolist() == [(name, "skirmish-v0") for name in methods]
    assert [text.get_text().strip() for text in found.plot().legends[0].get_texts()] == methods


@pytest.mark.parametrize(
    "settings",
    [{"reward": lambda state: state.me.dealt}, {"radio": False}, {"kits": "train"}, {"imitate": "utility"}],
)
def test_script_v1_refuses_another_task(settings):
    with pytest.raises(InputError, match=f"fixes {next(iter(settings))}"):
        planned({"mine": settings}, ["recon"], 1, PROTOCOLS["script-v1"], {}, {})


def test_a_run_under_script_v1_trains_on_its_reward_and_with_the_scenarios_radio():
    plan = planned({"mine": {}}, None, 1, PROTOCOLS["script-v1"], {}, {})
    start = started(Request.of(plan.settings("mine", "recon-v0")), ["recon"])
    assert (start.settings.reward, start.settings.opponent, start.settings.imitate) == ("dense", "utility-v1", None)
    assert all(start.scenarios[0].radios)


def test_the_reference_results_say_what_they_were_trained_on():
    shaped = "IPPO, MAPPO, VDN, QMIX trained on the scenario's reward, with its shaping times 8."
    assert shaped in str(load_study("script-v0"))
    assert "MaskablePPO trained on the reward 'dense'." in str(load_study("script-v1"))


def test_no_trick_beats_the_opponent_of_script_v1():
    best = load_study("script-v1").table().loc["best trick"]
    assert (best.high < 0.5).all()
