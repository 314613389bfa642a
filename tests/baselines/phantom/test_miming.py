"""Phantoms that have a feed: from a replay, a match beside their own, or their own team."""

import asyncio

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.phantom import Location, MatchSource, Phantom, ReplaySource, State, StateMonitor, phantom_of
from fogline.envs.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:world 0 was edited")  # The fights are staged.

YARD = """
    1..#....
    ...+....
    ...#....
    ....#...
    ....+...
    ....#..2
"""
TWO_SIDES = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
SCRIPT = ["run SE", "run E", "interact", *["run E"] * 3, "face N", "sneak S", "idle", "sneak S", "idle"]
SCRIPT += ["shield", "potion", "idle", "idle", "idle", "run E", "run E"]
STATES = [
    State(Location(2, 1, 2), "run"),
    State(Location(2, 1, 2), "interact"),
    State(Location(5, 1, 2), "run"),
    State(Location(5, 1, 0), "face"),
    State(Location(5, 3, 0), "sneak"),
    State(Location(5, 3, 0), "cast:shield"),
    State(Location(5, 3, 0), "potion"),
    State(Location(5, 3, 0), "idle"),
    State(Location(7, 3, 2), "run"),
]


def yard(backend="numpy", **units):
    return Fight(YARD, backend, teams=TWO_SIDES, units={"health": 50, **units})


def recorded(fight, script):
    with envs.Recorder(fight.arena, players=["ann", "nobody"]) as recorder:
        for text in script:
            fight.play(text)
        return recorder.replay()


def step(fight, phantom, team=0, others=None):
    """One tick of a phantom in its team's last seat. Returns what it said of its choice."""
    state = fight.state(team).select(sessions=-1)
    actions = np.zeros((1, fight.arena.num_units), int)
    for unit, text in (others or {}).items():
        actions[0, unit] = fight.action(unit, text)
    actions[0, state.units] = phantom.act(state)
    assert not fight.arena.step(actions).illegal.any()
    return phantom.explain(0)[0]


def performed(fight, phantom, ticks, team=0, beside=lambda tick: None):
    """The States that the phantom goes through, as a monitor of its own match sees them."""
    witness = StateMonitor(MatchSource(fight.arena, team), capacity=99)
    for tick in range(ticks):
        beside(tick)
        step(fight, phantom, team)
    witness.poll()
    return witness.queued(fight.arena.teams[team].sessions[-1].name)


def test_a_replay_gives_the_players_states():
    monitor = StateMonitor(ReplaySource(recorded(yard(), SCRIPT)))
    monitor.poll()
    assert monitor.queued("red_0") == STATES


@pytest.mark.parametrize("backend", ["numpy", "numba"])
@pytest.mark.parametrize("team", [0, 1])
def test_a_phantom_performs_its_players_states_in_order_from_either_side(team, backend):
    phantom = Phantom(StateMonitor(ReplaySource(recorded(yard(), SCRIPT))), "red_0")
    fight = yard(backend)
    assert performed(fight, phantom, len(SCRIPT), team) == STATES
    assert (fight.x[team], fight.y[team]) == [(7, 3), (0, 2)][team]


@pytest.mark.parametrize("team", [0, 1])
def test_a_live_phantom_follows_a_match_beside_its_own(team):
    beside = yard()
    phantom = Phantom(StateMonitor(MatchSource(beside.arena)), "red_0")
    assert performed(yard(), phantom, len(SCRIPT), team, lambda tick: beside.play(SCRIPT[tick])) == STATES


def test_the_two_matches_and_the_monitor_run_as_asyncio_tasks():
    beside, own = yard(), yard()
    monitor = StateMonitor(MatchSource(beside.arena))
    phantom = Phantom(monitor, "red_0")

    async def match(tick):
        for text in SCRIPT:
            tick(text)
            await asyncio.sleep(0)
        monitor.close()

    async def main():
        await asyncio.gather(monitor.run(), match(beside.play), match(lambda _: step(own, phantom)))

    asyncio.run(main())
    assert (own.x[0], own.y[0], own.potions[0]) == (7, 3, 0)
    assert not beside.arena.broker._subscriptions


