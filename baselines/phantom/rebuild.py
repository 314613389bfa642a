"""Records histories and an oracle, as the shipped ones were: `python -m fogline.baselines.phantom.rebuild`."""

from pathlib import Path

import tyro

from fogline.baselines.phantom import oracle_file
from fogline.baselines.phantom.factories import DATA
from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.recorder import OracleRecorder
from fogline.baselines.phantom.sources import MatchSource
from fogline.envs.arena import Arena
from fogline.envs.policies.seating import Seating
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import user_path, write_atomically

V0_SCENARIOS = ("duel-v0", "skirmish-v0", "control-v0", "raid-v0", "royale-v0", "battle-v0")


def rebuild(
    out: Path = Path("phantom-data"),
    policy: str = "goap-v0",
    lives: int = 640,
    seed: int = 9000,
    scenarios: tuple[str, ...] = V0_SCENARIOS,
) -> None:
    """Let a policy play itself on each scenario's own map, and store what it did.

    Args:
        out: The folder for histories.npz and oracle.json, which are replaced.
        policy: Whom to record.
        lives: How many characters to record in each scenario: games times units.
        seed: Picks the games.
        scenarios: Where to record.
    """
    out = user_path(out)
    if out.resolve() == DATA.resolve():
        raise InputError(f"{out} holds released data: record elsewhere, and ship the files under a new version's names")
    histories, recorder = Histories(), OracleRecorder(ActionOracle())
    for scenario in scenarios:
        arena = Arena(scenario, max(1, lives // Arena(scenario).num_units), autoreset=False)
        monitor = StateMonitor(MatchSource(arena, labels=[policy] * arena.num_units), histories)
        recorder.attach(arena)
        seating = Seating(arena)
        for team in arena.teams:
            seating.seat(policy, team.id, seed=seed + team.id)
        step = arena.reset(seed=seed)
        while not step.terminated.all():
            step = arena.step(seating.act(worlds=~step.terminated))
        monitor.close()
        recorder.close()
    histories.save(out / "histories.npz")
    write_atomically(out / "oracle.json", oracle_file.render(oracle_file.OracleFile(dict(recorder.oracle.commonest()))))


if __name__ == "__main__":
    tyro.cli(rebuild)
