"""Named values for a run's settings, a TOML file each. A run's settings are `preset | given`.

A file's top level is for every algorithm. A table such as `[ppo]` is for that algorithm and its subclasses.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fogline.envs.support.errors import unknown
from fogline.training.settings.schema import LEAGUE, SELF

PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def preset_for(given: Mapping[str, Any], alone: bool) -> str:
    """The preset that suits the given settings. `alone` is whether the learner's team is one unit."""
    if given.get("init"):
        return "fine-tune"
    if given.get("opponent", LEAGUE) in (LEAGUE, SELF):
        return "self-play"
    if given.get("imitate") or not _rules_out_a_teacher(given):
        return "versus"
    return "cold-start-alone" if alone else "cold-start"


def preset_values(name: str, algorithm: str | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """What a preset has for a shipped `algorithm`, beside the `given` settings."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    tables = tomllib.loads(PRESETS[name].read_text(encoding="utf-8"))
    values = {key: value for key, value in tables.items() if not isinstance(value, dict)} | tables.get(
        algorithm or "", {}
    )
    if _rules_out_a_teacher(given):
        values.pop("imitate", None)
    return values


def _rules_out_a_teacher(given: Mapping[str, Any]) -> bool:
    meets_no_script = given.get("opponent") == SELF or given.get("baselines") == ()
    return meets_no_script or given.get("imitate_steps") == 0 or bool(given.get("blind"))
