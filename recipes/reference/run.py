"""Make the reference results of one track. Run from the repository's root, and run it again to resume."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import tyro

from fogline.training import evaluate, load_study, study
from fogline.training.evaluation.gauntlet import TRICKS
from fogline.training.studies.protocols import PROTOCOLS, Protocol
from fogline.training.studies.records import FILE, Findings, Point, Trial

TUNED = Path(__file__).with_name("tuned.json")
BEST_TRICK = "best trick"


def trick_trials(protocol: Protocol, scenario: str) -> Iterator[Trial]:
    """The best trick in a run's place, with other games for each seed. Further games choose it."""
    terms, steps = protocol.terms, protocol.budgets[scenario]

    def score(trick: str, seed: int) -> float:
        options = {"maps": terms.maps, "vision": terms.vision, "games": terms.games, "progress": False}
        return evaluate(trick, terms.opponent, scenario, seed=seed, **options).score

    best = max(TRICKS, key=lambda trick: score(trick, protocol.seeds))
    for seed in range(protocol.seeds):
        own = score(best, seed)
        flat = [Point(steps=at, seconds=0, score=own) for at in (0, steps)]
        where = {"method": BEST_TRICK, "scenario": scenario, "seed": seed, "settings": {"trick": best}}
        yield Trial(**where, scores={terms.opponent: own}, curve=flat)


def main(
    track: tyro.conf.Positional[Literal["script-v1", "open-v0"]],
    out: Path = Path("runs/reference"),
    processes: int | None = None,
) -> None:
    start, protocol = time.perf_counter(), PROTOCOLS[track]
    methods = json.loads(TUNED.read_text(encoding="utf-8")) if track == "script-v1" else {"Fogline PPO": {}}
    found = study(methods, protocol=track, out=out / track, processes=processes)
    if len(found.failures):
        raise SystemExit(str(found))
    findings = Findings.read(out / track / FILE).model_copy(update={"pairings": []})
    if track == "script-v1":
        tricks = [trial for scenario in protocol.budgets for trial in trick_trials(protocol, scenario)]
        findings.methods[BEST_TRICK] = {"trick": sorted({trial.settings["trick"] for trial in tricks})}
        findings.trials += tricks
    findings.write(protocol.reference)
    shipped = load_study(track)
    shipped.plot().savefig(f"docs/images/{track}.png")
    print(f"{track}, {(time.perf_counter() - start) / 60:.0f} minutes\n{shipped.to_markdown()}")


if __name__ == "__main__":
    tyro.cli(main)
