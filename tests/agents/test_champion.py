import pytest

pytest.importorskip("torch")

from fogline import envs
from fogline.agents.champion import CHAMPIONS, champion_path
from fogline.agents.checkpoint import load_checkpoint
from fogline.envs.scenario import load_scenario
from fogline.envs.support.errors import InputError
from fogline.training import evaluate


@pytest.mark.parametrize("name", CHAMPIONS)
def test_each_champion_is_small_says_how_it_was_made_and_beats_rush(name):
    path = champion_path("champion", load_scenario(name))
    _, origin = load_checkpoint(path)
    assert path.stat().st_size < 2_000_000
    assert origin["scenario"] == f"{name}-v0"
    assert origin["command"].startswith(f"fogline train {name} ")
    assert origin["cpu_seconds"] > 0
    result = evaluate("champion", "rush", scenario=name, games=40, threads=1)
    assert result.score > 0.5
    assert result.illegal == 0


def test_other_scenarios_borrow_a_champion_and_a_name_forces_one():
    royale = load_scenario("royale")
    assert champion_path("champion", royale).name == "skirmish-v0.safetensors"
    assert champion_path("champion:raid", royale).name == "raid-v0.safetensors"
    assert champion_path("runs/champion", royale) is None
    with pytest.raises(InputError, match="unknown champion 'dual'"):
        envs.make_policy("champion:dual")


@pytest.mark.slow
@pytest.mark.parametrize("opponent", ["utility-v0", "goap-v0"])
@pytest.mark.parametrize(("name", "least"), [("duel", 0.8), ("skirmish", 0.8), ("control", 0.6), ("raid", 0.6)])
def test_champions_beat_the_scripts(name, least, opponent):
    assert evaluate("champion", opponent, scenario=name, games=2000, seed=0).score >= least