def test_it_paths_to_the_location_and_turns_before_it_acts():
    phantom = Phantom(StateMonitor(ReplaySource(recorded(yard(facing="S"), ["potion"]))), "red")
    states = performed(yard(x=[2, 7], y=[2, 5]), phantom, 4)
    assert [state.action for state in states] == ["run", "face", "potion"]
    assert states[-1].location == Location(0, 0, 4)


@pytest.mark.parametrize("ending", ["a new State", "the source ends"])
def test_a_looping_action_goes_on_until(ending):
    beside, own = Fight("12"), Fight("12")
    monitor = StateMonitor(MatchSource(beside.arena))
    phantom = Phantom(monitor, "red_0")
    assert step(own, phantom) == {"action": "idle", "source": "queue"}  # It waits for its player's first move.
    beside.play("jab", times=2)
    assert [step(own, phantom)["source"] for _ in range(8)] == ["queue"] * 8
    assert own.health[1] == 20
    if ending == "a new State":
        beside.play("face N")
        assert step(own, phantom)["action"] == "face"
    else:
        monitor.close()
        assert step(own, phantom)["source"] != "queue"


def test_an_action_that_does_not_loop_is_done_once():
    beside, own = yard(), yard()
    phantom = Phantom(StateMonitor(MatchSource(beside.arena)), "red_0")
    beside.play("potion")
    assert [step(own, phantom)["source"] == "queue" for _ in range(2)] == [True, False]
    assert own.potions[0] == 0


def test_an_action_that_stays_unavailable_is_given_up():
    replay = recorded(Fight("12.+.."), ["jab", "face N"])
    own = Fight("12.+..", units={"x": [0, 5]})
    phantom = Phantom(StateMonitor(ReplaySource(replay)), "red_0", patience=3, manner=False)
    assert [step(own, phantom)["action"] for _ in range(4)] == ["cast:jab"] * 3 + ["face"]


def test_with_an_enemy_in_sight_it_waits_only_for_a_cooldown():
    replay = recorded(Fight("12"), ["bash", "face N"])
    cooling, lacking = Fight("12", units={"cooldown": 2}), Fight("12", units={"kit": "ranger"})
    phantom = Phantom(StateMonitor(ReplaySource(replay)), "red_0")
    assert [step(cooling, phantom)["action"] for _ in range(4)] == ["cast:bash"] * 3 + ["face"]
    assert step(lacking, phantom)["source"] == "random"


def test_a_location_that_cannot_be_reached_is_given_up():
    drawing = "11" + "." * 20 + "2"
    source, own = Fight(drawing), Fight(drawing, units={"x": [3, 1, 22]})  # An ally bars the way.
    with envs.Recorder(source.arena) as recorder:
        source.play("idle", "run E", times=3)
        source.play("idle", "face N")
    phantom = Phantom(StateMonitor(ReplaySource(recorder.replay())), "red_1", patience=3)
    notes = [step(own, phantom) for _ in range(12)]
    assert notes[0] == {"action": "run", "source": "queue", "location": [4, 0]}
    assert notes[-1]["source"] != "queue"


def test_a_phantom_that_falls_behind_loses_the_oldest_states():
    beside, own = yard(), yard()
    phantom = Phantom(StateMonitor(MatchSource(beside.arena), capacity=2), "red_0")
    for text in ["face N", "idle", "face S", "potion", "shield"]:
        beside.play(text)
    assert [state.action for state in performed(own, phantom, 3)] == ["face", "potion", "cast:shield"]


@pytest.mark.parametrize("team", [None, 1])
def test_it_may_not_watch_an_enemy_in_its_own_match(team):
    fight = yard()
    with pytest.raises(InputError, match="may not watch its enemies"):
        Phantom(StateMonitor(MatchSource(fight.arena, team))).act(fight.state(0))


def test_it_follows_a_teammate():
    fight = Fight("11.....2\n........", units={"health": 50})
    phantom = Phantom(StateMonitor(MatchSource(fight.arena, 0)), "red_0")
    for text in ["run S", "potion", "run E", "run E", "run E", *["idle"] * 3]:
        step(fight, phantom, others={0: text})
    assert fight.potions[:2] == [0, 0]


