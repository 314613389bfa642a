"""A user's Actions: what they see, what becomes of what they return, and subclasses of the shipped ones."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.common.compiled import at
from fogline.baselines.goap import GoapPolicy
from fogline.baselines.utility import (
    ACTIONS,
    ACTIONS_V1,
    Attack,
    Component,
    Engage,
    GotoObjective,
    Handicap,
    Senses,
    System,
    UtilityPolicy,
    Wait,
    cast,
    column,
)
from fogline.baselines.utility.curves import Curve, Ramp, respond
from fogline.baselines.utility.sensing import health_share
from fogline.envs.actions import CAST, FACE, IDLE, NUM_ACTIONS
from fogline.training import evaluate


@dataclass(frozen=True, kw_only=True)
class Stubborn(System):
    answer: object = CAST

    def update_utility(self, senses, data, scores):
        scores[:] = 1

    def execute(self, senses, data, rows):
        return self.answer


def first_tick(policy, fight):
    """The action of red's first unit, and its scores."""
    return policy.act(fight.state())[0, 0], policy.explain(0)[0]["scores"]


def test_a_masked_action_counts_as_illegal():
    policy = envs.make_policy("utility").extended(actions=[Stubborn(weight=9)])
    result = evaluate(policy, "idle", envs.load_scenario("duel").override(clock=5), games=2, threads=1)
    assert (result.illegal, result.opponent_illegal) == (10, 0)


def test_an_action_is_not_blamed_for_an_agent_that_reacts_slowly():
    class Opening(Stubborn):
        def update_utility(self, senses, data, scores):
            scores[:] = senses.tick == 0

    fight, policy = Fight("1.........2"), UtilityPolicy([Wait(), Opening()], handicap=Handicap(reaction=3))
    assert policy.act(fight.state())[0, 0] == CAST
    fight.play()
    assert (policy.act(fight.state())[0, 0], policy.explain(0)[0]["action"]) == (IDLE, "Opening")


@pytest.mark.parametrize("answer", [-1, NUM_ACTIONS, 65536 + CAST, 1.5, np.nan, None, "run", [1, 2]])
def test_what_is_no_action_is_refused_by_the_name_of_the_action(answer):
    with pytest.raises(envs.InputError, match="the Action Stubborn"):
        UtilityPolicy([Stubborn(answer=answer)]).act(Fight("1.2").state())


def test_scores_that_are_returned_and_not_written_are_refused():
    class Returning(Stubborn):
        def update_utility(self, senses, data, scores):
            return scores + 1

    with pytest.raises(envs.InputError, match="the Action Returning returned its scores"):
        UtilityPolicy([Returning()]).act(Fight("1.2").state())


def test_senses_has_this_ticks_damage_in_a_built_in_scenario():
    arena = envs.Arena("duel", 8)
    seating = envs.Seating(arena)
    for team in arena.teams:
        seating.seat("rush", team.id)
    arena.reset(seed=0)
    state = arena.teams[0].world_state
    while not state.me.dealt.any():
        arena.step(seating.act())
    assert Senses(state, 0).me.dealt.tolist() == state.me.dealt.ravel().tolist()


def test_senses_has_each_agents_own_mask():
    arena = envs.Arena("skirmish", 5, threads=1)
    arena.reset(seed=0)
    seating, state = seated(arena, "rush", "rush"), arena.teams[0].world_state
    for _ in range(10):
        arena.step(seating.act())
    senses = Senses(state, 0)
    assert not np.array_equal(senses.masks.T, state.masks.reshape(-1, NUM_ACTIONS))
    assert np.array_equal(senses.masks, senses.legal >> np.arange(NUM_ACTIONS, dtype=np.uint64)[:, None] & 1)


def test_a_skill_is_cast_by_name_or_slot_at_a_target_in_reach():
    fight = Fight("1.12\n1..2", units={"kit": ["ranger", "ranger", "brawler", "brawler", "brawler"]})
    senses = Senses(fight.state(), 0)
    assert senses.can_cast("lance").tolist() == [False, True, False]
    assert senses.can_cast("shield").tolist() == [False, False, True]
    assert senses.targets("shot")[:, 1].tolist() == [True, True, False, False]
    assert cast(senses, [1], "lance") == cast(senses, [1], 1) == fight.action(1, "lance")
    assert cast(senses, [1], "shot", target=1) == fight.action(1, "shot 1")
    for arguments, cause in [(["lanse"], "did you mean 'lance'"), (["jab"], "kit lacks"), (["shot", 4], "a target")]:
        with pytest.raises(envs.InputError, match=cause):
            cast(senses, [1], *arguments)


