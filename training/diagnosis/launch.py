"""`diagnose`: train learners that each lack one kind of information, and compare them."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from fogline.envs import load_scenario
from fogline.envs.scenario.loading import reload_scenario
from fogline.envs.support.errors import InputError, require_extra, whole_number
from fogline.envs.support.files import user_path
from fogline.training.diagnosis.ablations import Ablation, contrasts, sides_of
from fogline.training.diagnosis.result import Diagnosis
from fogline.training.diagnosis.scoring import Scorer
from fogline.training.runs.folder import new_folder
from fogline.training.settings.schema import LEAGUE, SELF, Settings
from fogline.training.studies.launch import study
from fogline.training.studies.records import FILE
from fogline.training.trainer.request import Request, ScenarioSpec

_OF_THE_SCENARIO = ("vision", "radio", "mods")
_OF_THE_NETWORK = ("network", "observation", "init")  # A blind learner needs none of the user's.
_REFUSED = ("blind", "minutes", "allies", "learners", "protocol", "train_on", "against", "beside", "beside_learners")


def diagnose(
    scenario: ScenarioSpec,
    seeds: int | Iterable[int] = 5,
    *,
    parts: str | Sequence[str] | None = None,
    opponent: Any = "goap",
    steps: int = 10_000_000,
    memory: int = 64,
    games: int = 1000,
    out: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Diagnosis:
    """Measure whether a scenario needs the information that it hides.

    It runs a [study][fogline.training.study] of learners that train against one opponent, with equal steps and the same
    seeds. The *baseline* learner has the scenario's own vision and radio, and a recurrent memory. Each *part* of the
    diagnosis compares two learners. The opponent always keeps the scenario's own vision and radio.

    | part | compares | with |
    |---|---|---|
    | `observation` | the baseline | a blind learner, which knows only the clock and its place in the team |
    | `memory` | the baseline | a feed-forward network, which still has what the observation remembers |
    | `shared-sight` | shared sight | private sight |
    | `radio` | private sight with the scenario's radio, or else the default one | private sight without a radio |
    | `listening` | that learner with a radio | the same runs, when each unit hears its allies of another game |
    | `full-sight` | no fog | the scenario's own sight, or shared sight if it has no fog |
    | `team-mates` | the baseline | teams in which the units of two seeds alternate |

    Args:
        scenario: A scenario's name, the path of a TOML file, or a `Scenario`.
        seeds: How many seeds, or a list of them.
        parts: One or several of the parts. By default all, but a team of one unit has only `observation`, `memory` and
            `full-sight`.
        opponent: The one policy that every learner trains against, and is scored against.
        steps: The agent-steps of each run. A whole diagnosis trains six runs for each seed.
        memory: The width of the learners' recurrent memory.
        games: How many games each score rests on.
        out: The study's folder. By default it is a new one under `runs/`. Give it again to resume, or to add parts or
            seeds.
        **settings: Further arguments of `study` and settings of `train`. `vision`, `radio` and `mods` change the
            scenario itself. `blind`, `minutes`, `allies`, `learners`, `protocol`, `train_on`, `against`, `beside` and
            `beside_learners` are refused.

    Returns:
        A [Diagnosis][fogline.training.Diagnosis].
    """
    require_extra("train", "torch")
    settings = {name: value for name, value in settings.items() if value is not None}
    if refused := [name for name in _REFUSED if name in settings]:
        raise InputError(f"a diagnosis compares whole teams, at equal steps, in one scenario: give no {refused[0]}")
    if isinstance(opponent, str) and opponent.lower() in (LEAGUE, SELF):
        raise InputError("a diagnosis needs one fixed opponent, such as 'goap'")
    whole_number("memory", memory, 1)
    load = reload_scenario if out is not None and (user_path(out) / FILE).exists() else load_scenario
    game = load_scenario(load(scenario), **{name: settings.pop(name, None) for name in _OF_THE_SCENARIO})
    seat = whole_number("seat", settings.get("seat", 0), 0, len(game.teams) - 1)
    own, opposed = sides_of(game, seat)
    compared = contrasts(own, game.teams[seat].size > 1, parts)

    request = Request.of(settings)
    network = {name: settings.pop(name) for name in _OF_THE_NETWORK if name in settings}
    # Memory learns from every sample, so a learner without it does too.
    forgetful = request.code.algorithm(request.given.get("algo", Settings.algo)).Settings.known({"keep": 1.0})

    def method(learner: Ablation) -> dict[str, Any]:
        recall = {"memory": memory} if learner.remembers else {"memory": 0} | forgetful
        return learner.senses(opposed) | recall | ({"blind": True} if learner.blind else network)

    methods = {learner.name(own): method(learner) for both in compared.values() for learner in both}
    folder = new_folder("diagnosis") if out is None else user_path(out)
    found = study(methods, [game], seeds, out=folder, opponent=opponent, steps=steps, games=games, **settings)
    scorer = Scorer(found, folder, game, seat, own, opposed, opponent, request.code.to_play)
    by_part = {
        part: (scorer.as_trained(having), scorer.without(part, lacking)) for part, (having, lacking) in compared.items()
    }
    diagnosis = Diagnosis(game.name, found._findings.terms.opponent, found, scorer.tricks(), by_part)
    diagnosis.save(folder)
    return diagnosis
