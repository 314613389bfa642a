import asyncio

import numpy as np
import pytest

from fogline.baselines.phantom.monitor import NO_CHOICE, NO_SITE, Character, Moment, Source, StateMonitor
from fogline.baselines.phantom.state import Location, State, location_code
from fogline.envs.support.errors import InputError


class Scripted(Source):
    """Two players who do the same thing on neighbouring rows."""

    keys = ("idle", "run", "interact", "sneak")
    players = (Character("red_0", "ann", "red", 0), Character("red_1", "ann", "red", 0))
    kits = ("guard", "archer")

    def __init__(self):
        self.waiting, self.tick = [], -1
        self.do(None, 0)

    def do(self, key, x, present=True):
        action = NO_CHOICE if key is None else self.keys.index(key)
        rows, same = np.arange(2), lambda value: np.full(2, value)
        location = location_code(same(x), rows, same(2))
        columns = rows, same(self.tick), location, same(action), same(present), rows, same(9)
        self.waiting.append(Moment(*columns, site=same(NO_SITE), danger=np.zeros((len(rows), 3), np.int16)))
        self.tick += 1
        if self.notify:
            self.notify(len(self.waiting))

    def drain(self):
        waiting, self.waiting = self.waiting, []
        return waiting


def at(x, key, y=0):
    return State(Location(x, y, 2), key)


def watched(script, **options):
    monitor = StateMonitor(Scripted(), **options)
    for step in script:
        monitor.source.do(*step)
    monitor.poll()
    return monitor


def test_ten_ticks_of_running_are_one_state():
    monitor = watched([("run", x) for x in range(1, 11)])
    assert monitor.queued("red_0") == [at(10, "run")]
    assert monitor.current("red_1") == at(10, "run", y=1)


def test_ticks_without_a_choice_do_not_change_the_state():
    assert watched([("sneak", 1), (None, 1), ("sneak", 2), (None, 2)]).queued("red_0") == [at(2, "sneak")]


def test_it_keeps_a_history_for_each_kit():
    monitor = watched([("run", 1), ("run", 2), ("interact", 2), ("sneak", 3), ("idle", 3)])
    guard, archer = monitor.histories["ann", "guard", 9], monitor.histories["ann", "archer", 9]
    assert guard.after(at(2, "run"), at(2, "interact")) == [at(3, "sneak")]
    assert guard.after(at(0, "idle"), at(0, "idle")) == [at(2, "run")]
    assert archer.keys_under(at(2, "run", y=1)) == [at(2, "interact", y=1)]
    assert archer.keys_under(at(2, "run")) == []


def test_a_history_does_not_run_across_a_death():
    monitor = watched([("run", 1), ("interact", 1), ("sneak", 2, False), (None, 2, False), (None, 7), ("run", 8)])
    monitor.close()
    history = monitor.histories["ann", "guard", 9]
    assert history.after(at(1, "interact"), at(2, "sneak")) == []
    assert history.after(at(7, "idle"), at(7, "idle")) == [at(8, "run")]
    assert monitor.current("red_0") is None


def test_queues_are_bounded_even_if_nobody_polls():
    monitor = StateMonitor(Scripted(), capacity=2)
    for x in range(300):
        monitor.source.do(["run", "sneak"][x % 2], x % 50)
    assert len(monitor.source.waiting) < 64
    monitor.poll()
    assert monitor.queued("red_0") == [at(48, "run"), at(49, "sneak")]
    assert len(monitor.histories["ann", "guard", 9]) == 299


def test_it_runs_as_an_asyncio_task_until_its_source_closes():
    async def match():
        monitor = StateMonitor(Scripted())
        task = asyncio.create_task(monitor.run())
        seen = []
        for key in ["run", "interact"]:
            monitor.source.do(key, 1)
            await asyncio.sleep(0)
            seen.append(monitor.current("red_0"))
        monitor.source.close()
        await asyncio.wait_for(task, 30)
        return seen

    assert asyncio.run(match()) == [at(1, "run"), at(1, "interact")]


def test_an_unknown_player_is_named():
    with pytest.raises(InputError, match="unknown player 'red_9'"):
        watched([]).current("red_9")
