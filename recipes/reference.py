"""Make the reference results that ship with the package. Run from the repository's root; run it again to resume."""

import time
from pathlib import Path
from typing import Any

import tyro

from fogline.training import load_study, study
from fogline.training.studies.protocols import PROTOCOLS
from fogline.training.studies.records import FILE, Findings

_SHAPED = {"shaping": 8.0, "final_shaping": 8.0}  # On the scenario's own reward, these budgets are too short.
METHODS: dict[str, dict[str, dict[str, Any]]] = {
    "script-v0": {
        name: {"algo": name.lower(), "network": "mlp", **_SHAPED} for name in ("IPPO", "MAPPO", "VDN", "QMIX")
    },
    "open-v0": {"Fogline PPO": {"network": "team", "credit_taken": 1.0}},
}


def main(
    protocols: tuple[str, ...] = tuple(METHODS), out: Path = Path("runs/reference"), processes: int | None = None
) -> None:
    for name in protocols:
        start = time.perf_counter()
        found = study(METHODS[name], protocol=name, out=out / name, processes=processes)
        if len(found.failures):
            raise SystemExit(str(found))
        Findings.read(out / name / FILE).model_copy(update={"pairings": []}).write(PROTOCOLS[name].reference)
        load_study(name).plot().savefig(f"docs/images/{name}.png")
        print(f"{name}, {(time.perf_counter() - start) / 60:.0f} minutes\n{found.to_markdown()}")


if __name__ == "__main__":
    tyro.cli(main)
