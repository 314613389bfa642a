"""The benchmark's tracks. A released protocol never changes: other terms get a new version."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fogline.envs.support.errors import unknown
from fogline.training.studies.records import Terms


@dataclass(frozen=True)
class Protocol:
    """`settings` are those of `train` that no method may change."""

    terms: Terms
    settings: dict[str, Any]
    scenarios: tuple[str, ...] = ("skirmish-v0", "control-v0", "raid-v0")
    seeds: int = 5

    @property
    def reference(self) -> Path:
        """The results that ship with the package."""
        return Path(__file__).parent / "reference" / f"{self.terms.protocol}.json"


_SIZES: dict[str, Any] = {"curve_games": 100, "points": 8}
_SCRIPT: dict[str, Any] = {"opponent": "rush-v0", "maps": "fixed", "vision": "private"}
_OPEN: dict[str, Any] = {"opponent": "gauntlet-v0", "yardstick": "goap-v0", "maps": "test"}
PROTOCOLS = {
    "script-v0": Protocol(
        Terms(protocol="script-v0", yardstick="rush-v0", games=500, **_SCRIPT, **_SIZES),
        {**_SCRIPT, "steps": 4_000_000, "minutes": None, "init": None, "imitate": None},
    ),
    "open-v0": Protocol(
        Terms(protocol="open-v0", games=100, best_response=5_000_000, **_OPEN, **_SIZES),
        {"steps": 20_000_000, "minutes": None, "init": None, "vision": None},
    ),
}

# The search for a best response. Every setting that shapes it is spelt out, so that better defaults don't move it.
BEST_RESPONSE: dict[str, Any] = {}


def protocol_called(name: str) -> Protocol:
    """A bare name means the newest version."""
    versions = [each for each in PROTOCOLS if name in (each, each.rpartition("-v")[0])]
    if not versions:
        raise unknown("protocol", name, PROTOCOLS)
    return PROTOCOLS[versions[-1]]
