"""Training and playing games of other shapes than the built-in one."""

import numpy as np
import pytest
from rich_games import brawl
from shapes import NARROW, WIDE
from tiny_training import lively_network, tiny_run, torch

from fogline import envs
from fogline.agents.neural import NeuralPolicy
from fogline.envs.actions import CAST
from fogline.envs.observations import EntitiesV1
from fogline.training import PPO, evaluate

GENERATED = envs.load_scenario("duel", kits="train")
LEAGUE = {"opponent": "league", "baselines": ("random",), "snapshot_every": 1, "maps": "fixed", "map_count": None}


def plays_legally(policy, scenario):
    arena = envs.Arena(scenario, 4, threads=1)
    seating = envs.Seating(arena)
    seating.seat(policy, 0)
    arena.reset(seed=0)
    return not any(arena.step(seating.act()).illegal.any() for _ in range(8))


@pytest.mark.parametrize(
    "settings",
    [
        {"memory": 4, "imitate": "random"},
        {"algo": "mappo"},
        {"algo": "qmix"},
        {"algo": "sb3"},
        {"critic": "state", "network": "mlp"},
        {"blind": True},
        {"observation": "entities"},
        {"observation": "grid"},
    ],
    ids=str,
)
@pytest.mark.parametrize("scenario", [WIDE, pytest.param(NARROW, marks=pytest.mark.slow)], ids=["wide", "narrow"])
def test_every_way_to_train_takes_the_scenarios_shape(scenario, settings, tmp_path):
    run = tiny_run(tmp_path, scenario, opponent="random", worlds=4, **settings)
    assert plays_legally(run, scenario) != settings.get("blind", False)


def test_one_network_learns_a_mixture_of_shapes_resumes_and_plays_a_stranger(tmp_path):
    batches = []

    class Watched(PPO):
        def losses(self, batch):
            batches.append((batch.masks, batch.actions, batch.observations["me"]))
            return super().losses(batch)

    scenarios, settings = [NARROW, WIDE, GENERATED], {"algo": Watched, "imitate_steps": 0, **LEAGUE}
    steps = tiny_run(tmp_path, scenarios, updates=12, **settings).steps
    run = tiny_run(tmp_path, scenarios, steps=steps + 500, resume=True, **settings)
    masks, actions, me = map(torch.cat, zip(*batches, strict=True))
    slots = me[:, EntitiesV1.layout["me.target_slots"]] * 4
    assert run.steps > steps
    assert masks.gather(1, actions[:, None]).all()
    assert set(slots.tolist()) == {1, 4, 6}
    assert masks[slots == 6, 64:].any()
    assert not masks[slots == 1, 28:].any()
    assert plays_legally(run, envs.load_scenario("control", kits="test"))


@pytest.mark.parametrize("scenario", [WIDE, GENERATED], ids=["wide", "generated"])
def test_an_explanation_names_each_legal_action(scenario):
    arena, policy, casts = envs.Arena(scenario, 4), NeuralPolicy(lively_network(kind="skill")), 0
    rules, state = arena.rules, arena.teams[0].world_state
    for _ in brawl([arena], 20):
        policy.act(state)
        for kit, mask, told in zip(state.me.kit[0], state.masks[0], policy.explain(0), strict=True):
            skills, targets = np.divmod(np.flatnonzero(mask[CAST:]), rules.target_slots)
            wanted = {f"cast:{rules.skill_names[kit][n]} {t}" for n, t in zip(skills, targets, strict=True)}
            assert {label for label in told["probabilities"] if label.startswith("cast")} == wanted
            casts += len(wanted)
    assert casts


class Reader(torch.nn.Module):
    """It looks up its own kit in the book, which must then agree with its `skills`."""

    def __init__(self, observation_space, action_space):
        super().__init__()
        self.head, self.agreed = torch.nn.Linear(32, action_space.n + 1), []

    def forward(self, observations):
        unit, numbers = observations["allies"][:, 0], slice(EntitiesV1.layout["skills.at_enemy"], None)
        kit = (unit[:, EntitiesV1.layout["allies.kit"]] * 1024).long().clamp(0, len(observations["book"]) - 1)
        skills, real = observations["book"][kit], unit[:, EntitiesV1.layout["allies.present"]] == 1
        real &= unit[:, EntitiesV1.layout["allies.visible"]] == 1  # It is also tried on made-up rows.
        self.agreed += (skills == observations["skills"])[real][..., numbers].flatten(1).all(1).tolist()
        outputs = self.head(skills.sum(1))
        return outputs[:, 1:], outputs[:, 0]


def test_an_own_network_is_given_the_book_of_the_game_at_hand(tmp_path):
    seen, other = [], envs.load_scenario("skirmish").override(skills={"strike": {"damage": 30}})

    def watch(row):
        seen.extend(row["network"].agreed)

    run = tiny_run(tmp_path, ["duel", other], network=Reader, observation="entities-v1", callback=watch)
    policy = run.policy()
    policy.network.module.agreed.clear()
    assert plays_legally(policy, envs.load_scenario("control").override(skills={"shot": {"range": 2}}))
    assert set(seen) == set(policy.network.module.agreed) == {True}


@pytest.mark.parametrize(
    ("scenarios", "network"), [(WIDE, "team"), (WIDE, "entity"), (["duel", NARROW], "mlp"), (["duel", NARROW], "team")]
)
def test_a_network_that_is_tied_to_a_shape_refuses_to_learn_another(scenarios, network, tmp_path):
    with pytest.raises(envs.InputError, match=r"for 4 skills a kit and 4 target slots, but (wide|narrow) has"):
        tiny_run(tmp_path, scenarios, network=network)


@pytest.mark.parametrize("champion", ["champion-v0", "champion-v1"])
def test_a_champion_plays_effects_in_its_own_shape_and_refuses_another(champion):
    poisonous = envs.load_scenario("duel").override(
        statuses={"sick": {"ticks": 3, "health": -1}}, skills={"strike": {"status": "sick"}}
    )
    assert plays_legally(champion, poisonous)
    with pytest.raises(envs.InputError, match="wide has 8 and 6: only the skill network"):
        evaluate(champion, "random", WIDE, games=2)


def test_a_network_over_slots_refuses_a_scenario_that_appends_other_fields(tmp_path):
    run = tiny_run(tmp_path, WIDE, network="mlp", opponent="random", worlds=4)
    with pytest.raises(envs.InputError, match=r"other fields of `slots` than wide.* has, such as .*status_dazed"):
        evaluate(
            run,
            "random",
            WIDE.override(statuses={"dazed": {"ticks": 1, "rooted": True}}, tiles={"~": {"status": "dazed"}}),
            games=2,
        )
