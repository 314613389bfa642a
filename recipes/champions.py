"""Train `champion-v2`, score it, and search for best responses. Run from the repository's root."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tyro

from fogline import envs, training
from fogline.agents.checkpoint import load_checkpoint, save_checkpoint
from fogline.agents.networks.making import make_network
from fogline.agents.observation import OtherObservation
from fogline.envs.mods.ctf import CaptureTheFlag
from fogline.training import evaluate, exploit, gauntlet
from fogline.training.evaluation.gauntlet import OPPONENTS

RUNS, OWN_GAMES = Path("runs/champion"), Path(__file__).parent / "champion"
SCENARIOS = ("duel", "skirmish", "control", "raid", "royale", "battle", "ctf")
GAMES = (
    *("skirmish", "duel", "control", "raid", "royale", "battle", "ctf"),
    *("squads", "brawl", "deathmatch", "private-brawl", "private-control"),
)
TRICKS = OPPONENTS["gauntlet-v0"][4:]

_USUAL: dict[str, Any] = {
    "preset": "self-play",
    "hidden": 256,
    "agents": 12_288,
    "minibatch": 6144,
    "gamma": 0.997,
    "gae_lambda": 0.88,
    "target_kl": 0.015,
    "credit_taken": 0.5,
    "self_play": 0.7,
    "credit": 0.2,
    "final_credit": 0.2,
    "final_shaping": 4,
    "imitate": "goap-v1",  # `utility` keeps its team together, and so would its pupil.
    "imitate_steps": 0,
    "imitate_floor": 0.005,  # A stage without this trace, and with less shaping, lost most of its strength.
    "evaluation_games": 0,
    "gauntlet_games": 0,
}
# Each stage has its own maps and generated kits. `weights` are those of the GAMES, and favour the ones that lag.
STAGES: list[dict[str, Any]] = [
    {
        "steps": 44_000_000,
        "weights": (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1),
        "imitate_steps": 12_000_000,
        "imitate_floor": 0.01,
        "minibatch": 4096,
        "gae_lambda": 0.85,
        "target_kl": 0.01,
        "self_play": 0.75,
        "entropy": 0.025,
        "entropy_floor": 0.012,
        "final_shaping": 6,
        "credit": 0.4,
    },
    {
        "steps": 180_000_000,
        "weights": (1.5, 1, 2, 2, 0.5, 1, 1, 0.5, 0.5, 2, 0.5, 0.5),
        "imitate_steps": 1,
        "learning_rate": 0.007,
        "entropy": 0.015,
        "entropy_floor": 0.012,
        "shaping": 6,
    },
    {
        "steps": 160_000_000,
        "weights": (2, 2, 1.5, 2.5, 0.7, 0.4, 0.5, 0.3, 0.3, 2.5, 0.3, 0.3),
        "self_play": 0.6,
        "snapshots": 2,
        "snapshot_every": 300,
        "learning_rate": 0.004,
        "entropy": 0.012,
        "entropy_floor": 0.01,
        "shaping": 4,
    },
]


class SilentFlags(CaptureTheFlag):
    """Without its events. So the network learns to go by the goals alone, which every mod's mode has."""

    event_fields = {}

    def announce(self, world: envs.ModWorld, **flags: np.ndarray) -> None:
        pass


def training_game(name: str, seed: int) -> envs.Scenario:
    """On `train` maps, with half of the kits generated. Each `seed` gives other maps and kits."""
    game = envs.load_scenario(name if name in SCENARIOS else OWN_GAMES / f"{name}.toml")
    changes: dict[str, Any] = {"mods": [SilentFlags()]} if name == "ctf" else {}
    generator = {"seed": seed, "count": 24 if name == "battle" else 128}
    game = game.override(name=f"{name}-training", generator=generator, **changes)
    return envs.load_scenario(game, maps="train", kits="mixed")


def train(stages: int = len(STAGES)) -> None:
    """Run the first so many stages, each from the policy of the one before, and write the last one's policy.

    Those under runs/champion are resumed. To ship the file, move it to agents/champions.
    """
    runs: list[training.Run] = []
    for number, stage in enumerate(STAGES[:stages]):
        settings, folder = _USUAL | stage, RUNS / f"stage-{number + 1}"
        weights = {f"{name}-training": weight for name, weight in zip(GAMES, settings.pop("weights"), strict=True)}
        runs.append(
            training.train(
                [training_game(name, seed=number) for name in GAMES],
                out=folder,
                resume=(folder / "config.json").exists(),
                init=runs[-1].path if runs else None,
                callback=lambda row, weights=weights: row["scenario_weights"].update(weights),
                **settings,
            )
        )
    write_champion(runs, RUNS / "general-v2.safetensors")


def write_champion(runs: list[training.Run], path: Path) -> None:
    """The last run's policy, without its scenarios: their kits and maps would have to be generated to load it."""
    trained, _ = load_checkpoint(runs[-1])
    observation = OtherObservation("entities-v1", "entities-v1", [envs.load_scenario("duel-v0")], any_rows=True)
    network = make_network(trained.spec, observation)
    network.load_state_dict(trained.state_dict())
    origin = {key: round(sum(getattr(run, key) for run in runs)) for key in ("steps", "cpu_seconds")}
    origin |= {"scenario": ",".join(f"{name}-v0" for name in SCENARIOS), "command": "python recipes/champions.py train"}
    save_checkpoint(path, network, origin)


def score(policy: str = "champion", scenarios: tuple[str, ...] = SCENARIOS, games: int = 500, seed: int = 0) -> None:
    """On `test` maps. `battle` has a fifth of the games, and the gauntlet 0.4 times as many for each opponent."""
    titles = ["`goap-v0`", "`goap-v1`", "`test` kits", "private sight", "the worst trick", "the gauntlet's worst"]
    print(f"| | {' | '.join(titles)} |\n" + "|---" * (1 + len(titles)) + "|")
    for name in scenarios:
        game, count = envs.load_scenario(name, maps="test"), games // (5 if name == "battle" else 1)
        cases: list[tuple[str, dict[str, Any]]] = [("goap-v0", {}), ("goap-v1", {})]
        cases += [("goap-v1", {"kits": "test"}), ("goap-v1", {"vision": "private"})]
        cells = [f"{evaluate(policy, bot, game, count, seed, **options).score:.2f}" for bot, options in cases]
        found = gauntlet(policy, game, count * 2 // 5, seed)
        worst = (min(TRICKS, key=found.scores.__getitem__), found.worst_opponent)
        cells += [f"{found.scores[each]:.2f} (`{each}`)" for each in worst]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def respond(
    policy: str = "champion",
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
