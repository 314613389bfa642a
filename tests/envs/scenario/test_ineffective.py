"""Values that would do nothing are refused where they are written, and stored work that holds them still opens."""

from pathlib import Path

import pytest

from fogline import envs, training
from fogline.envs.scenario.loading import reload_scenario

SAMPLES = Path(__file__).parents[2] / "samples"
OLD_FILE = SAMPLES / "scenario-v1-ineffective-values.toml"
OWN = 'map = "1...2"\nteams = [{ name = "red", size = 1 }, { name = "blue", size = 1 }]'
MAGE = 'kits.mage = { role = "mender", skills = ["spark", "smite", "heal", "ward"] }'


def from_file(folder, *lines):
    (folder / "mine.toml").write_text("\n".join(lines))
    return envs.load_scenario(folder / "mine.toml")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("skills.smite.cost = 71", "skills.smite.cost: the kit 'mender' can never cast 'smite', whose cost, 71, is"),
        ("kits.mender.mana = 27", "kits.mender.mana: the kit 'mender' can never cast 'heal', whose cost, 28, is"),
        ('skills.firebal = { target = "enemy", damage = 9 }', "skills.firebal: no kit has the skill 'firebal'; add"),
        ('skills.Smit = { target = "enemy", damage = 9 }', "no kit has the skill 'Smit' (did you mean 'smite'?)"),
        ("skills.smit.damage = 9", "skills.smit.target: is missing, as 'smit' is new (did you mean 'smite'?)"),
        ("kits.gaurd.health = 9", "kits.gaurd.skills: is missing, as 'gaurd' is new (did you mean 'guard'?)"),
        (MAGE, "kits.mage: no team is dealt the kit 'mage'"),
        ("skills.block.range = 3", "skills.block.range: does nothing for a skill whose target is 'self'"),
        ("objective.score = 9", "objective.score: does nothing in the mode 'elimination'; it is only for 'control'"),
        ("objective.capture = 9", "objective.capture: does nothing"),
        ("objective.work = 9", "objective.work: does nothing in the mode 'elimination'; it is only for 'raid'"),
        ("objective.extract = 9", "objective.extract: does nothing"),
        ("noise.work = 9", "noise.work: does nothing"),
        ("rewards.objective = 0.1", "rewards.objective: does nothing"),
        ("zone = { start = 100, end = 200 }", "zone.start: must be before the clock runs out, at 100"),
    ],
)
def test_a_value_that_does_nothing_is_refused_on_its_line(line, cause, tmp_path):
    with pytest.raises(envs.InputError, match=r"mine\.toml, line 2: ") as error:
        from_file(tmp_path, 'extends = "duel"', line)
    assert cause in str(error.value)


def test_a_misspelt_change_to_a_parents_skill_gets_its_name(tmp_path):
    fireball = 'skills.fireball = { target = "enemy", damage = 9 }'
    kit = 'kits.mender.skills = ["fireball", "smite", "heal", "ward"]'
    (tmp_path / "base.toml").write_text("\n".join(['extends = "duel"', fireball, kit]))
    with pytest.raises(envs.InputError, match=r"'firebal' \(did you mean 'fireball'\?\)"):
        from_file(tmp_path, 'extends = "base.toml"', fireball.replace("fireball", "firebal"))


def test_a_file_of_ones_own_and_python_are_checked_too(tmp_path):
    with pytest.raises(envs.InputError, match=r"line 3: skills\.smit: no kit has .*did you mean 'smite'"):
        from_file(tmp_path, OWN, 'skills.smit = { target = "enemy" }')
    duel = envs.load_scenario("duel")
    with pytest.raises(envs.InputError, match="no kit has the skill 'firebal'"):
        duel.override(skills={"firebal": {"target": "enemy"}})
    poor = duel.override(kits={"guard": {"mana": 15}})  # just enough for its own skills
    with pytest.raises(envs.InputError, match=r"kits\.guard\.skills: the kit 'guard' can never cast 'heal'"):
        poor.override(kits={"guard": {"skills": ["heal"] * 4}})
    with pytest.raises(envs.InputError, match="the kit 'monk' can never cast 'heal'"):
        envs.Scenario(
            map=duel.map, teams=duel.teams, kits={"monk": {"role": "guard", "mana": 5, "skills": ["heal"] * 4}}
        )


def test_what_is_only_inherited_may_do_nothing(tmp_path):
    changes = ["clock = 9", 'kits.guard.skills = ["strike", "strike", "strike", "strike"]']
    decks = ['teams.red.kits = ["guard"]', 'teams.blue.kits = ["guard"]']
    short = from_file(tmp_path, 'extends = "duel"', *changes, *decks)
    assert (short.zone.start, "crush" in short.skills, "archer" in short.kits) == (30, True, True)
    assert envs.Scenario(**short.model_dump()) == short
    assert from_file(tmp_path, 'extends = "raid"', 'mode = "elimination"').objective.work == 30
    assert from_file(tmp_path, OWN, "objective.score = 200").objective.score == 200  # the default


def test_a_stored_replay_with_such_values_plays_whole():
    with pytest.raises(envs.InputError, match="can never cast"):
        envs.load_scenario(OLD_FILE)
    replay = envs.Replay.load(SAMPLES / "replay-v2-ineffective-values.fogreplay")
    assert (replay.scenario.kits["guard"].mana, replay.scenario.skills["firebal"].damage) == (10, 20)
    assert replay.verify()
    assert envs.load_scenario(replay.scenario, vision="private").kits == replay.scenario.kits


def test_a_run_or_tournament_that_was_begun_with_such_a_file_resumes_with_it(tmp_path):
    from tiny_training import UPDATE, tiny_run

    scenario = reload_scenario(OLD_FILE)
    tiny_run(tmp_path / "run", scenario, updates=1, network="mlp", observation="entities")
    assert tiny_run(tmp_path / "run", OLD_FILE, updates=2, resume=True).history.steps.max() == 2 * UPDATE
    assert training.evaluate(tmp_path / "run", "idle", scenario, games=2).games == 2  # Its checkpoint holds it too.

    training.tournament(["rush", "idle"], scenario=scenario, games=2, out=tmp_path / "cup")
    training.tournament(["rush", "idle", "random"], scenario=OLD_FILE, games=2, out=tmp_path / "cup")
    assert len(list(tmp_path.glob("cup/pairs/*.json"))) == 3


@pytest.mark.slow
def test_a_study_that_was_begun_with_such_a_file_resumes_with_it(tmp_path):
    options = {"opponent": "idle", "steps": 64, "worlds": 8, "horizon": 8, "hidden": 16, "games": 2, "points": 1}
    options |= {"processes": 1, "progress": False, "out": tmp_path / "study"}
    training.study({"a": {}}, reload_scenario(OLD_FILE), seeds=1, **options)
    assert training.study({"a": {}}, OLD_FILE, seeds=2, **options).table().runs.tolist() == [2]
