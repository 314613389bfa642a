"""Recording one world of a running arena, and whole matches."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from staging import Fight, scenario_on, seated

from fogline import envs
from fogline.training import evaluate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

YARD = """
    1..+..2
    1..#..2
"""


def running(worlds=1, **options):
    arena = envs.Arena(scenario_on(YARD, clock=6), worlds, threads=1, **options)
    seating = seated(arena, "rush", "random")

    def play(ticks):
        for _ in range(ticks):
            arena.step(seating.act())

    return arena, play


def test_each_game_of_a_restarting_world_is_a_replay():
    arena, play = running(worlds=3)
    recorder = envs.Recorder(arena, world=2, players=["a", "b"])
    arena.reset(seed=1)
    play(20)
    assert [(replay.ticks, replay.finished, replay.verify()) for replay in recorder.replays] == [(6, True, True)] * 3
    assert len({replay.seed for replay in recorder.replays}) == 3
    so_far = recorder.replay()
    assert (so_far.ticks, so_far.finished, so_far.winner, so_far.players) == (2, False, -1, ("a", "b"))


def test_attached_after_reset_it_misses_nothing_and_attached_later_it_waits():
    arena, play = running(worlds=2)
    arena.reset(seed=1)
    early = envs.Recorder(arena, world=1)
    play(2)
    late = envs.Recorder(arena, world=1)
    with pytest.raises(envs.InputError, match="nothing is recorded yet"):
        late.replay()
    play(10)
    assert [replay.verify() for replay in early.replays] == [True, True]
    assert [replay.seed for replay in late.replays] == [early.replays[1].seed]


def test_truncated_and_abandoned_games_are_kept_as_unfinished():
    arena, play = running(max_cycles=4)
    with envs.Recorder(arena) as recorder:
        arena.reset(seed=0)
        play(6)
        arena.reset(seed=1)
    play(4)
    assert [(replay.ticks, replay.finished) for replay in recorder.replays] == [(4, False), (2, False)]


def test_what_a_restore_takes_back_is_not_recorded():
    arena, play = running(autoreset=False)
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    play(2)
    saved = arena.snapshot()
    play(4)
    arena.restore(saved)
    for _ in range(4):
        arena.step([[0] * 4])
    (replay,) = recorder.replays
    assert replay.actions[:2].any()
    assert not replay.actions[2:].any()
    assert replay.verify()


def test_a_staged_game_is_recorded_but_does_not_verify():
    fight = Fight("12", units={"health": 10})
    recorder = envs.Recorder(fight.arena, players=["me", "you"])
    with pytest.warns(UserWarning, match="was edited or restored.*does not verify at tick 0"):
        fight.play("jab")
    assert recorder.replay().winner == 0
    with pytest.raises(envs.InputError, match="does not verify at tick 0"):
        recorder.replay().verify()


def test_an_edit_in_mid_game_is_reported_and_the_next_game_is_sound():
    arena, play = running()
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    play(2)
    with arena.edit() as world:
        world.units.health[0, 0] = 77
    play(1)
    with pytest.warns(UserWarning, match="does not verify at tick 3"):
        recorder.replay()
    with pytest.warns(UserWarning, match="does not verify at tick 3"):
        play(3)
    play(6)
    assert recorder.replays[1].verify()


def test_a_restore_to_another_branch_of_the_game_is_reported():
    arena, play = running()
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    start = arena.snapshot()
    play(2)
    branch = arena.snapshot()
    arena.restore(start)
    for _ in range(3):
        arena.step([[0] * 4])
    arena.restore(branch)
    with pytest.warns(UserWarning, match="does not verify at tick 3"):
        play(4)
    assert len(recorder.replays) == 1


def test_a_recorder_says_when_it_leaves_a_game_and_keeps_what_it_had():
    (arena, play), (other, play_other) = running(), running()
    other.reset(seed=9)
    play_other(4)
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    play(2)
    arena.restore(other.snapshot())
    with pytest.warns(UserWarning, match="leaves the game of seed .* after 2 ticks"):
        play(1)
    play(7)
    assert [(replay.ticks, replay.verify()) for replay in recorder.replays] == [(2, True), (6, True)]


def test_a_recorder_says_when_an_interrupt_cost_it_a_tick(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    arena, play = running()
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    play(2)
    with monkeypatch.context() as patch:
        patch.setattr(recorder, "_note", interrupt)
        with pytest.raises(KeyboardInterrupt):
            play(1)
    with pytest.warns(UserWarning, match="leaves the game"):
        play(1)
    assert (recorder.replay().ticks, recorder.replay().verify()) == (2, True)


def test_bare_policy_names_are_stored_with_their_version():
    arena, _ = running()
    recorder = envs.Recorder(arena, players=["utility:easy", "Ada"])
    arena.reset(seed=0)
    assert recorder.replay().players == ("utility-v1:easy-v1", "Ada")


def test_players_and_explanations_can_be_per_unit():
    arena, play = running()
    recorder = envs.Recorder(arena, players=["you", "bot", "rush", "rush"])
    arena.reset(seed=0)
    play(1)
    recorder.explain("blue", [{"scores": {"a": np.float32(1 / 3), "b": np.nan}, "plan": np.arange(2)}], sessions=[1])
    play(1)
    replay = recorder.replay()
    assert replay.players == ("you + bot", "rush-v0")
    assert replay.explanations == [[None] * 4, [None] * 3 + [{"scores": {"a": 0.3333, "b": None}, "plan": [0, 1]}]]
    with pytest.raises(envs.InputError, match="list of 2 dicts"):
        recorder.explain(0, [{}])
    with pytest.raises(envs.InputError, match="each of the 2 teams or each of the 4 units"):
        envs.Recorder(arena, players=["a", "b", "c"])


class Announcer:
    def act(self, state):
        self.note = {"team": state.team, "tick": state.tick[0]}
        return np.zeros(state.shape, int)

    def explain(self, world):
        return [self.note] * 2


def test_one_policy_on_many_teams_explains_each():
    replay = envs.record(Announcer(), scenario="royale", max_cycles=2)
    assert replay.explanations[1] == [{"team": team, "tick": 1} for team in range(4) for _ in range(2)]
    assert envs.record(Announcer(), scenario="royale", max_cycles=1, explain=False).explanations == [[None] * 8]
    with pytest.raises(envs.InputError, match=r"explain\(\) of policy 'Announcer' failed.*list of 1 dicts"):
        envs.record(Announcer(), scenario="duel")


def test_a_seed_gives_the_same_file_on_both_back_ends(tmp_path):
    def stored(backend, seed):
        replay = envs.record("random", "rush", scenario="skirmish", seed=seed, backend=backend, max_cycles=15)
        assert replay.seed == seed
        return replay.save(tmp_path / "game.fogreplay").read_bytes()

    assert stored("numpy", 7) == stored("numba", 7) != stored("numba", 8)


def test_on_arena_hears_the_whole_game():
    heard = []
    replay = envs.record("rush", max_cycles=3, on_arena=lambda arena: arena.broker.subscribe(heard.append))
    assert [list(events) for events in heard] == [list(events) for events in replay.steps()]


@pytest.mark.parametrize("policies", [(), ("idle",) * 3])
def test_too_few_or_too_many_policies_are_refused(policies):
    with pytest.raises(envs.InputError, match="takes 1 to 2 policies"):
        envs.record(*policies, scenario="duel")


def test_a_game_of_an_evaluation_can_be_played_again():
    result = evaluate("random", "rush", scenario="skirmish", games=4, seed=5, swap_sides=False, threads=1)

    def lengths(policy_seed):
        options = {"scenario": "skirmish", "policy_seed": policy_seed}
        return [envs.record("random", "rush", seed=seed, **options).ticks for seed in result.game_seeds]

    assert lengths(5) == result.ticks.tolist() != lengths(6)


def test_a_recorder_goes_on_behind_a_subscriber_that_raises():
    arena = envs.Arena(autoreset=False, max_cycles=4)
    arena.broker.subscribe(lambda events: 1 / int(events.tick[0] - 2))
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    arena.step([[1, 1]])
    with pytest.raises(ZeroDivisionError):
        arena.step([[1, 1]])
    arena.step([[1, 1]])
    arena.step([[1, 1]])
    assert recorder.replay().ticks == 4
    assert recorder.replay().verify()


def test_a_factory_is_not_told_the_games_seed(monkeypatch):
    told = []
    module = SimpleNamespace(make=lambda seed: told.append(seed) or envs.make_policy("idle"))
    monkeypatch.setitem(sys.modules, "spy", module)
    envs.record("spy:make", "idle", seed=7, policy_seed=7, max_cycles=1)
    assert len(told) == 1
    assert told[0] != 7
