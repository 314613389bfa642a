"""How fast the laboratory and `fogline dataset` are. Use a quiet machine."""

import subprocess
import sys
import tempfile
import time

from fogline import envs

_DATASET = """
import resource, sys, time
from fogline.training import dataset

dataset("goap", "utility", "skirmish", 2, out=sys.argv[1] + "/warm")
start = time.perf_counter()
dataset("goap", "utility", "skirmish", int(sys.argv[2]), out=sys.argv[1] + "/data")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(f"{time.perf_counter() - start:.0f} s, {peak:.0f} MB at most")
"""


def live() -> None:
    """All that the kernel does for a tick, with the message that it sends."""
    for player in (None, "champion-v1"):
        match, seconds = envs.live("control", "champion-v1", player=player, seed=0), []
        match.step()
        while match.tick < 100:
            start = time.perf_counter()
            match.step()
            seconds.append(time.perf_counter() - start)
        who = "watching" if player else "playing"
        print(
            f"live control, {who}: {len(seconds) / sum(seconds):.0f} ticks a second, the slowest {max(seconds):.3f} s"
        )


def what_if() -> None:
    for players in (("utility", "goap"), ("champion-v1", "champion-v1")):
        replay = envs.record(*players, seed=0)
        replay.what_if(0, 0, continuations=1)
        for tick in (0, replay.ticks // 2):
            start, actions = time.perf_counter(), len(replay.what_if(tick, 0))
            print(
                f"what if, {' v '.join(players)}, tick {tick}, {actions} actions: {time.perf_counter() - start:.1f} s"
            )


def dataset() -> None:
    for games in (1000, 3000):
        with tempfile.TemporaryDirectory() as folder:
            told = subprocess.check_output([sys.executable, "-c", _DATASET, folder, str(games)], text=True)
        print(f"a data set of {games} skirmish games: {told.strip()}")


if __name__ == "__main__":
    live()
    what_if()
    dataset()
