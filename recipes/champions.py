"""Train `champion-v2`, score it, and search for best responses. Run from the repository's root."""

import tempfile
from pathlib import Path
from typing import Any

import tyro
from champion.aids import Hints, Teachers
from champion.stages import SHIPPED, STAGES
from champion.training_games import SCENARIOS, training_game

from fogline import envs, training
from fogline.agents.checkpoint import load_checkpoint, save_checkpoint
from fogline.agents.networks.making import make_network
from fogline.agents.observation import OtherObservation
from fogline.training import evaluate, exploit, gauntlet
from fogline.training.evaluation.gauntlet import TRICKS

RUNS = Path("runs/champion")


def train(networks: tuple[str, ...] = tuple(SHIPPED)) -> None:
    """Run or resume the stages that lead to these networks, and write them to runs/champion.

    To ship one, move it to agents/champions.
    """
    for name in networks:
        write_champion([train_stage(stage) for stage in lineage(SHIPPED[name])], RUNS / f"{name}.safetensors")


def lineage(last: str) -> list[str]:
    """The stages that one needs, and itself."""
    earlier = STAGES[last].get("after") or STAGES[last].get("teachers", {}).get("")
    return [*lineage(earlier), last] if earlier else [last]


def train_stage(name: str) -> training.Run:
    settings, folder = dict(STAGES[name]), RUNS / name
    weights, pool, pools = settings.pop("games"), settings.pop("pool"), settings.pop("pools", 1)
    games = {training_game(game, pool + 100 * (place % pools)): weights[game] for place, game in enumerate(weights)}
    if "after" in settings:
        settings["init"] = RUNS / settings.pop("after")
    if teachers := settings.pop("teachers", None):
        kind = Hints if settings.pop("hints", False) else Teachers
        settings["imitate"] = kind({key: RUNS / who if who in STAGES else who for key, who in teachers.items()})

    def weigh(row: dict[str, Any]) -> None:
        row["scenario_weights"].update({game.name: weight for game, weight in games.items()})

    return training.train(list(games), out=folder, resume=(folder / "config.json").exists(), callback=weigh, **settings)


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
