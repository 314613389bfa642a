"""The benchmark's tracks. A released protocol never changes: other terms get a new version."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fogline.envs.adapters.protocols import TASK_SETS, newest
from fogline.envs.support.errors import unknown
from fogline.training.settings.schema import Settings
from fogline.training.studies.records import Terms


@dataclass(frozen=True)
class Protocol:
    """`settings` are those of `train` that no method may change."""

    terms: Terms
    settings: dict[str, Any]
    budgets: dict[str, int]  # its scenarios, and the agent-steps of a run in each
    seeds: int = 5

    def defaults(self, kind: type[Settings]) -> dict[str, Any]:
        """What an algorithm with such settings must be told, or its preset would break the terms."""
        return kind.known({"imitate_steps": 0} if "imitate" in self.settings else {})

    @property
    def reference(self) -> Path:
        """The results that ship with the package."""
        return Path(__file__).parent / "reference" / f"{self.terms.protocol}.json"


def _against_a_script(name: str, budgets: tuple[int, ...], **fixed: None) -> Protocol:
    """As in SMAC: from nothing, against the one opponent that also judges."""
    tasks = TASK_SETS[name]
    judging: dict[str, Any] = {option: tasks.options[option] for option in ("opponent", "maps", "vision")}
    terms = Terms(protocol=name, yardstick=judging["opponent"], games=500, **judging, **_SIZES)
    settings = {**tasks.options, "init": None, "imitate": None, **fixed}
    return Protocol(terms, settings, dict(zip(tasks.scenarios, budgets, strict=True)))


_SIZES: dict[str, Any] = {"curve_games": 100, "points": 5}
_OPEN: dict[str, Any] = {"opponent": "gauntlet-v0", "yardstick": "goap-v0", "maps": "test"}
PROTOCOLS = {
    "script-v0": _against_a_script("script-v0", (2_000_000, 8_000_000, 4_000_000)),
    "script-v1": _against_a_script(
        "script-v1", (5_000_000, 4_000_000, 6_000_000), kits=None, radio=None, max_cycles=None
    ),
    "open-v0": Protocol(
        Terms(protocol="open-v0", games=100, best_response=3_000_000, **_OPEN, **_SIZES),
        {"init": None, "vision": None},
        dict.fromkeys(("skirmish-v0", "control-v0", "raid-v0"), 10_000_000),
    ),
}


def protocol_called(name: str) -> Protocol:
    """A bare name means the newest version."""
    if (version := newest(name, PROTOCOLS)) is None:
        raise unknown("protocol", name, PROTOCOLS)
    return PROTOCOLS[version]
