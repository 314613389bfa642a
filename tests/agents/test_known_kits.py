import pytest
from staging import scenario_on
from tiny_training import tiny_run
from twisted_games import reordered, scaled

from fogline import envs
from fogline.training import evaluate, export

SKIRMISH = envs.load_scenario("skirmish")


@pytest.mark.parametrize("champion", ["champion-v0", "champion-v1"])
@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (reordered(SKIRMISH), "in another order"),
        (SKIRMISH.override(kits={"archer": {"skills": ["snipe", "shot", "snare", "shove"]}}), "skills of 'archer'"),
        (scaled(SKIRMISH, 10), "10 times their health"),
        (scenario_on("11..22"), "skills of 'brawler'"),
    ],
)
def test_kits_that_a_network_would_misread_are_refused(champion, scenario, cause):
    with pytest.raises(envs.InputError, match=f"knows only the kits of skirmish-v0.*{cause}"):
        evaluate(champion, "idle", scenario, games=2)


def test_retuned_kits_and_new_enemies_are_played():
    retuned = SKIRMISH.override(skills={"smite": {"damage": 40, "cost": 30}}, kits={"guard": {"health": 400}})
    assert evaluate("champion-v1", "idle", retuned, games=2).games == 2
    strangers = SKIRMISH.override(kits={"imp": {"skills": ["kick", "shot"]}}, teams={"blue": {"kits": ["imp"]}})
    assert evaluate("champion-v1", "idle", strangers, games=2, swap_sides=False).games == 2


def test_a_run_reads_its_own_kits_and_can_learn_others(tmp_path):
    backwards = reordered(envs.load_scenario("duel"))
    run = tiny_run(tmp_path / "a", backwards, updates=1, init="champion-v1", hidden=None)
    assert evaluate(run, "idle", backwards, games=2).games == 2
    with pytest.raises(envs.InputError, match="in another order"):
        evaluate(run, "idle", "duel", games=2)


def test_an_export_is_not_made_for_kits_that_it_would_misread(tmp_path):
    pytest.importorskip("onnx")
    with pytest.raises(envs.InputError, match="in another order"):
        export("champion-v1", tmp_path / "a.onnx", reordered(SKIRMISH))
