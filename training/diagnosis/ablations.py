"""The learners that a diagnosis trains, and which two of them each of its parts compares."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fogline.envs import Scenario
from fogline.envs.scenario.by_team import Radio, plain
from fogline.envs.support.errors import InputError, unknown

PARTS = ("observation", "memory", "shared-sight", "radio", "listening", "full-sight", "team-mates")
LISTENING, TEAM_MATES = "listening", "team-mates"  # These change how a learner is tested, and not how it is trained.
_NEED_ALLIES = ("shared-sight", "radio", LISTENING, TEAM_MATES)
_SIGHTS = {"fog": "shared sight", "full": "full sight", "private": "private sight"}


@dataclass(frozen=True)
class Ablation:
    vision: str
    radio: Radio | None
    remembers: bool = True
    blind: bool = False

    def name(self, baseline: "Ablation") -> str:
        """How it differs from the baseline."""
        if self.blind:
            return "blind"
        differences = [_SIGHTS[self.vision]] * (self.vision != baseline.vision)
        differences += ["radio" if self.radio else "no radio"] * (self.radio != baseline.radio)
        differences += ["no memory"] * (not self.remembers)
        return ", ".join(differences) or "baseline"

    def senses(self, opponent: "Ablation") -> dict[str, Any]:
        """As `train` and `evaluate` take them."""
        radios = [plain(each.radio) or False for each in (self, opponent)]
        return {"vision": (self.vision, opponent.vision), "radio": tuple(radios)}


class Contrast(NamedTuple):
    having: Ablation
    lacking: Ablation


def sides_of(scenario: Scenario, seat: int) -> tuple[Ablation, Ablation]:
    """The senses that the scenario gives the learner, and its opponents."""
    teams = list(map(Ablation, scenario.visions, scenario.radios))
    own = teams.pop(seat)
    if len(set(teams)) > 1:
        raise InputError(
            f"in {scenario.name} the learner's opponents differ in vision or radio, but must have the same"
        )
    return own, teams[0]


def contrasts(own: Ablation, has_allies: bool, parts: Any) -> dict[str, Contrast]:
    """Those of the `parts`, or with None of all that such a team has."""
    talking = replace(own, vision="private", radio=own.radio or Radio())
    in_fog = replace(own, vision="fog") if own.vision == "full" else own
    found = {
        "observation": Contrast(own, Ablation(own.vision, None, remembers=False, blind=True)),
        "memory": Contrast(own, replace(own, remembers=False)),
        "shared-sight": Contrast(replace(own, vision="fog"), replace(own, vision="private")),
        "radio": Contrast(talking, replace(talking, radio=None)),
        LISTENING: Contrast(talking, talking),
        "full-sight": Contrast(replace(own, vision="full"), in_fog),
        TEAM_MATES: Contrast(own, own),
    }
    possible = [part for part in PARTS if has_allies or part not in _NEED_ALLIES]
    asked = (
        possible if parts is None else [str(part).lower() for part in ([parts] if isinstance(parts, str) else parts)]
    )
    for part in asked:
        if part not in PARTS:
            raise unknown("part of a diagnosis", part, PARTS)
        if part not in possible:
            raise InputError(f"the part {part!r} needs a team of more than one unit")
    if not asked:
        raise InputError(f"a diagnosis needs at least one part: {', '.join(PARTS)}")
    return {part: found[part] for part in PARTS if part in asked}
