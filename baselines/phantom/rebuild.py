"""Records the shipped histories and oracle: `python -m fogline.baselines.phantom.rebuild`."""

from pathlib import Path

import tyro

from fogline.baselines.phantom import oracle_file
from fogline.baselines.phantom.factories import DATA, HISTORIES_FILE, ORACLE_FILE
from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.recorder import OracleRecorder
from fogline.baselines.phantom.sources import MatchSource
from fogline.envs.arena import Arena
from fogline.envs.files import write_atomically
from fogline.envs.policies import policy_name
from fogline.envs.scenario import scenario_names
from fogline.envs.seating import Seating


def rebuild(out: Path = DATA, policy: str = "goap", lives: int = 640, seed: int = 9000) -> None:
    """Let a policy play itself on each scenario's own map, and store what it did.

    Args:
        out: The folder for histories.npz and oracle.json, which are replaced.
        policy: Whom to record.
        lives: How many characters to record in each scenario: games times units.
        seed: Picks the games.
    """
    histories, recorder = Histories(), OracleRecorder(ActionOracle())
    for scenario in scenario_names():
        arena = Arena(scenario, max(1, lives // Arena(scenario).num_units), autoreset=False)
        monitor = StateMonitor(MatchSource(arena, labels=[policy_name(policy)] * arena.num_units), histories)
        recorder.attach(arena)
        seating = Seating(arena)
        for team in arena.teams:
            seating.seat(policy, team.id, seed=seed + team.id)
        step = arena.reset(seed=seed)
        while not step.terminated.all():
            step = arena.step(seating.act(worlds=~step.terminated))
        monitor.close()
        recorder.close()
    histories.save(out / HISTORIES_FILE)
    write_atomically(out / ORACLE_FILE, oracle_file.render(oracle_file.OracleFile(dict(recorder.oracle.commonest()))))


if __name__ == "__main__":
    tyro.cli(rebuild)
