"""The public names. One is taken away only where users gain, with its upgrade step in the changelog."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

from fogline.envs import actions

ROOT = Path(__file__).parent.parent
PUBLIC = {
    "envs": """
        Arena Event EventBroker EventKind Events GoalKind InputError Memory Mod ModWorld Policy Recorder Renderer Replay
        Scenario Seating Session Step Team TeamWorldState as_policy env epymarl_env handicap live load_scenario
        make_policy parallel_env plots policy_name policy_names pymarl_env record scenario_names smac_env
    """,
    "envs.observations": "EntitiesV1",
    "envs.plots": "action_timeline chances deaths positions utility_curves what_if",
    "envs.render": "Renderer map_picture map_text save_picture write_gif",
    "envs.replay": "Recorder Replay record",
    "envs.scenario": """
        COVER DOOR FLOOR GameMap Kit ROLES Scenario Skill WALL load_scenario map_pool scenario_names
    """,
    "baselines": "ActionOracle",
    "baselines.utility": """
        ACTIONS ACTIONS_V1 Component HalfLife Handicap Logistic Orchestrator Ramp Senses System UtilityPolicy column
        face go make
        Ambition AssistAlly Attack Block CompleteObjective Dodge Drink Engage EscapeZone FormUp GotoObjective
        GotoObjectiveCareful Heal Interrupt InvestigateNoise Kite OpenDoor Regroup Retreat StandOff Wait cast
        Bolster FetchPickup Valuation
    """,
    "baselines.goap": "Doctrine FACTS GOALS Goal GoapPolicy Operator Planner STRATEGIES Situation Strategy make",
    "baselines.gauntlet": "Ambusher Camper Kiter Latecomer Runner Sentry",
    "baselines.phantom": """
        Action ActionOracle Histories Location MatchSource OracleRecorder Phantom ReplaySource State
        StateHistory StateMonitor Surroundings Task make_oracle make_phantom phantom_of recording
    """,
    "agents.keyboard": "KeyboardPlayer play",
    "training": """
        Evaluation Gauntlet Run Tournament TournamentError TrainConfig TrainingError evaluate exploit gauntlet load_run
        sb3_vec_env tournament train Balance DatasetEnv Study balance dataset export load_study study
        Algorithm Batch IPPO MAPPO PPO QMIX Rollout VDN Diagnosis diagnose
    """,
    "training.benchmarl": "FoglineTask",
}
ACTIONS = {"IDLE": 0, "RUN": 1, "SNEAK": 9, "FACE": 17, "INTERACT": 25, "POTION": 26, "CAST": 27}
ACTIONS |= {"SKILL_SLOTS": 4, "TARGET_SLOTS": 4, "NUM_ACTIONS": 43}
# What the released manual, notebooks and examples import or run, besides the packages above.
MODULES = ["fogline.envs.actions", "fogline.agents", "fogline.cli"]
COMMANDS = ["fogline.training.demo", "fogline.baselines.phantom.rebuild"]


@pytest.mark.parametrize("package", PUBLIC)
def test_a_package_exports_exactly_its_promised_names(package):
    module = importlib.import_module(f"fogline.{package}")
    assert sorted(module.__all__) == sorted(PUBLIC[package].split())
    if package != "training.benchmarl":  # Its one name needs BenchMARL, and has a test of its own.
        assert [name for name in module.__all__ if not hasattr(module, name)] == []


def test_no_other_package_exports_anything():
    exporting = [
        ".".join(path.parent.relative_to(ROOT).parts)
        for folder in ("envs", "baselines", "agents", "training", "cli")
        for path in (ROOT / folder).rglob("__init__.py")
        if "__all__" in path.read_text(encoding="utf-8")
    ]
    assert sorted(exporting) == sorted(PUBLIC)


def test_the_actions_keep_their_names_and_numbers():
    assert {name: getattr(actions, name) for name in ACTIONS} == ACTIONS


def test_the_manual_imports_only_public_names():
    promised = {package: set(names.split()) for package, names in PUBLIC.items()} | {"envs.actions": set(ACTIONS)}
    pages = [
        path for kind in ("*.md", "docs/**/*.md", "notebooks/*.ipynb", "examples/*.py") for path in ROOT.glob(kind)
    ]
    imported = {
        (package, name)
        for page in pages
        for package, names in re.findall(r"from fogline\.([\w.]+) import ([\w, ]+)", page.read_text(encoding="utf-8"))
        for name in re.findall(r"\w+", names)
    }
    assert imported
    assert {(package, name) for package, name in imported if name not in promised.get(package, ())} == set()


@pytest.mark.parametrize("module", MODULES + COMMANDS)
def test_a_module_that_the_manual_showed_stays_where_it_was(module):
    found = importlib.import_module(module)
    assert module not in COMMANDS or '__name__ == "__main__"' in inspect.getsource(found)
