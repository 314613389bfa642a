"""A scenario names its mods, and only a program gives their code."""

import copy
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from fogline import envs
from fogline.envs import InputError, Scenario
from fogline.envs.mods.ctf import CaptureTheFlag

SOURCE = """
from fogline import envs

class Rain(envs.Mod):
    def __init__(self, drops=1):
        self.drops = drops

    def tick(self, world):
        world.damage(self.drops)
"""


@dataclass
class Wind(envs.Mod):
    force: int = 1


@pytest.fixture
def weather(tmp_path, monkeypatch):
    (tmp_path / "weather.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("weather", None)


@pytest.mark.usefixtures("weather")
def test_a_file_names_a_mod_and_its_settings_but_never_imports_it(tmp_path):
    path = tmp_path / "wet.toml"
    path.write_text('extends = "duel"\nmods = [{ name = "weather:Rain", settings = { drops = 7 } }]')
    with pytest.raises(InputError, match=r"has the mod 'Rain'.*--mod MODULE:Rain"):
        envs.Arena(path)
    assert "weather" not in sys.modules
    arena = envs.Arena(path, mods=["weather:Rain"])
    arena.reset(seed=0)
    arena.step([[0, 0]])
    assert (arena.scenario.name, arena.world.units.taken.tolist()) == ("wet", [[7, 7]])


def test_a_modded_scenario_is_another_and_its_dump_has_all_but_the_code():
    windy = envs.load_scenario("duel", mods=[Wind(3)])
    stored = Scenario.from_stored(windy.model_dump(mode="json"))
    assert (windy.name, stored, hash(stored)) == ("duel-v0+custom", windy, hash(windy))
    assert windy != envs.load_scenario("duel", mods=Wind(4))
    assert not stored.mods[0].has_code
    assert envs.load_scenario(stored, mods=Wind).mods[0].code == Wind(3)


def test_giving_the_code_of_a_named_mod_keeps_the_scenarios_name(tmp_path):
    (tmp_path / "windy.toml").write_text('extends = "duel"\nname = "windy"\nmods = ["Wind"]')
    assert envs.load_scenario(tmp_path / "windy.toml", mods=[Wind]).name == "windy"
    assert envs.load_scenario(tmp_path / "windy.toml", mods=[Wind, Wind]).name == "windy+custom"
    assert envs.load_scenario(tmp_path / "windy.toml", mods=[Wind]).override(mods=[Wind(9)]).name == "windy+custom"


def test_the_code_stays_through_overrides_but_never_reaches_the_rules():
    wind = Wind()
    arena = envs.Arena(envs.load_scenario("duel", mods=[wind]).override(clock=90), maps="train", mods=[])
    assert arena.scenario.mods[0].code is wind
    assert not any(scenario.mods[0].has_code for scenario in (arena.rules.scenario, arena.rules.book))


def test_giving_the_same_mods_again_adds_none():
    mods = [Wind(1), Wind(2)]
    once = envs.load_scenario("ctf", mods=mods)
    assert [spec.name for spec in once.mods] == ["ctf-v0", "Wind", "Wind"]
    assert envs.load_scenario(once, mods=mods) == once


def test_the_shipped_mod_needs_no_code_and_can_be_changed():
    ctf = envs.load_scenario("ctf")
    assert envs.load_scenario(ctf, mods=[CaptureTheFlag()]).name == "ctf-v0"
    quick = envs.load_scenario(ctf, mods=[CaptureTheFlag(returns=5)])
    assert quick.name == "ctf-v0+custom"
    assert Scenario.from_stored(quick.model_dump(mode="json")).mods[0].code.returns == 5


def stored(mod):
    return Scenario.from_stored(envs.load_scenario("duel", mods=[mod]).model_dump(mode="json"))


def test_an_object_must_have_the_settings_that_the_game_states():
    assert envs.load_scenario(stored(Wind(3)), mods=[Wind(3)]).mods[0].has_code
    quick = envs.load_scenario("ctf", mods=[CaptureTheFlag(returns=5)])
    for game, mod, cause in (
        (stored(Wind(3)), Wind(), "{'force': 3}, not {'force': 1}"),
        (quick, CaptureTheFlag(), "{'returns': 5}, not {'returns': 25}"),
    ):
        with pytest.raises(InputError, match=cause):
            envs.load_scenario(game, mods=[mod])
    assert stored(Wind(3)).override(mods=[Wind(4)]).mods[0].settings == {"force": 4}


class Hail(envs.Mod):
    def __init__(self, percent=10, sizes=(1,)):
        self._share, self.sizes = percent / 100, np.array(sizes)


class Storm(Hail):
    def __init__(self, gusts, **hail):
        super().__init__(**hail)
        self.gusts = gusts


def test_a_setting_is_stored_under_whatever_name_the_mod_keeps_it():
    assert stored(Hail(50)).mods[0].settings == {"percent": 50, "sizes": (1,)}
    storm = copy.deepcopy(Storm(1, percent=30, sizes=[2, 3]))
    storm.gusts = 4
    again = envs.load_scenario(stored(storm), mods=[Storm]).mods[0].code
    assert (again.gusts, again._share, again.sizes.tolist()) == (4, 0.3, [2, 3])


def test_a_class_is_refused_if_the_stored_settings_would_make_another_mod():
    class Halved(envs.Mod):
        def __init__(self, rate):
            self.rate = rate / 2

    for mod, cause in (
        (Hail(sizes=np.arange(3)), "'sizes' that no file can hold: give it as an object"),
        (Halved(8), "made with rate=4.0, but then has 2.0"),
    ):
        assert envs.load_scenario(stored(mod), mods=[mod]).mods[0].code is mod
        with pytest.raises(InputError, match=cause):
            envs.load_scenario(stored(mod), mods=[type(mod)])
    with pytest.raises(InputError, match="making mod 'Mod' raised TypeError"):
        envs.load_scenario(
            Scenario(**dict(stored(Wind()), mods=[{"name": "Mod", "settings": {"a": 1}}])), mods=envs.Mod
        )


def declaring(**declared):
    return type("Odd", (envs.Mod,), declared)


@pytest.mark.parametrize(
    ("mods", "cause"),
    [
        ([print], "must be a subclass of envs.Mod"),
        (["Wind"], "unknown mod 'Wind': write module:Class"),
        (["no_such_module:Wind"], "importing mod 'no_such_module:Wind' raised ModuleNotFoundError"),
        ([declaring(__init__=lambda self, needed: None)], "making mod 'Odd' raised TypeError"),
        ([declaring(own_columns={"a": "player"})], "mod 'Odd' is not declared well: own_columns.a: must be 'world'"),
        ([declaring(update=lambda self, world: None)], r"has a method update\(\), but only start"),
        ([declaring(tick=print, strat=lambda self, world: None)], r"has a method strat\(\)"),
        ([declaring(event_fields={"hit": ("team",)})], "event_fields.hit: must be different names"),
        ([declaring(goal_names="hill")], "goal_names: must be a list"),
        ([declaring(goal_names=["hill"]), CaptureTheFlag], "only one mod can set the goals"),
        ([declaring(event_fields={"taken": ()}), CaptureTheFlag], "'taken' is given twice"),
    ],
)
def test_bad_mods_are_refused(mods, cause):
    with pytest.raises(InputError, match=cause):
        envs.Arena("duel", mods=mods)
