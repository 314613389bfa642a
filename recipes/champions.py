"""Train `champion-v1`, score it, and search for best responses. Run from the repository's root."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import tyro

from fogline import envs
from fogline.agents.checkpoint import load_checkpoint, save_checkpoint
from fogline.training import exploit, gauntlet, load_run
from fogline.training.evaluation.gauntlet import OPPONENTS
from fogline.training.evaluation.match import evaluate

RUNS = Path("runs/champion")
_QUIET = "--threads 1 --evaluation-games 0 --gauntlet-games 0"
_SELF_PLAY = "--preset self-play --final-shaping 8"
_START = f"--init {RUNS}/skirmish-1"
_NO_TEACHER = "--imitate-steps 0"
_TUNING = (
    f"{_SELF_PLAY} --maps train --map-count 512 --gamma 0.995 --credit 0.2 --final-credit 0.2 --entropy-floor 0.012 "
    f"--credit-taken 1 --self-play 0.65 --baselines tricks-v0 utility-v1 champion-v0 {_QUIET}"
)
_WARM_START = "--imitate utility-v1 --imitate-steps 4000000"
_FROM_SKIRMISH = f"{_START} {_WARM_START} --gae-lambda 0.85 --entropy 0.03 {_TUNING}"
# network -> its stages, each from the policy of the one before.
RECIPES = {
    "skirmish": [
        f"skirmish --network team {_SELF_PLAY} {_WARM_START} --final-credit 0.5 --credit-taken 1 "
        "--minutes 15 --seed 11",
        f"skirmish --preset self-play {_NO_TEACHER} --self-play 0.9 --baselines tricks-v0 utility-v1 "
        "--snapshot-every 200 --average 0.15 --entropy 0.03 --entropy-floor 0.025 --shaping 6 --final-shaping 2 "
        f"--learning-rate 0.005 --gae-lambda 0.8 --credit 0.3 --final-credit 0.3 --credit-taken 1 {_QUIET} "
        "--steps 130000000",
    ],
    # A duel is a guessing game, so a policy with little entropy is easy to read.
    "duel": [
        f"duel {_START} --preset self-play {_NO_TEACHER} --self-play 0.92 --baselines tricks-v0 --snapshot-every 200 "
        "--average 0.15 --entropy 0.07 --entropy-floor 0.06 --shaping 4 --learning-rate 0.005 --gae-lambda 0.8 "
        f"{_QUIET} --steps 300000000"
    ],
    "control": [f"control {_FROM_SKIRMISH} --steps 200000000"],
    "raid": [
        f"raid {_FROM_SKIRMISH} --steps 200000000",  # The shipped file's was stopped at 80 million.
        # `utility` keeps its team together, and so does its pupil. `goap` sends one runner.
        f"raid --imitate goap-v1 --imitate-steps 8000000 --gae-lambda 0.92 --entropy 0.02 {_TUNING} --steps 100000000",
        "raid --imitate goap-v1 --imitate-steps 1 --learning-rate 0.007 --gae-lambda 0.92 --entropy 0.02 "
        f"{_TUNING} --steps 150000000",
        # With more shaping it wins fights, and loses the race.
        f"raid --preset self-play {_NO_TEACHER} --shaping 3 --self-play 0.5 "
        "--baselines utility-v1 utility-v0 champion-v0 tricks-v0 --maps train --map-count 512 --learning-rate 0.005 "
        "--gae-lambda 0.92 --credit 0.1 --final-credit 0.1 --credit-taken 1 --entropy 0.012 --entropy-floor 0.008 "
        f"{_QUIET} --steps 150000000",
    ],
    # Among four teams, self-play learns to hide, and forgets how to fight.
    "royale": [
        f"royale {_START} {_SELF_PLAY} {_NO_TEACHER} --self-play 0.25 --baselines tricks-v0 --maps train "
        "--map-count 512 --learning-rate 0.007 --gae-lambda 0.85 --credit 0.3 --final-credit 0.3 --entropy 0.015 "
        f"--entropy-floor 0.01 --credit-taken 1 {_QUIET} --steps 100000000"
    ],
    "battle": [
        f"battle {_START} {_SELF_PLAY} {_WARM_START} --credit 1 --final-credit 1 --maps train --map-count 64 "
        f"--credit-taken 0.3 --entropy 0.02 --entropy-floor 0.01 --self-play 0.5 {_QUIET} --steps 80000000"
    ],
}
TRICKS = OPPONENTS["gauntlet-v0"][4:]
SCENARIOS = ("duel", "skirmish", "control", "raid", "royale", "battle")


def train(networks: tuple[str, ...] = tuple(RECIPES)) -> None:
    """Run the stages, resuming any under runs/, and write each last policy there with their commands in its header.

    The others start from the first stage of `skirmish`, so train that one first.
    """
    for name in networks:
        runs, commands = [RUNS / f"{name}-{stage + 1}" for stage in range(len(RECIPES[name]))], []
        for arguments, earlier, run in zip(RECIPES[name], [None, *runs], runs, strict=False):
            commands.append(f"fogline train {arguments}{f' --init {earlier}' if earlier else ''} --out {run}")
            words = [*shlex.split(commands[-1])[1:], *["--resume"] * (run / "config.json").exists()]
            subprocess.run([sys.executable, "-m", "fogline.cli.main", *words], check=True)
        network, origin = load_checkpoint(runs[-1])
        origin |= {key: round(sum(getattr(load_run(run), key) for run in runs)) for key in ("steps", "cpu_seconds")}
        save_checkpoint(RUNS / f"{name}-v1.safetensors", network, origin | {"command": " && ".join(commands)})


def score(
    policy: str = "champion-v1", scenarios: tuple[str, ...] = SCENARIOS, games: int = 1000, seed: int = 0
) -> None:
    """On `test` maps. `battle` has a fifth of the games, and the gauntlet 0.4 times as many for each opponent."""
    print("| | `goap-v0` | `goap-v1` | the worst trick | the gauntlet's worst | its mean |\n" + "|---" * 6 + "|")
    for name in scenarios:
        scenario, count = envs.load_scenario(name, maps="test"), games // (5 if name == "battle" else 1)
        goaps = [f"{evaluate(policy, f'goap-v{n}', scenario, count, seed).score:.2f}" for n in range(2)]
        found = gauntlet(policy, scenario, count * 2 // 5, seed)
        worst = (min(TRICKS, key=found.scores.__getitem__), found.worst_opponent)
        cells = [*goaps, *(f"{found.scores[each]:.2f} (`{each}`)" for each in worst), f"{found.mean:.2f}"]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def respond(
    policy: str = "champion-v1",
    scenarios: tuple[str, ...] = SCENARIOS[:4],
    seeds: tuple[int, ...] = (0,),
    steps: int = 20_000_000,
    threads: int | None = None,
) -> None:
    """As `fogline exploit` does."""
    settings = {"steps": steps, "threads": threads, "evaluations": 0, "progress": False}
    for name in scenarios:
        for seed in seeds:
            with tempfile.TemporaryDirectory() as folder:
                found = exploit(policy, name, games=2000, out=folder, seed=seed, **settings)
            print(f"{policy} {name} seed {seed}: {found.score:.3f} ({found.low:.3f} to {found.high:.3f})", flush=True)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({each.__name__: each for each in (train, score, respond)})
