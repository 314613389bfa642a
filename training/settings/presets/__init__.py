"""A preset is a named set of values for a run's settings.

A run's settings are the algorithm's defaults, then the preset's values, then the defaults that your own subclass of
`Settings` declares, and last the settings that you give. The run prints its preset's name. Unless `preset=` names one,
it is chosen thus:

| preset | chosen for | what it does |
|---|---|---|
| `self-play` | the league, or `opponent="self"` | keeps the defaults, and in the league adds a teacher |
| `versus` | a named opponent | adds a teacher, and has a smaller entropy bonus |
| `cold-start` | a named opponent and no teacher | explores more, though a short run may still see no win |
| `cold-start-alone` | the same in a team of one | explores most |
| `fine-tune` | `init` | takes small steps, with little shaping and no credit |
| `best-response` | `exploit` | is like `fine-tune`, with larger steps and more shaping |
| `study-response` | the best responses of a `study` | fixes every setting, and never changes |

`fine-tune` keeps a policy's strength, but learns another game only slowly. For that, name `self-play` or `versus`.

A *teacher* is a policy that the learner imitates at first: the setting `imitate`. A preset brings none with
`imitate_steps=0`, `blind=True`, `opponent="self"` or an empty `baselines`. Under a reward or a mod of your own, it
brings one only if that clearly earns more than random play in 64 trial games.

Each preset is a TOML file in `fogline/training/settings/presets/`. Its top level is for every algorithm, and a table
such as `[ppo]` for that algorithm and its subclasses.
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
