"""Draw the pictures of scenarios.md, and fill in its tables: `python docs/draw_scenarios.py`."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from fogline import envs
from fogline.envs.render import save_picture
from fogline.envs.scenario import DOOR, map_pool
from fogline.envs.support.files import write_atomically

DOCS = Path(__file__).parent
SIZE = 420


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


def kit_rows(scenario: envs.Scenario) -> Iterator[str]:
    for name, kit in scenario.kits.items():
        yield f"| `{name}` | {kit.health} | {', '.join(f'`{skill}`' for skill in kit.skills)} |\n"


def skill_rows(scenario: envs.Scenario) -> Iterator[str]:
    for name, skill in scenario.skills.items():
        values = ", ".join(
            f"{key} = {json.dumps(value)}" for key, value in skill.model_dump(exclude_defaults=True).items()
        )
        yield f"| `{name}` | `{values}` |\n"


def with_rows(page: str, first_heading: str, rows: Iterable[str]) -> str:
    """The page, with these rows in the table that has this first heading."""
    return re.sub(rf"(\| {first_heading} \|.*\n.*\n)(\|.*\n)*", lambda table: table[1] + "".join(rows), page, count=1)


if __name__ == "__main__":
    for name in envs.scenario_names():
        own, generated = first_blood(name, "fixed"), first_blood(name, "test")
        save_picture(DOCS / "images" / f"{name}.png", np.hstack([own, np.full_like(own[:, :8], 255), generated]))
    path, stock = DOCS / "scenarios.md", envs.load_scenario("duel")
    page = with_rows(path.read_text(encoding="utf-8"), "scenario", map(table_row, envs.scenario_names()))
    write_atomically(path, with_rows(with_rows(page, "kit", kit_rows(stock)), "skill", skill_rows(stock)))
