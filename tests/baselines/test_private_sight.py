"""Every shipped policy plays under private sight, each session on its own knowledge."""

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.common import agent
from fogline.baselines.phantom import ActionOracle, MatchSource, OracleRecorder, Phantom, ReplaySource, StateMonitor
from fogline.baselines.utility import Senses
from fogline.training import evaluate

BOTS = ("rush", "utility", "utility:easy", "goap", "phantom", "oracle")


def private(name, worlds=2, **options):
    arena = envs.Arena(name, worlds, vision="private", threads=1, **options)
    arena.reset(seed=3)
    return arena


@pytest.mark.parametrize("bot", [*BOTS, "idle", "random", "utility:medium", "champion"])
def test_a_policy_that_is_handed_a_whole_team_acts_and_explains_as_it_does_seated(bot):
    arena, policy = private("raid", backend="numpy"), envs.make_policy(bot)
    seating, team = seated(arena, bot, "rush"), arena.teams[0]
    for _ in range(6):
        actions = seating.act()
        assert np.array_equal(policy.act(team.world_state), actions[:, team.units])
        if hasattr(policy, "explain"):
            told = [[each["action"] for each in all] for all in (policy.explain(0), seating.seats[0].explanations(0))]
            assert told[0] == told[1]
            assert len(told[0]) == len(team.sessions)
        arena.step(actions)


HAIRPIN = """
    1........
    ########.
    .........
    .########
    .........
    ########.
    .........
    .########
    ...1...2.
"""


@pytest.mark.parametrize("bot", BOTS)
def test_twin_worlds_that_differ_in_what_an_ally_knows_give_a_session_the_same_actions(bot):
    twins = []
    for facing in ("E", "W"):  # The ally sees the enemy, or has its back to it.
        fight = Fight(HAIRPIN, vision="private", units={"facing": ["E", facing, "E"]})
        policy, state = envs.make_policy(bot), fight.state()
        assert state.enemies.known[0].sum(axis=1).tolist() == [0, facing == "E"]
        twins.append([])
        for _ in range(8):
            twins[-1].append(policy.act(state)[0].tolist())
            fight.arena.step([[*twins[-1][-1], 0]])
    (own, ally), (twins_own, twins_ally) = np.transpose(twins, (0, 2, 1)).tolist()
    assert own == twins_own
    assert ally != twins_ally


def test_such_twins_give_a_session_of_the_champion_the_same_probabilities():
    def probabilities(facing):
        champion = envs.make_policy("champion")
        champion.act(Fight(HAIRPIN, vision="private", units={"facing": ["E", facing, "E"]}).state())
        return champion.probabilities[0]

    (own, ally), (twins_own, twins_ally) = map(probabilities, "EW")
    assert np.array_equal(own, twins_own)
    assert not np.array_equal(ally, twins_ally)


def acts_as_if_alone(bot, name, ticks=30):
    """Whether a team's last session acts as it does under a policy that was only ever shown that session's events."""
    arena = envs.Arena(name, 4, vision="private", threads=1)
    team, together, alone = arena.teams[0], envs.make_policy(bot), envs.make_policy(bot)
    own = envs.TeamWorldState.blank(arena.scenario, 0, 4, session=len(team.sessions) - 1)
    team.sessions[-1].subscribe(own.fold)
    seating = envs.Seating(arena)
    seating.seat("random", 1)
    arena.reset(seed=3)
    for _ in range(ticks):
        actions = seating.act()
        actions[:, team.units] = together.act(team.world_state)
        if not np.array_equal(alone.act(own), actions[:, own.units]):
            return False
        arena.step(actions)
    return True


@pytest.mark.parametrize(
    ("bot", "name"),
    [
        *((bot, "skirmish") for bot in ("rush", "utility", "phantom")),
        ("goap", "control"),
        ("goap", "raid"),
        ("goap-v0", "control"),
        ("utility-v0", "skirmish"),
    ],
)
def test_a_session_acts_as_it_would_on_its_own_events_alone(bot, name):
    assert acts_as_if_alone(bot, name)


@pytest.mark.parametrize(("bot", "name"), [("utility-v0", "skirmish"), ("goap-v0", "control")])
def test_a_memory_that_allies_share_is_caught(bot, name, monkeypatch):
    apart, knower = agent._shares, envs.TeamWorldState._knower
    monkeypatch.setattr(envs.TeamWorldState, "_knower", lambda state, wish: knower(state, wish) * (wish != "squads"))
    monkeypatch.setattr(agent, "_shares", lambda *given: (each._replace(body=0) for each in apart(*given)))
    assert not acts_as_if_alone(bot, name)


