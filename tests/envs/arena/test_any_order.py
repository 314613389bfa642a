"""The public interface, called in random order, against the NumPy back end."""

import copy
import pickle

import numpy as np
import pytest
from staging import fingerprint

from fogline import envs


class Pair:
    """A compiled arena, which is copied, pickled and meddled with, and a NumPy one, which is only played."""

    def __init__(self, name, worlds, seed):
        self.generator = np.random.default_rng(seed)
        options = {"autoreset": seed % 2 == 0, "max_cycles": 9, "threads": 2}
        if seed % 3 == 1 and worlds < 1000:
            options |= {"vision": "private", "observation": "entities", "reward": "dense"}
        self.arenas = [envs.Arena(name, worlds, backend=backend, **options) for backend in ("numba", "numpy")]
        self.saved, self.heard, self.subscriptions = [], ([], []), []
        self.last, _ = (arena.reset(seed=seed) for arena in self.arenas)

    def both(self, call):
        """The same call on each; both must accept it or refuse it alike."""
        outcomes = []
        for arena in self.arenas:
            try:
                outcomes.append(call(arena))
            except envs.InputError as error:
                outcomes.append(str(error))
        assert isinstance(outcomes[0], str) == isinstance(outcomes[1], str)
        if isinstance(outcomes[0], envs.Step):
            self.last = outcomes[0]
            np.testing.assert_equal(*(step.observations for step in outcomes))

    def step(self):
        masks = self.arenas[1]._batch.knowledge.masks
        actions = (self.generator.random(masks.shape, np.float32) + 0.1 * masks).argmax(axis=-1)
        self.both(lambda arena: arena.step(actions))

    def reset(self):
        count = self.arenas[0].num_worlds
        seed = [None, 5, self.generator.integers(99, size=count)][self.generator.integers(3)]
        worlds = [None, self.generator.random(count) < 0.5, np.zeros(count, bool)][self.generator.integers(3)]
        self.both(lambda arena: arena.reset(seed, worlds))

    def edit(self):
        generator, arena = self.generator, self.arenas[0]
        names = ["health", "mana", "potions", "stun", "slow", "lag", "cooldown", "facing", "x", "kit", "carrying"]
        changes = [
            (name, generator.integers(arena.num_worlds), generator.integers(arena.num_units), generator.integers(3))
            for name in generator.choice(names, 3)
        ]
        restart = generator.random() < 0.3

        def call(arena):
            with arena.edit(restart) as world:
                for name, *place, value in changes:
                    getattr(world.units, name)[*place] = value

        self.both(call)

    def snapshot(self):
        self.saved = [*self.saved[-1:], self.arenas[self.generator.integers(2)].snapshot()]

    def restore(self):
        if self.saved:
            saved = self.saved[self.generator.integers(len(self.saved))]
            self.both(lambda arena: arena.restore(saved))

    def copy(self):
        self.replace(copy.deepcopy(self.arenas[0]))

    def pickle(self):
        self.replace(pickle.loads(pickle.dumps(self.arenas[0], int(self.generator.integers(4, 6)))))

    def replace(self, arena):
        self.cancel()  # A copy has no subscribers.
        self.arenas[0] = arena

    def subscribe(self):
        team = [None, 0, 1][self.generator.integers(3)]
        for arena, heard in zip(self.arenas, self.heard, strict=True):
            self.subscriptions.append(arena.broker.subscribe(heard.append, team))

    def cancel(self):
        while self.subscriptions:
            self.subscriptions.pop().cancel()

    def scribble(self):
        """On arrays that the next step writes anew."""
        for name in ("masks", "alive", "rewards", "terminated", "illegal", "winner"):
            getattr(self.last, name)[...] = 1
        observations = self.last.observations
        for array in observations.values() if isinstance(observations, dict) else [observations]:
            array[...] = 1
        self.step()

    def check(self):
        assert fingerprint(self.arenas[0]) == fingerprint(self.arenas[1])
        ours, theirs = ([(told.id.tobytes(), told.payload.tobytes()) for told in heard] for heard in self.heard)
        assert ours == theirs
        for heard in self.heard:
            heard.clear()
        units = self.arenas[0].world.units
        assert min(units.health.min(), units.mana.min(), units.potions.min()) >= 0


CALLS = ["step"] * 5 + [
    "reset",
    "edit",
    "edit",
    "snapshot",
    "restore",
    "copy",
    "pickle",
    "subscribe",
    "cancel",
    "scribble",
]
QUICK = [("duel", 1, 8, 0), ("raid", 3, 8, 1), ("royale", 5, 6, 2), ("control", 130, 3, 3), ("control", 2400, 1, 4)]
LONG = [(name, worlds, 10, 5 + worlds) for name in envs.scenario_names() for worlds in (1, 2, 7, 130)]


@pytest.mark.parametrize(
    ("name", "worlds", "rounds", "seed"),
    [*QUICK, *(pytest.param(*case, marks=pytest.mark.slow) for case in [*LONG, ("control", 2400, 6, 5)])],
)
def test_calls_in_any_order_give_what_the_numpy_back_end_gives(name, worlds, rounds, seed):
    pair = Pair(name, worlds, seed)
    for _ in range(rounds):
        for call in pair.generator.permutation(CALLS):
            getattr(pair, call)()
            pair.check()
