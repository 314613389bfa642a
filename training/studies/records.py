"""What a study's study.json holds: its terms, and all that it has found."""

import hashlib
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from fogline.envs.support.errors import InputError, check_version
from fogline.envs.support.files import write_atomically
from fogline.training.runs.folder import json_object, reading
from fogline.training.settings.checks import NonNegative, Share, validated

FORMAT = "fogline-study"
VERSION = 3  # 1 has no fingerprints and no seat. In 1 and 2, every run has its opponents' vision.
FILE = "study.json"
TRAIN_ON = "train_on"  # the one setting of a method that `train` takes as its scenario


class Terms(BaseModel, frozen=True, extra="forbid"):
    """How every run is judged."""

    protocol: str | None = None
    opponent: str  # a policy, or a gauntlet
    yardstick: str  # the policy against which the curves are measured, and the mixed teams
    maps: str | None = None
    kits: str | None = None
    vision: str | dict[str, str] | None = None  # the opponents'. A run has that of its method.
    radio: bool | dict[str, Any] | None = None  # likewise
    seat: NonNegativeInt | None = None  # the Team ID of every run where the sides differ; None for all of them
    beside: list[str] = []  # the allies of every run
    beside_learners: PositiveInt | None = None  # the units of its team that a run then plays
    games: PositiveInt  # against each opponent at the end
    curve_games: PositiveInt  # for each point of a curve, and each pair of seeds
    points: PositiveInt
    best_response: NonNegativeInt = 0  # agent-steps


class Point(BaseModel):
    steps: NonNegativeInt
    seconds: NonNegative
    score: Share


class Trial(BaseModel):
    """One run, judged in one scenario."""

    method: str
    scenario: str
    seed: NonNegativeInt
    scores: dict[str, Share] = Field(min_length=1)  # by opponent
    seat: str | None = None  # the team that it played, if it kept to one
    vision: str | None = None  # its own when it was judged, as text; None before version 3
    radio: str = "off"  # likewise
    conditions: list[str] = []  # both sides' vision and radio, and the mods, in words
    trained_on_test_maps: bool = False
    trained_on_test_kits: bool = False
    held_out: bool = False  # whether the run never trained in this scenario
    settings: dict[str, Any] = {}  # those that the run had in force
    best_response: Share | None = None
    curve: list[Point] = Field(min_length=1)


class CrossPlay(BaseModel):
    """Two seeds of one method."""

    method: str
    scenario: str
    seed: NonNegativeInt
    other: NonNegativeInt
    against: Share  # the first one's score against the other
    together: Share | None  # of teams that mix the two, against the yardstick; None if a team is one unit


class Failure(BaseModel):
    method: str
    scenario: str
    seed: NonNegativeInt | None  # None for the cross-play
    cause: str

    def __str__(self) -> str:
        what = "cross-play" if self.seed is None else f"seed {self.seed}"
        return f"{self.method} in {self.scenario}, {what}, failed: {self.cause}"


class Findings(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    terms: Terms
    methods: dict[str, dict[str, Any]]  # their settings, with code by its name
    scenarios: dict[str, str]  # a digest of each one's values
    # Of the judge, of the allies, and by method of the policies, the code and the scenarios in its settings.
    # None where there can be none.
    judge_fingerprint: str | None = None
    beside_fingerprint: str | None = None
    fingerprints: dict[str, dict[str, str | None]] = {}
    mod_fingerprints: dict[str, str | None] = {}  # by scenario, of those with a user's mods
    trials: list[Trial] = []
    pairings: list[CrossPlay] = []
    failures: list[Failure] = []

    @classmethod
    def read(cls, path: Path) -> "Findings":
        with reading(path):
            content = json_object(path)
        if content.get("format") != FORMAT:
            raise InputError(f"{path} is not a Fogline study")
        check_version(path, content.get("version"), VERSION)
        with reading(path):
            return validated(cls, content)

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1) + "\n")


def runs_of(folder: Path, *names: str) -> Path:
    """Where a study keeps the runs of a method, or of a method in a scenario."""
    return folder.joinpath("runs", *map(_folder_name, names))


def run_folder(folder: Path, method: str, trained_on: str, seed: int) -> Path:
    """`trained_on` is the title of the run's scenarios."""
    return runs_of(folder, method, trained_on) / f"seed-{seed}"


def _folder_name(name: str) -> str:
    """A different one for each name, also where the file system ignores case."""
    plain = re.sub(r"[^a-z0-9_-]", "_", name.lower())[:60]
    return plain if name and plain == name else f"{plain}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"
