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

These are the values. An empty cell keeps the default. A preset's `learning_rate` holds for every algorithm, and its
other values only for PPO and its subclasses.

| setting | default | self-play | versus | cold-start | cold-start-alone | fine-tune | best-response |
|---|---|---|---|---|---|---|---|
| `learning_rate` | 0.01 | | | | | 0.0003 | 0.003 |
| `imitate` | none | utility | utility | | | | |
| `imitate_floor` | 0.01 | | 0 | | | | |
| `entropy` | 0.04 | | 0.02 | 0.2 | 0.4 | 0.005 | 0.015 |
| `entropy_floor` | 0.015 | | 0.002 | 0 | 0 | 0.005 | 0.002 |
| `kl_weight` | 0.1 | | 0 | 0 | 0 | | |
| `target_kl` | 0.01 | | 0.02 | 0.03 | 0.03 | | |
| `agents` | 6144 | | | | 1024 | | |
| `minibatch` | 4096 | | 2048 | 1536 | 2048 | | |
| `keep` | 0.5 | | | 0.15 | 0.25 | | |
| `gae_lambda` | 0.75 | | 0.85 | | | 0.9 | 0.85 |
| `shaping` | 8 | | | | | 2 | 4 |
| `credit` | 0.5 | | 0.2 | 0.2 | | 0 | 0 |

`study-response` is for PPO alone. It sets `network="team"`, `hidden=128`, `memory=0`, `critic="tallies"`,
`optimizer="muon"`, `worlds=512`, `horizon=16`, `minibatch=2048`, `epochs=1`, `keep=0.5`, `average=0.05`,
`learning_rate=0.01`, `target_kl=0.01`, `kl_weight=0.1`, `clip=0.2`, `max_grad_norm=1`, `gamma=0.995`,
`gae_lambda=0.85`, `shaping=8`, `final_shaping=8`, `value_weight=2`, `imitate="utility-v1"`, `imitate_steps=1000000`,
`imitate_floor=0`, `entropy=0.02`, `entropy_floor=0.005`, `credit=0.2`, `final_credit=0.2`, `credit_taken=1`.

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
