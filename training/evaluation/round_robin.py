"""Play every policy against every other, here or on Ray, keeping each pair as it finishes."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from fogline.envs.policies.trained_on import scenario_for
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, PolicyError, require_extra, unknown
from fogline.envs.support.files import user_path
from fogline.training.cluster import connect
from fogline.training.evaluation.conditions import refuse_pairs
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.ledger import Ledger
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.progress import GameBar
from fogline.training.evaluation.result import Evaluation
from fogline.training.evaluation.standings import Tournament

DEFAULT_ANCHORS = ("utility", "rush", "random")

Pair = tuple[Entrant, Entrant]


class TournamentError(InputError):
    """A policy in a tournament raised an error or returned bad actions. It is an `InputError`.

    Args:
        message: Names the policy and the cause.
        finished: The results of the pairs that did not fail.

    Attributes:
        finished (list[Evaluation]): Those results, which are also kept in the tournament's folder if it has one.
    """

    def __init__(self, message: str, finished: Sequence[Evaluation] = ()) -> None:
        super().__init__(message)
        self.finished = list(finished)


def tournament(
    policies: Mapping[str, Any] | Iterable[Any],
    scenario: str | os.PathLike[str] | Scenario | None = None,
    games: int = 1000,
    seed: int = 0,
    *,
    out: str | os.PathLike[str] | None = None,
    anchor: str | None = None,
    ray: str | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    backend: str | None = None,
    threads: int | None = None,
    num_worlds: int | None = None,
    progress: bool = False,
) -> Tournament:
    """Play a round robin, and rate the policies.

    Each pair plays the games that [evaluate][fogline.training.evaluate] would, from all sides. Only copies of an object
    play.

    Args:
        policies: Two or more of anything that `make_policy` takes: a list, or a dict from names to policies.
        scenario: By default the learned policies' own, or else `duel-v0`.
        games: How many each pair plays.
        seed: Picks the games, and seeds the policies.
        out: A folder for the tables, the plots and each finished pair. Give it again to resume.
        anchor: The name of the policy whose rating is fixed at 1000. By default it is `utility`, `rush` or `random`,
            whichever first takes part, or else the first policy.
        ray: `"local"` or a cluster's address, to spread the pairs over Ray workers. The result is the same.
        maps: Replaces the scenario's maps. `"test"` measures play on unseen maps.
        kits: Replaces the scenario's kits.
        vision: One value, or a dict by team name, but no pair. By default it is the learned policies' own.
        radio: Likewise.
        mods: Mods to add, or the code of those that the scenario names.
        backend: `"numba"` or `"numpy"`.
        threads: How many threads step the games.
        num_worlds: The most games to play at once.
        progress: Show a bar, and a line for each finished pair, on standard error.

    Returns:
        A [Tournament][fogline.training.Tournament].

    Raises:
        TournamentError: A policy raised an error or returned bad actions. The other pairs are played and kept first.

    **Resuming.** With `out`, each pair is written to `pairs/` as it finishes. The same call again plays only the
    missing pairs, and with a further policy only that one's pairs.

    - A policy's pairs are played again if its name or its [fingerprint][fogline.training.identity] has changed. All
      pairs are played again if the fingerprint of one of your mods has.
    - A bare name such as `utility` or `duel` keeps the version that first played in the folder, even once a newer one
      is installed. Enter `utility-v1` to add that one.
    - A folder with another scenario, maps, kits, vision, radio, list of mods, seed or number of games is refused. So is
      a damaged file, which the error names.
    """
    refuse_pairs("in a tournament each policy is both", vision=vision, radio=radio)
    ledger = None if out is None else Ledger(user_path(out))
    entrants = _enter(policies, seed, ledger)
    tasks = [entrant.trained_on for entrant in entrants]
    named = ledger.scenario(scenario) if ledger else scenario
    scenario = scenario_for(tasks, named, maps, vision, kits, radio=radio, mods=mods)
    match = Match(scenario, games, seed, True, backend, threads, num_worlds)
    anchor = _choose_anchor(anchor, entrants)
    match.arena(scenario, 1)  # refuses a bad back end, or a mod without its code, before anything is written
    if ray is not None:
        require_extra("ray", "ray")
    if ledger:
        ledger.begin(match, entrants)

    finished: list[Evaluation] = []
    waiting: list[Pair] = []
    for first, second in combinations(sorted(entrants, key=lambda entrant: entrant.name), 2):
        if ledger and (kept := ledger.load(match, first, second)):
            finished.append(kept)
        else:
            waiting.append((first, second))

    failures: list[InputError] = []
    pairs = len(finished) + len(waiting)
    with GameBar(progress, pairs * match.total, f"{pairs} pairs") as bar:
        if finished:
            bar.say(f"{len(finished)} of {pairs} pairs were already played in {out}")
            bar.move_to(len(finished) * match.total)
        with closing(_play_pairs(match, waiting, ray, bar.advance)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, InputError):
                    failures.append(outcome)
                else:
                    finished.append(outcome)
                    if ledger:
                        ledger.save(outcome)
                done = len(finished) + len(failures)
                bar.say(f"[{done}/{pairs}] {outcome}")
                bar.move_to(done * match.total)
    if failures:
        place = "this error's .finished" if out is None else out
        message = f"{failures[0]}\n{len(finished)} of {pairs} pairs finished, and are kept in {place}"
        raise TournamentError(message, finished) from failures[0]

    result = Tournament({entrant.name: entrant.version for entrant in entrants}, finished, anchor)
    if out is not None:
        result.save(out)
    return result


def _enter(policies: Mapping[str, Any] | Iterable[Any], seed: int, ledger: Ledger | None) -> list[Entrant]:
    if isinstance(policies, Mapping):
        entries: list[tuple[str | None, Any]] = [(str(name), spec) for name, spec in policies.items()]
    elif isinstance(policies, Iterable) and not isinstance(policies, str):
        entries = [(spec if isinstance(spec, str) else None, spec) for spec in policies]
    else:
        raise InputError(f"policies must be a list, or a mapping from names to policies, not {policies!r}")
    entrants = [Entrant(ledger.policy(spec) if ledger else spec, seed, name) for name, spec in entries]
    names = [entrant.name for entrant in entrants]
    if len(names) < 2:
        raise InputError(f"a tournament needs two policies or more, not {len(names)}")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two policies are called {name!r}; enter each once, or name them in a mapping")
    return entrants


def _choose_anchor(anchor: str | None, entrants: Sequence[Entrant]) -> str:
    names = [entrant.name for entrant in entrants]
    if anchor is None:
        families = {
            entrant.version.rpartition("-v")[0]: entrant.name for entrant in entrants if ":" not in entrant.version
        }
        return next((families[family] for family in DEFAULT_ANCHORS if family in families), names[0])
    if anchor not in names:
        raise unknown("anchor", anchor, names)
    return anchor


def _play_pairs(
    match: Match, pairs: Sequence[Pair], ray: str | None, on_games: Callable[[int], object]
) -> Generator[Evaluation | InputError, None, None]:
    if ray is None:
        for pair in pairs:
            yield _play_pair(match, pair, on_games)
    elif pairs:
        match = replace(match, threads=match.threads or 1)  # a Ray job has one CPU
        with connect(ray):
            from fogline.training.cluster.jobs import as_completed

            packed = {entrant: entrant.packed() for entrant in {entrant for pair in pairs for entrant in pair}}
            jobs = [(packed[first], packed[second]) for first, second in pairs]
            yield from (outcome for _, outcome in as_completed(partial(_play_pair, match), jobs))


def _play_pair(match: Match, pair: Pair, on_games: Callable[[int], object] | None = None) -> Evaluation | InputError:
    try:
        return match.play(*pair, on_games)
    except PolicyError as error:
        return error
