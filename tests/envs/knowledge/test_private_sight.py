"""Under private sight a session knows only what it saw, heard and felt, and the public facts."""

import numpy as np
import pytest
from staging import BACKENDS, Fight

from fogline import envs

pytestmark = pytest.mark.parametrize("backend", BACKENDS)


def private(drawing, backend, **settings):
    fight = Fight(drawing, backend, vision="private", **settings)
    return fight, *(session.world_state for session in fight.arena.teams[0].sessions)


def test_an_enemy_that_only_an_ally_sees_is_unknown_and_cannot_be_aimed_at(backend):
    staged = {"drawing": "1.1..2", "backend": backend, "units": {"kit": "ranger", "facing": ["W", "E", "E"]}}
    assert Fight(**staged).can(0, "shot")
    fight, behind, ahead = private(**staged)
    assert (behind.enemies.known.sum(), ahead.enemies.known.sum(), behind.roster.seen[0, 2]) == (0, 1, -1)
    assert (fight.can(0, "shot"), fight.can(1, "shot")) == (False, True)


def test_an_ally_fills_a_slot_only_while_in_sight_and_is_then_remembered(backend):
    fight, first, second = private("1..1........2", backend, units={"kit": "ranger"})
    assert (first.allies.unit[0, 0, 0], second.allies.present.sum()) == (1, 0)
    assert (fight.can(0, "mend 1"), fight.can(1, "mend 1")) == (True, False)
    fight.play("face W", "run E")
    assert (first.allies.present.sum(), first.roster.x[0, 1], first.roster.seen[0, 1]) == (0, 3, 0)
    assert first.game.allies[0, 0] == 2


def test_a_door_is_known_as_each_last_saw_it(backend):
    fight, far, near = private("1...1+..2", backend, units={"facing": ["W", "E", "W"]})
    fight.play("idle", "interact")
    assert (far.closed[0], near.closed[0]) == (1, 0)


def test_a_session_hears_an_enemy_that_only_an_ally_sees(backend):
    fight, turned, watching = private("1...2\n1....", backend, units={"facing": ["W", "E", "W"]})
    fight.play("idle", "idle", "run S")
    assert (turned.noise.fresh[0, 0] > 0, watching.noise.fresh[0, 0] > 0) == (True, False)


def test_a_claim_is_felt_only_on_the_point_and_its_owner_is_public(backend):
    fight, away, there = private("1...1*.......2", backend, mode="control", objective={"capture": 3})
    fight.play(times=2)
    assert (away.points.progress[0, 0], there.points.progress[0, 0]) == (0, 2)
    fight.play()
    assert away.points.owner[0, 0] == 0


def test_work_is_known_at_the_site_remembered_and_public_once_done(backend):
    fight, away, worker = private("1...1*.......2", backend, mode="raid", objective={"work": 3})
    fight.play("idle", "interact", times=2)
    fight.play("idle", "run W")
    assert (away.work[0], worker.work[0]) == (0, 2)
    fight.play("idle", "run E")
    fight.play("idle", "interact")
    assert (away.work[0], worker.work[0]) == (3, 3)
    with fight.arena.edit() as world:
        world.units.health[0, 1] = 0
    fight.play()
    assert away.work[0] == 0


@pytest.mark.parametrize("settings", [{"mode": "raid", "objective": {"work": 3, "extract": 2}}, {"mode": "control"}])
def test_the_reward_is_the_teams_as_under_shared_sight(backend, settings):
    rewards = {"damage": 0.3, "kills": 0.2, "objective": 0.3}
    fights = [Fight("1...1*2", backend, vision=vision, rewards=rewards, **settings) for vision in ("fog", "private")]
    work = "interact" if settings["mode"] == "raid" else "idle"
    script = [work, "run W", "run E", "run E", "jab", work, work, "run W", *["run W"] * 4, "idle", "idle"]
    shared, apart = ([fight.play("idle", action).rewards.tolist() for action in script] for fight in fights)
    assert shared == apart
    assert np.count_nonzero(shared) >= 3


def test_what_has_no_sessions_axis_is_read_from_one_session(backend):
    fight, first, _ = private("11..2", backend)
    team = fight.state()
    for name in ("roster", "closed", "work"):
        with pytest.raises(envs.InputError, match=r"state\.apart\(\)"):
            getattr(team, name)
    with pytest.raises(envs.InputError, match="only the whole team"):
        _ = first.reward_components
    assert [one.slots.tolist() for one in team.apart()] == [[0], [1]]
    assert (team.tick[0], team.reward_components.shape, team.me.x.tolist()) == (0, (1, 4), [[0, 1]])


@pytest.mark.parametrize(("vision", "sessions", "statuses"), [("private", {1}, [1]), ("fog", {-1}, [0, 1])])
def test_a_session_subscribes_to_what_it_is_told(backend, vision, sessions, statuses):
    fight, heard = Fight("11..2", backend, vision=vision), []
    with fight.arena.teams[0].sessions[1].subscribe(heard.extend):
        fight.play()
    assert {(event.team, event.session) for event in heard} == {(0, session) for session in sessions}
    assert [event.subject for event in heard if event.kind == envs.EventKind.STATUS] == statuses
    assert len({event.id for event in heard}) == len(heard)


@pytest.mark.parametrize("vision", ["private", "fog"])
def test_a_uid_is_unique_under_any_sight(backend, vision, tmp_path):
    arena, tables = envs.Arena("skirmish", 2, backend=backend, vision=vision), []
    arena.broker.subscribe(tables.append)
    arena.reset(seed=0)
    arena.step(np.zeros((2, 6), int))
    played = envs.record("rush", scenario=arena.scenario, max_cycles=20, backend=backend)
    replay = envs.Replay.load(played.save(tmp_path / "game.fogreplay"))
    for events in (envs.Events.concatenate(tables), replay.events):
        assert (len(set(events.id)) < len(events)) == (vision == "private")
        assert len(set(events.uid)) == len(events)
        assert events.uid.tolist() == [event.uid for event in events] == events.to_pandas().uid.tolist()
    assert replay.table().uid.tolist() == played.events.uid.tolist()
    last = replay.events[-1]
    assert last.uid == (f"{last.id}-2" if vision == "private" else str(last.id))
    assert len(replay.events[:0].to_pandas().uid) == 0