def test_an_action_that_casts_where_it_can_is_never_illegal():
    class Strike(System):
        def update_utility(self, senses, data, scores):
            scores[:] = senses.can_cast(0)

        def execute(self, senses, data, rows):
            return cast(senses, rows, 0)

    result = evaluate(UtilityPolicy([Wait(), Strike()]), "rush", "skirmish", games=8, threads=1)
    passive = evaluate(UtilityPolicy([Wait()]), "rush", "skirmish", games=8, threads=1)
    assert result.illegal == 0
    assert not np.array_equal(result.ticks, passive.ticks)


class Count(Component):
    ticks = column(np.float32, 0.5)


def test_own_routines_take_effect_with_own_settings_and_data(recwarn):
    @dataclass(frozen=True, kw_only=True)
    class Pirouette(Wait):
        component = Count
        spirit: Curve = Ramp(0, 2)

        def _rate(self, data, agent):
            data.ticks += 1
            return respond(self.spirit, health_share(agent)) * data.ticks

        def _perform(self, data, agent):
            return FACE + agent.tick

    fight, policy = Fight("1.........2", units={"health": 50}), UtilityPolicy([Pirouette(weight=1)])
    assert first_tick(policy, fight) == (FACE, {"Pirouette": 0.375})
    fight.play()
    assert first_tick(policy, fight) == (FACE + 1, {"Pirouette": 0.625})
    assert not recwarn.list  # They were compiled.


def test_a_subclass_of_attack_with_its_own_rate_takes_effect():
    ardour = 0.0

    class Moody(Attack):
        def _rate(self, data, agent):
            return ardour

    policy = UtilityPolicy([Wait(), Moody(weight=1)])
    assert first_tick(policy, Fight("12"))[1]["Moody"] == 0
    ardour = 0.25
    assert first_tick(policy, Fight("12"))[1]["Moody"] == 0.25
    assert first_tick(policy, Fight("1.........2"))[0] == CAST  # masked, and not hidden


def test_a_routine_that_cannot_be_compiled_runs_as_python_and_can_call_the_shipped_one():
    class Same(Attack):
        def _rate(self, data, agent):
            return super()._rate(data, agent)

    arena = envs.Arena("skirmish", 2, threads=1)
    arena.reset(seed=0)
    seating, state = seated(arena, "goap", "rush"), arena.teams[0].world_state
    policy = GoapPolicy(actions=[Same() if action.name == "Attack" else action for action in ACTIONS])
    with pytest.warns(UserWarning, match="Same._rate runs as Python"):
        policy.act(state)
    casts = 0
    for _ in range(30):
        actions = seating.act()
        assert np.array_equal(policy.act(state), actions[:, state.units])
        casts += (actions[:, state.units] >= CAST).sum()
        arena.step(actions)
    assert casts > 10


def test_an_error_in_a_compiled_routine_is_raised():
    class Careless(Attack):
        def _rate(self, data, agent):
            return agent.enemies[at(agent.known + 99)].health

    with pytest.raises(IndexError):
        UtilityPolicy([Careless()]).act(Fight("12").state())


def test_a_subclass_has_the_emphasis_of_its_base_unless_it_is_named():
    mine = type("Mine", (GotoObjective,), {})()
    for weights, ratio in (({"GotoObjective": 2}, 1), ({"GotoObjective": 2, "Mine": 4}, 2)):
        policy = UtilityPolicy([GotoObjective(), mine], emphasis={"elimination": weights})
        scores = first_tick(policy, Fight("1...................2"))[1]
        assert scores["Mine"] == pytest.approx(ratio * scores["GotoObjective"], abs=1e-3)
        assert scores["Mine"] > 0.4


class Keen(Attack):
    weight = 3.0


@pytest.mark.parametrize(
    "attack",
    [
        Attack(weight=3),
        Keen(),
        *(replace(each, weight=3) for each in (*ACTIONS, *ACTIONS_V1) if each.name == "Attack"),
    ],
)
def test_a_changed_setting_holds_where_a_variant_had_another(attack):
    assert first_tick(UtilityPolicy([Attack()]), Fight("12"))[1] == {"Attack": 1.14}  # of an "alone guard"
    assert first_tick(UtilityPolicy([attack]), Fight("12"))[1] == {attack.name: 3}
    assert attack.variants["alone guard"]["whim"] == Attack().variants["alone guard"]["whim"]


def test_a_variant_of_what_cannot_vary_is_refused():
    with pytest.raises(envs.InputError, match="setting for a variant of Engage 'margin'"):
        Engage(variants={"alone": {"margin": 1}})
