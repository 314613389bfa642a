"""A column for each setting that a study's methods vary, with the value that each run had in force."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fogline.envs.scenario.by_team import BY_TEAM
from fogline.envs.support.errors import InputError
from fogline.training.runs.folder import load_run
from fogline.training.studies.records import TRAIN_ON, Findings, Trial, run_folder

_PREFIX = "setting_"


class SettingColumns:
    """A setting whose name is `taken` by another column gets a prefix, as in "setting_steps".

    `vision` and `radio` are the run's own when it was judged, and not its opponent's.
    """

    def __init__(self, findings: Findings, folder: Path | None, taken: Collection[str]) -> None:
        self._findings, self._folder = findings, folder
        given = dict.fromkeys(setting for settings in findings.methods.values() for setting in settings)
        self._settings = [setting for setting in given if setting not in BY_TEAM and self._varies(setting)]
        self._settings += [option for option in BY_TEAM if self._judged_differently(option)]
        self.headings = [_PREFIX + setting if setting in taken else setting for setting in self._settings]
        self._in_force = {_key(trial): self._settings_of(trial) for trial in findings.trials if self._settings}

    def cells(self, trials: Sequence[Trial]) -> list[Any]:
        """For each column, the value that these runs share, or None if they differ."""
        columns = ({self._cell(trial, setting) for trial in trials} for setting in self._settings)
        return [values.pop() if len(values) == 1 else None for values in columns]

    def _varies(self, setting: str) -> bool:
        """By the fingerprints if every method has one, as a policy may go by several names."""
        fingerprints = {self._fingerprint(method, setting) for method in self._findings.methods}
        first, *others = (given.get(setting) for given in self._findings.methods.values())
        return len(fingerprints - {None}) > 1 or (None in fingerprints and any(each != first for each in others))

    def _judged_differently(self, option: str) -> bool:
        """Whether two runs had different values of it in one scenario."""
        values = {(trial.scenario, getattr(trial, option)) for trial in self._findings.trials if getattr(trial, option)}
        return len(values) > len(dict(values))

    def _fingerprint(self, method: str, setting: str) -> str | None:
        return self._findings.fingerprints.get(method, {}).get(setting)

    def _settings_of(self, trial: Trial) -> dict[str, Any]:
        """A study of version 1 has only those that were given, and the others are in its run folders."""
        in_force = trial.settings
        if not in_force and self._folder is not None:
            with suppress(InputError):
                run = load_run(run_folder(self._folder, trial.method, trial.scenario, trial.seed))
                in_force = run.config["settings"]
        judged = {option: getattr(trial, option) for option in BY_TEAM}
        return {TRAIN_ON: trial.scenario} | self._findings.methods[trial.method] | in_force | judged

    def _cell(self, trial: Trial, setting: str) -> Any:
        """Different functions, policies or scenarios of one name are numbered, so that they are not grouped."""
        value = _as_cell(self._in_force[_key(trial)].get(setting))
        if (own := self._fingerprint(trial.method, setting)) is None:
            return value
        methods = self._findings.methods
        namesakes = (name for name in methods if methods[name].get(setting) == methods[trial.method].get(setting))
        fingerprints = filter(None, (self._fingerprint(name, setting) for name in namesakes))
        number = 1 + list(dict.fromkeys(fingerprints)).index(own)
        return f"{value} #{number}" if number > 1 else value


def _key(trial: Trial) -> tuple[str, str, int]:
    return trial.method, trial.scenario, trial.seed


def _as_cell(value: Any) -> Any:
    """Lists and tables become text, by which rows can be grouped, and which CSV can hold."""
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    return json.dumps(value, sort_keys=True) if isinstance(value, dict) else value
