from functools import partial
from pathlib import Path

import pytest
from shapes import NARROW, WIDE
from staging import seated
from tiny_training import tiny_run
from twisted_games import reordered, scaled

from fogline import envs
from fogline.agents.champion import CHAMPIONS, champion_path
from fogline.agents.checkpoint import load_checkpoint
from fogline.envs.scenario import load_scenario
from fogline.envs.support.errors import InputError
from fogline.training import evaluate

HEROES = Path(__file__).parents[2] / "examples/heroes.toml"


@pytest.mark.parametrize("name", envs.scenario_names())
def test_the_newest_champion_is_small_says_how_it_was_made_and_beats_rush(name):
    path = champion_path("champion", load_scenario(name))
    network, origin = load_checkpoint(path)
    assert path.stat().st_size < 2_000_000
    assert (network.spec.kind, origin["command"]) == ("skill", "python recipes/champions.py train")
    result = evaluate("champion", "rush", scenario=name, games=8 if name == "battle" else 30, maps="test", threads=1)
    assert result.policy == "champion-v2"
    assert result.score > 0.5
    assert result.illegal == 0


@pytest.mark.parametrize(
    "game", [load_scenario("skirmish", kits="test"), load_scenario("skirmish", vision="private"), HEROES, WIDE, NARROW]
)
def test_the_champion_plays_other_kits_shapes_and_sight(game):
    result = evaluate("champion", "random", game, games=20, threads=1)
    assert result.score > 0.8
    assert result.illegal == 0


@pytest.mark.parametrize("twist", [reordered, partial(scaled, factor=10)])
def test_the_order_of_skills_and_the_scale_of_health_do_not_change_what_the_champion_does(twist):
    def first_fights(scenario):
        arena, champion = envs.Arena(scenario, 16, threads=1), envs.make_policy("champion")
        seating, casts = seated(arena, "rush"), {}
        arena.reset(seed=0)
        while not (arena.world.units.health < arena.rules.kits.health[arena.world.units.kit]).any():
            arena.step(seating.act())
            champion.act(arena.teams[0].world_state)
            for world in range(arena.num_worlds):
                for slot, told in enumerate(champion.explain(world)):
                    casts |= {(world, slot, action): share for action, share in told["probabilities"].items()}
        return casts

    plain = first_fights(skirmish := load_scenario("skirmish"))
    assert any(action.startswith("cast:") for *_, action in plain)
    assert first_fights(twist(skirmish)) == pytest.approx(plain, abs=0.002)


@pytest.mark.parametrize("name", [name for name in envs.scenario_names() if not load_scenario(name).mode_mod])
def test_each_second_champion_says_how_it_was_made_and_beats_rush(name):
    _, origin = load_checkpoint(champion_path("champion-v1", load_scenario(name)))
    assert f"{name}-v0" in origin["scenario"]
    assert origin["command"].startswith("fogline train ")
    assert evaluate("champion-v1", "rush", name, games=8 if name == "battle" else 20, threads=1).score > 0.5


def test_the_newest_champions_duellist_plays_only_plain_duels():
    duel = load_scenario("duel")
    with_pickup = duel.override(map=duel.map.replace(".", "h", 1), tiles={"h": {"heal": 10, "returns": 9}})
    for game in (duel, load_scenario(duel, kits="test", vision="private")):
        assert champion_path("champion", game).stem == "duel-v2"
    for game in (duel.override(respawn=5), with_pickup, load_scenario("skirmish")):
        assert champion_path("champion", game).stem == "general-v2"
    assert champion_path("champion-v1", with_pickup).stem == "duel-v1"


def test_the_second_champion_plays_a_mods_mode_with_its_network_for_control():
    assert champion_path("champion-v1", load_scenario("ctf")).stem == "control-v1"
    assert evaluate("champion-v1", "idle", scenario="ctf", games=4, threads=1).score > 0.5


def test_a_run_starts_from_the_newest_champion_unless_it_names_a_version(tmp_path):
    assert tiny_run(tmp_path / "a", updates=1, init="champion", hidden=None).config["settings"]["init"] == "champion-v2"
    with pytest.raises(InputError, match="champion-v2 does not fit this run's network"):
        tiny_run(tmp_path / "b", updates=1, init="champion", hidden=None, network="entity")
    assert tiny_run(tmp_path / "c", updates=1, init="champion-v0", hidden=None, algo="sb3").steps


@pytest.mark.parametrize("name", CHAMPIONS)
def test_each_first_champion_is_small_says_how_it_was_made_and_beats_rush(name):
    path = champion_path("champion-v0", load_scenario(name))
    _, origin = load_checkpoint(path)
    assert path.stat().st_size < 2_000_000
    assert origin["scenario"] == f"{name}-v0"
    assert origin["command"].startswith(f"fogline train {name} ")
    assert origin["cpu_seconds"] > 0
    result = evaluate("champion-v0", "rush", scenario=name, games=40, threads=1)
    assert result.score > 0.5
    assert result.illegal == 0


def test_other_scenarios_borrow_a_champion_and_a_name_forces_one():
    royale = load_scenario("royale")
    assert champion_path("champion-v0", royale).name == "skirmish-v0.safetensors"
    assert champion_path("champion-v0:raid", royale).name == "raid-v0.safetensors"
    assert champion_path("champion-v0", load_scenario("battle")).name == "skirmish-v0.safetensors"
    assert champion_path("champion-v1", royale).name == "royale-v1.safetensors"
    assert champion_path("champion-v1:duel", royale).name == "duel-v1.safetensors"
    assert champion_path("runs/champion", royale) is None
    with pytest.raises(InputError, match="unknown champion 'dual'"):
        envs.make_policy("champion:dual")


@pytest.mark.slow
@pytest.mark.parametrize("opponent", ["utility-v0", "goap-v0"])
@pytest.mark.parametrize(("name", "least"), [("duel", 0.8), ("skirmish", 0.8), ("control", 0.6), ("raid", 0.6)])
def test_champions_beat_the_scripts(name, least, opponent):
    assert evaluate("champion-v0", opponent, scenario=name, games=2000, seed=0).score >= least
