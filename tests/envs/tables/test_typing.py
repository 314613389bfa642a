"""The tables' columns are known to mypy, in NumPy code and in compiled code."""

import re
from pathlib import Path

from mypy import api

ROOT = Path(__file__).parents[3]
CODE = """
from fogline.envs.tables.records import Packed
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import OneWorld, World

def vectorised(rules: Rules, world: World) -> None:
    rules.skills.damage, rules.game.clock, world.units.T.health
    rules.skills.damgae, rules.game.clokc, world.units.T.helth

def compiled(rules: Packed, world: OneWorld) -> None:
    rules.kits[0].mana, rules.cells[0, 0].exits, world.units[0].stun
    rules.kits[0].manna, rules.cells[0, 0].exit, world.units[0].stnu
"""


def test_mypy_catches_a_misspelt_column(tmp_path, monkeypatch):
    (tmp_path / "fogline").mkdir()
    (tmp_path / "fogline/envs").symlink_to(ROOT / "envs")
    # Only the tables are followed, which keeps this quick.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nignore_missing_imports = True\n"
        "[mypy-fogline.envs.tables.*,fogline.envs.world.records,fogline.envs.knowledge.events,fogline.envs.support.columns]\n"
        "follow_imports = silent\n"
    )
    monkeypatch.chdir(tmp_path)
    report, *_ = api.run(["--no-site-packages", "-c", CODE])
    assert re.findall(r'no attribute "(\w+)"', report) == ["damgae", "clokc", "helth", "manna", "exit", "stnu"], report
