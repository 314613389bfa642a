from dataclasses import replace

import pytest

from fogline.training import load_study, study
from fogline.training.studies.protocols import PROTOCOLS
from fogline.training.studies.records import Findings


@pytest.mark.parametrize("name", PROTOCOLS)
def test_the_reference_results_are_whole_and_on_the_protocols_terms(name):
    protocol, shipped = PROTOCOLS[name], load_study(name)
    assert Findings.read(protocol.reference).terms == protocol.terms
    runs = shipped.runs
    assert shipped.failures.empty
    assert set(runs.scenario) == set(protocol.budgets)
    assert (runs.groupby(["method", "scenario"]).seed.nunique().unstack() == protocol.seeds).all(axis=None)
    assert (runs.steps / runs.scenario.map(protocol.budgets)).between(1, 1.02).all()


def test_a_method_gets_the_protocols_budget_and_stands_beside_the_reference(tmp_path, monkeypatch):
    whole = PROTOCOLS["script-v0"]
    terms = whole.terms.model_copy(update={"games": 2, "curve_games": 2})
    monkeypatch.setitem(PROTOCOLS, "script-v0", replace(whole, terms=terms, budgets={"skirmish-v0": 768}))
    mine = {"mine": {"network": "mlp", "worlds": 8}}
    found = study(mine, seeds=1, protocol="script-v0", out=tmp_path, processes=1, progress=False)
    assert found.runs.steps.tolist() == [768]
    methods = ["mine", *(f"{name} (reference)" for name in ("IPPO", "MAPPO", "VDN", "QMIX"))]
    assert found.with_reference().table().index.tolist() == [(name, "skirmish-v0") for name in methods]
    assert [text.get_text().strip() for text in found.plot().legends[0].get_texts()] == methods
