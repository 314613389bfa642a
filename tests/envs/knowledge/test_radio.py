"""The radio, and sight that differs between the teams."""

import numpy as np
import pytest
from staging import BACKENDS, Fight, fingerprint, scenario_on, seated

from fogline import envs
from fogline.envs import InputError, Scenario
from fogline.envs.scenario.by_team import Radio

LINE = "11...1......22"


@pytest.fixture(params=[(backend, vision) for backend in BACKENDS for vision in ("fog", "private")])
def fight(request):
    backend, vision = request.param
    return lambda radio, **settings: Fight(LINE, backend, vision=vision, radio=radio, **settings)


def say(fight, *symbols, actions=(0,) * 5):
    fight.arena.step([actions], [[*symbols, *[0] * (5 - len(symbols))]])
    return fight.state().messages[0].tolist()


def test_allies_hear_a_symbol_when_the_step_returns_and_speaking_costs_no_action(fight):
    talk = fight({"symbols": 8}, units={"stun": [2, 0, 0, 0, 0]})
    assert say(talk, 3, 0, 8, 5, actions=[0, 0, talk.action(2, "run E"), 0, 0]) == [[0, 0, 8], [3, 0, 8], [3, 0, 0]]
    assert (talk.x[2], talk.state().said.tolist()) == (6, [[3, 0, 8]])
    assert talk.state(1).messages.tolist() == [[[0, 0], [5, 0]]]
    assert not np.any(say(talk))


def test_a_message_has_a_range(fight):
    assert say(fight({"range": 4}), 1, 2, 3) == [[0, 2, 0], [1, 0, 3], [0, 2, 0]]


def test_a_delayed_message_arrives_later_and_never_in_the_next_game(fight):
    talk = fight({"delay": 2}, max_cycles=4, autoreset=True)
    assert [say(talk, symbol)[1][0] for symbol in (1, 2, 3, 4, 5, 6, 7)] == [0, 0, 1, 0, 0, 0, 5]


def test_the_dead_neither_speak_nor_hear(fight):
    assert say(fight(True, units={"health": [0, 9, 9, 9, 9]}), 1, 2, 3) == [[0, 0, 0], [0, 0, 3], [0, 2, 0]]


@pytest.mark.parametrize("loss", [0.25, 1])
def test_each_listener_loses_a_message_by_itself(loss):
    arena = envs.Arena("skirmish", 2000, radio={"loss": loss})
    arena.reset(seed=0)
    arena.step(np.zeros((2000, 6), int), np.ones((2000, 6), int))
    heard = arena.teams[0].world_state.messages[:, 1:, 0]
    assert heard.mean() == pytest.approx(1 - loss, abs=0.03)
    assert heard.all(axis=1).mean() == pytest.approx((1 - loss) ** 2, abs=0.03)


def test_a_policy_speaks_by_one_number():
    class Talker:
        def act(self, state):
            return np.full(state.shape, 17 + state.rules.num_actions * 2)

    arenas = [envs.Arena("skirmish", 2, radio=True) for _ in range(2)]
    for arena in arenas:
        arena.reset(seed=0)
    arenas[0].step(seated(arenas[0], Talker()).act())
    arenas[1].step(np.full((2, 6), 17), np.full((2, 6), 2))
    assert fingerprint(arenas[0]) == fingerprint(arenas[1])
    mute = envs.Arena("skirmish", radio=(True, False))
    mute.reset()
    with pytest.raises(InputError, match=r"policy 'Talker' returned bad actions"):
        seated(mute, Talker()).act()


@pytest.mark.parametrize(
    ("radio", "messages", "cause"),
    [
        (None, [[1, 0]], "message 1 of red_0 in world 0 is out of range: its team has no radio"),
        ((True, False), [[1, 1]], "of blue_0 .* no radio"),
        ({"symbols": 4}, [[0, 5]], "symbols are 1 to 4"),
        (True, [[-1, 0]], "out of range"),
        (True, [1, 0], r"shape \(1, 2\)"),
        (True, [[0.5, 0]], "must be integers"),
    ],
)
def test_bad_messages_change_nothing(radio, messages, cause):
    arena = envs.Arena("duel", radio=radio)
    arena.reset(seed=0)
    before = fingerprint(arena)
    with pytest.raises(InputError, match=cause):
        arena.step([[0, 0]], messages)
    assert fingerprint(arena) == before