def test_it_takes_over_a_teammates_session_and_keeps_up_its_habit():
    fight = Fight("1.1....2#.", units={"facing": "E", "x": [0, 2, 9]})
    monitor = StateMonitor(MatchSource(fight.arena, 0))
    patrol = ["run E", "run E", "face N", "run W", "run W", "face S"]
    for text in patrol * 2 + patrol[:3]:
        fight.play("idle", text)
    phantom = Phantom(monitor)
    track = [(step(fight, phantom)["source"], fight.x[1], fight.facing[1]) for _ in range(6)]
    assert track == [("history", x, facing) for x, facing in [(3, 6), (2, 6), (2, 4), (3, 2), (4, 2), (4, 0)]]
    monitor.poll()
    assert sum(len(history) for owner, history in monitor.histories.items() if owner.player == "red_1") == 10


def test_a_stand_in_keeps_its_seat_when_the_next_games_deal_other_kits():
    arena = envs.Arena("skirmish", 4, max_cycles=4, threads=1)
    seating = seated(arena, "rush")
    phantom = seating.seat(Phantom(StateMonitor(MatchSource(arena, 0))), 0, sessions=[1]).policy
    arena.reset(seed=0)
    for _ in range(16):
        arena.step(seating.act())
        assert all(phantom.explain(world)[0]["source"] != "queue" for world in range(4))


def test_it_is_paired_with_a_player_of_its_own_kit():
    drawing = "1......2\n1......."
    source = Fight(drawing, units={"kit": ["brawler", "ranger", "brawler"]})
    with envs.Recorder(source.arena) as recorder:
        source.play("face N", "face S")
    own = Fight(drawing, units={"kit": ["ranger", "brawler", "brawler"], "y": [1, 0, 0]})
    phantom = phantom_of(recorder.replay(), "red")
    own.arena.step([[*phantom.act(own.state())[0], 0]])
    assert own.facing[:2] == [4, 0]


def test_a_folder_is_searched_for_its_kit(tmp_path):
    for kit, text in [("brawler", "face N"), ("ranger", "face S")]:
        recorded(yard(kit=kit), [text]).save(tmp_path / f"{kit}.fogreplay")
    for seed in range(3):
        for kit, facing in [("brawler", 0), ("ranger", 4)]:
            own = yard(kit=kit)
            step(own, envs.make_policy(f"phantom:{tmp_path}#ann", seed))
            assert own.facing[0] == facing


def test_on_another_map_its_players_locations_mean_nothing():
    phantom = phantom_of(recorded(yard(), SCRIPT), "ann")
    own = Fight("1.........2")
    sources = {step(own, phantom)["source"] for _ in range(20)}
    assert not sources & {"queue", "history", "history keys"}


def test_live_phantoms_follow_world_by_world_through_restarts_on_changing_maps():
    beside, own = (envs.Arena("duel", 3, maps="train", max_cycles=6, threads=1) for _ in range(2))
    phantom = Phantom(StateMonitor(MatchSource(beside)), "red")
    seatings = seated(beside, "rush", "idle"), seated(own, phantom, "idle")
    for arena in (beside, own):
        arena.reset(seed=4)
    for _ in range(3):
        for tick in range(6):
            for arena, seating in zip((beside, own), seatings, strict=True):
                arena.step(seating.act())
            if tick < 5:
                assert (own.world.units.x == beside.world.units.x).all()
                assert (own.world.units.y == beside.world.units.y).all()


@pytest.mark.parametrize(
    ("suffix", "message"),
    [("#zed", "unknown player 'zed'.*ann"), ("#", "unknown player"), (".gone", "fogreplay.gone")],
)
def test_a_bad_argument_is_named(tmp_path, suffix, message):
    path = recorded(yard(), ["idle"]).save(tmp_path / "a.fogreplay")
    with pytest.raises(InputError, match=message):
        envs.make_policy(f"phantom:{path}{suffix}")


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        envs.make_policy(f"phantom:{tmp_path}")