def test_an_ally_counts_only_while_it_was_lately_seen():
    fight = Fight("1..1........2", vision="private")
    behind, ahead = fight.state().apart()
    assert Senses(ahead, 0).members(age=9)[:, 0].tolist() == [False, True]
    fight.play("face W", times=2)
    assert [Senses(behind, 0).members(age)[1, 0] for age in (0, 1, 2)] == [False, False, True]


def test_a_worker_does_not_stop_for_an_ally_who_is_still_on_the_way():
    drawing = "\n".join([".........", "..1*..1..", *["........."] * 6, "........2"])
    fight = Fight(drawing, vision="private", mode="raid", objective={"radius": 1}, units={"facing": ["E", "W", "E"]})
    worker = fight.state().select(sessions=0)
    assert worker.allies.present.any()
    assert envs.make_policy("utility").act(worker).item() == envs.actions.INTERACT


@pytest.mark.parametrize("name", envs.scenario_names())
def test_every_bot_plays_legally_in_every_scenario(name):
    for pair in zip(BOTS[::2], BOTS[1::2], strict=True):
        arena = private(name)
        seating, start = seated(arena, *pair), arena.world.units.x.copy()
        for _ in range(4):
            assert not arena.step(seating.act()).illegal.any()
        assert (arena.world.units.x != start).any()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["duel", "skirmish", "control", "raid", "battle"])
@pytest.mark.parametrize("bot", ["rush", "utility", "goap", "phantom", "oracle"])
def test_no_bot_stalls_against_an_idle_team(bot, name):
    assert evaluate(bot, "idle", name, games=4, seed=11, vision="private", threads=1).score == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "games"), [("duel", 200), ("skirmish", 100), ("control", 60), ("raid", 400), ("battle", 8)]
)
def test_utility_beats_rush(name, games):
    result = evaluate("utility", "rush", name, games=games, seed=11, vision="private", threads=1)
    assert result.score >= 0.75
    assert result.illegal == 0


def test_a_monitor_and_a_recorder_read_the_same_moves_under_either_sight():
    arenas = [envs.Arena("skirmish", vision=vision, backend="numpy") for vision in ("private", "fog")]
    monitors = [StateMonitor(MatchSource(arena), capacity=64) for arena in arenas]
    oracles = [ActionOracle() for _ in range(3)]
    for arena, oracle in zip(arenas, oracles, strict=False):
        OracleRecorder(oracle).attach(arena)
    seating = seated(arenas[0], "random")
    with envs.Recorder(arenas[0]) as recorder:
        for arena in arenas:
            arena.reset(seed=[1])
        for _ in range(20):
            actions = seating.act()
            actions[actions >= envs.actions.CAST] = 0  # A target slot means another unit under shared sight.
            for arena in arenas:
                arena.step(actions)
        replay = recorder.replay()
    monitors.append(StateMonitor(ReplaySource(replay)))
    OracleRecorder(oracles[2]).learn(replay)
    for monitor in monitors:
        monitor.poll()
    queues = [[monitor.queued(player.name) for player in monitor.source.players] for monitor in monitors]
    assert queues[0] == queues[1] == queues[2]
    assert min(map(len, queues[0])) > 3
    assert dict(oracles[0].commonest()) == dict(oracles[1].commonest()) == dict(oracles[2].commonest())


def test_the_ghosts_of_a_private_match_follow_a_player_each():
    replay = envs.record("rush", "idle", scenario="control", vision="private", seed=3, explain=False)
    arena, ghost = private("control", 1), Phantom(StateMonitor(ReplaySource(replay)), "red")
    arena.reset(seed=[3])
    arena.step(np.zeros((1, arena.num_units), int))
    ghost.act(state := arena.teams[0].world_state)
    assert getattr(ghost.memory.load(state), "mind.player").tolist() == [state.slots.tolist()]


@pytest.mark.parametrize(("player", "labels"), [("red_0", None), (None, ["bot"] * 3)])
def test_a_phantom_may_not_learn_of_its_allies_through_a_monitor(player, labels):
    arena = private("skirmish", backend="numpy")
    phantom = Phantom(StateMonitor(MatchSource(arena, 0, labels)), player)
    with pytest.raises(envs.InputError, match="may not watch its allies"):
        phantom.act(arena.teams[0].sessions[1].world_state)


def test_a_phantom_takes_over_from_its_own_player():
    arena = private("skirmish", backend="numpy")
    monitor, seating = StateMonitor(MatchSource(arena, 0)), seated(arena, "rush")
    for tick in range(8):
        if tick == 5:
            seat = seating.seat(Phantom(monitor), 0, sessions=[1])
        arena.step(seating.act())
    assert monitor.queues.dropped.tolist() == [False, True, False] * 2
    assert seat.explanations(1)[0]["source"] != "queue"
