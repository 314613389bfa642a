"""`fogline bench` reports both back ends, and replays the games that it recorded."""

import re

import numpy as np
import pytest

from fogline import envs
from fogline.cli.main import main
from fogline.training.speed import record_play, stepper


def test_bench_prints_both_rates_for_both_back_ends(capsys):
    assert main(["bench", "control", "--worlds", "4", "--ticks", "5", "--repeats", "1"]) == 0
    rows = re.findall(r"(\w+): +(\d+) world-steps/s.* (\d+) agent-steps/s", capsys.readouterr().out.replace(",", ""))
    assert [backend for backend, _, _ in rows] == ["numba", "numpy"]
    assert all(int(agents) == pytest.approx(10 * int(worlds), abs=10) for _, worlds, agents in rows)


@pytest.mark.parametrize("opponent", [None, "utility"])
def test_the_timed_games_are_real_fights_with_legal_actions(opponent):
    arena, heard = envs.Arena("control", 3), []
    arena.broker.subscribe(heard.append)
    stepper(arena, record_play("control", 5, 60, opponent or "rush")[:, :3].copy(), opponent)()
    events = envs.Events.concatenate(heard)
    assert not events.field(envs.EventKind.STATUS, "illegal").any()
    assert len(np.unique(events.world[events.kind == envs.EventKind.DEATH])) == 3