@pytest.mark.parametrize(("name", "vision"), [("battle", "fog"), ("royale", ("private", "full", "fog", "private"))])
def test_the_back_ends_agree_and_a_subscription_tells_all_that_was_heard(name, vision):
    options = {"vision": vision, "radio": {"range": 5, "delay": 1, "loss": 0.3}, "max_cycles": 6}
    arenas, generator = (
        [envs.Arena(name, 2, backend=backend, **options) for backend in BACKENDS],
        np.random.default_rng(0),
    )
    rebuilt, live = envs.TeamWorldState.blank(arenas[1].scenario, 0, 2), arenas[1].teams[0].world_state
    arenas[1].broker.subscribe(rebuilt.fold, team=0)
    heard = 0
    for arena in arenas:
        arena.reset(seed=0)
    for _ in range(9):
        actions, messages = generator.integers(9, size=(2, 2, arenas[0].num_units))
        for arena in arenas:
            arena.step(actions, messages)
        assert fingerprint(arenas[0]) == fingerprint(arenas[1])
        assert np.array_equal(rebuilt.messages, live.messages)
        heard += live.messages[:, -1].any()
    assert heard > 2


@pytest.mark.parametrize("name", ["control", "raid"])
@pytest.mark.parametrize("visions", [("private", "fog"), ("full", "private")])
def test_each_team_sees_as_if_all_had_its_vision(name, visions):
    mixed, *plain = (envs.Arena(name, 3, vision=vision) for vision in (visions, *visions))
    seating = seated(mixed, "rush")
    for arena in (mixed, *plain):
        arena.reset(seed=2)
    for _ in range(60):
        actions = seating.act()
        actions *= actions < 27  # A cast's target slot, and so the game, would depend on the sight.
        actions *= np.all(
            [np.take_along_axis(a._batch.knowledge.masks, actions[..., None], 2)[..., 0] for a in plain], 0
        )
        step = mixed.step(actions)
        for team, arena in zip(mixed.teams, plain, strict=True):
            assert np.array_equal(step.observations[:, team.units], arena.step(actions).observations[:, team.units])


def test_values_by_team_are_tables_pairs_or_lists_and_change_the_scenarios_own():
    own = envs.load_scenario("royale", vision="full", radio={"symbols": 3, "delay": 1})
    assert envs.load_scenario(own, vision=("fog", "Private")).visions == ("fog", "private", "private", "private")
    assert envs.load_scenario(own, vision={"BLUE": "fog"}).visions == ("full", "fog", "full", "full")
    assert envs.load_scenario(own, vision=["fog"] * 4).vision == "fog"
    paired = envs.load_scenario(own, radio=(False, True))
    assert paired.radios == (None, *[Radio(symbols=3, delay=1)] * 3)
    assert envs.load_scenario(paired, radio=({"loss": 0.5}, False)).radios[:2] == (
        Radio(symbols=3, delay=1, loss=0.5),
        None,
    )
    assert envs.load_scenario(own, radio=5).radio == Radio(symbols=5, delay=1)
    assert envs.load_scenario(own, radio=False).radio is None
    assert (paired.name, Scenario.from_stored(paired.model_dump(mode="json"))) == ("royale-v0", paired)


def test_a_file_has_a_radio_for_all_or_by_team(tmp_path):
    path = tmp_path / "talk.toml"
    path.write_text('extends = "skirmish"\nvision = { red = "private" }\n[radio.red]\nsymbols = 4')
    scenario = envs.load_scenario(path)
    assert (scenario.visions, scenario.radios) == (("private", "fog"), (Radio(symbols=4), None))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"vision": {"green": "fog"}}, "vision.green: unknown team"),
        ({"vision": ("fog", "foggy")}, r"vision\[1\]: must be 'fog', 'full' or 'private'"),
        ({"vision": ["fog"] * 3}, "must be a pair"),
        ({"radio": {"symbol": 3}}, "did you mean 'symbols'"),
        ({"radio": {"loss": 20}}, "radio.loss: must be at most 1"),
        ({"radio": {"red": {"symbols": 0}}}, "radio.red.symbols: must be at least 1"),
        ({"radio": "loud"}, "must be true, false, a number of symbols, or a table"),
    ],
)
def test_bad_values_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        scenario_on(LINE, **settings)
