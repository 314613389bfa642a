"""Draw the pictures of scenarios.md, and fill in its table: `python docs/draw_scenarios.py`."""

import re
from itertools import islice
from pathlib import Path

import numpy as np

from fogline import envs
from fogline.envs.render import save_picture
from fogline.envs.scenario import DOOR, map_pool
from fogline.envs.support.files import write_atomically

DOCS = Path(__file__).parent
SIZE = 420
HEADER = "| scenario | sides | mode | map | doors | clock | zone closes |\n|---|---|---|---|---|---|---|\n"


def first_blood(name: str, maps: str) -> np.ndarray:
    """The tick on which the first blow of a game lands, or else its middle one."""
    replay = envs.record("goap", "utility", scenario=name, maps=maps, explain=False)
    table = replay.table()
    tick = min(table.query("dealt > 0").tick, default=table.tick.max() // 2)
    return next(islice(replay.frames(size=SIZE), tick, None))


def table_row(name: str) -> str:
    scenario = envs.load_scenario(name)
    terrain, zone = map_pool(scenario)[0].terrain, scenario.zone
    sides = "v".join(str(team.size) for team in scenario.teams)
    closes = f"ticks {zone.start} to {zone.end}" if zone else "no zone"
    size = f"{terrain.shape[1]}x{terrain.shape[0]}"
    cells = [
        f"[`{scenario.name}`](#{name})",
        sides,
        "a mod" if scenario.mode_mod else scenario.mode,
        size,
        (terrain == DOOR).sum(),
        scenario.clock,
        closes,
    ]
    return "| " + " | ".join(map(str, cells)) + " |\n"


if __name__ == "__main__":
    for name in envs.scenario_names():
        own, generated = first_blood(name, "fixed"), first_blood(name, "test")
        save_picture(DOCS / "images" / f"{name}.png", np.hstack([own, np.full_like(own[:, :8], 255), generated]))
    page = DOCS / "scenarios.md"
    table = HEADER + "".join(map(table_row, envs.scenario_names()))
    write_atomically(page, re.sub(r"\| scenario \|.*\n(\|.*\n)*", table, page.read_text(encoding="utf-8"), count=1))
