"""Subscriptions and event tables."""

import copy

import numpy as np
import pytest
from staging import BACKENDS, Fight, seated

from fogline import envs


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_observer_gets_all_teams_events_and_every_id_is_unique(backend):
    arena = envs.Arena("royale", 3, backend=backend, max_cycles=15)
    everything, by_team = [], [[] for _ in arena.teams]
    arena.broker.subscribe(everything.append)
    for team, heard in enumerate(by_team):
        arena.broker.subscribe(heard.append, team=team)
    arena.reset(seed=0)
    seating = seated(arena, "rush")
    for tick in range(40):
        arena.step(seating.act())
        if tick == 20:
            arena.reset(seed=0, worlds=np.array([True, False, False]))
    events = envs.Events.concatenate(everything)
    assert len(np.unique(events.id)) == len(events)
    assert (set(events.team), set(events.world), events.episode.max()) == ({0, 1, 2, 3}, {0, 1, 2}, 3)
    for team, heard in enumerate(by_team):
        assert np.array_equal(envs.Events.concatenate(heard).id, events.id[events.team == team])


def test_a_subscription_can_name_kinds_and_gives_event_objects():
    fight, heard = Fight("12"), []
    fight.arena.broker.subscribe(heard.extend, team=1, kinds=["hit", envs.EventKind.DEATH])
    fight.play()
    fight.play("jab")
    [event] = heard
    assert (event.kind, event.tick, event.team, event.subject) == (envs.EventKind.HIT, 2, 1, 1)
    assert event.payload == {"dealt": 0, "taken": 10, "healed": 0, "kills": 0}


def test_subscriptions_can_be_cancelled_inside_a_callback():
    fight, calls = Fight("12"), []

    def first(_):
        calls.append("first")
        subscriptions[0].cancel()
        subscriptions[1].cancel()

    callbacks = (first, lambda _: calls.append("second"), lambda _: calls.append("third"))
    subscriptions = [fight.arena.broker.subscribe(callback) for callback in callbacks]
    fight.play(times=2)
    assert calls == ["first", "third", "third"]


def test_a_copy_of_an_arena_does_not_call_the_originals_subscribers():
    fight, heard = Fight("12"), []
    fight.arena.broker.subscribe(heard.append)
    copy.deepcopy(fight.arena).step([[0, 0]])
    assert heard == []


def test_events_make_a_pandas_table():
    fight, heard = Fight("12"), []
    fight.arena.broker.subscribe(heard.append)
    fight.play("jab")
    table = heard[0].to_pandas()
    assert table[table.kind == "hit"].taken.tolist() == [0, 10]
    assert table[table.kind == "clock"].health.isna().all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((print, 2), "team must be a whole number from 0 to 1"),
        ((print, 0, "hits"), "did you mean 'hit'"),
        ((3,), "callable"),
    ],
)
def test_a_bad_subscription_is_refused(arguments, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.Arena().broker.subscribe(*arguments)


def test_a_field_is_read_by_the_name_of_its_kind():
    events = envs.record("rush", scenario="duel").events
    assert events.field("hit", "dealt").sum() == events.field(envs.EventKind.HIT, "dealt").sum() > 0
