"""Run a policy through a versioned set of opponents."""

import os
from collections.abc import Callable
from typing import Any

from fogline.envs.arena import Arena
from fogline.envs.policies.trained_on import sides_for
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import unknown
from fogline.training.evaluation.allies import enter_allies, listed_allies
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.gauntlet_result import Gauntlet
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.progress import GameBar

# A released set never changes. Each opponent suits itself to the scenario.
TRICKS = ("camper-v0", "sentry-v0", "latecomer-v0", "kiter-v0", "runner-v0", "ambusher-v0")
OPPONENTS = {"gauntlet-v0": ("rush-v0", "utility-v0", "goap-v0", "phantom-v0", *TRICKS)}


def gauntlet(
    policy: Any,
    scenario: str | os.PathLike[str] | Scenario | None = None,
    games: int = 400,
    seed: int = 0,
    *,
    version: str = "gauntlet-v0",
    swap_sides: bool = True,
    seat: int | str | None = None,
    allies: Any = None,
    learners: int | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    backend: str | None = None,
    threads: int | None = None,
    num_worlds: int | None = None,
    progress: bool = False,
    on_arena: Callable[[Arena], object] | None = None,
) -> Gauntlet:
    """Find a policy's worst case: play it against each of a fixed set of scripted opponents.

    Against each, it plays the games that [evaluate][fogline.training.evaluate] would with the same options. All
    opponents are met on the same seeds, so only copies of an object play.

    Args:
        policy: The policy to score: anything that `make_policy` takes.
        scenario: By default a learned policy's own, or else `duel-v0`.
        games: How many to play against each opponent.
        seed: Picks the games, and seeds the policies.
        version: The set of opponents, which never changes once it is released. `gauntlet-v0` has `rush-v0`,
            `utility-v0`, `goap-v0` and `phantom-v0`, and six simple strategies called *tricks*: `camper-v0`,
            `sentry-v0`, `latecomer-v0`, `kiter-v0`, `runner-v0` and `ambusher-v0`.
        swap_sides: Play each seed from both sides.
        seat: The one team that `policy` plays, by its name or its Team ID, or `"all"`.
        allies: A policy that plays the rest of its team, or a list of such policies.
        learners: With `allies`, how many units of a team `policy` plays. By default 1.
        maps: Replaces the scenario's maps. `"test"` measures play on unseen maps.
        kits: Replaces the scenario's kits.
        vision: Replaces the scenario's vision. A pair is (policy, opponents).
        radio: Replaces the scenario's radio. A pair is (policy, opponents).
        mods: Mods to add, or the code of those that the scenario names.
        backend: `"numba"` or `"numpy"`.
        threads: How many threads step the games.
        num_worlds: The most games to play at once.
        progress: Show a bar on standard error.
        on_arena: A function that is called with each arena before its first reset.

    Returns:
        A [Gauntlet][fogline.training.Gauntlet].
    """
    if not isinstance(version, str) or version not in OPPONENTS:
        raise unknown("gauntlet", str(version), OPPONENTS)
    entrant, opponents = Entrant(policy, seed), OPPONENTS[version]
    mates = enter_allies(listed_allies(allies), seed)
    ours = [each.trained_on for each in (entrant, *mates)]
    sides = sides_for(ours, [], scenario, maps, vision, kits, radio=radio, mods=mods)
    match = Match(
        sides.scenario,
        games,
        seed,
        swap_sides=swap_sides,
        backend=backend,
        threads=threads,
        num_worlds=num_worlds,
        on_arena=on_arena,
        allies=mates,
        learners=learners,
        pairs=sides.pairs,
    )
    match = match.seated(entrant, seat=seat)
    with GameBar(progress, match.total * len(opponents), f"{entrant.name} in {version}") as bar:
        played = {name: match.play(entrant, Entrant(name, match.seed), bar.advance) for name in opponents}
    return Gauntlet(version, dict(sorted(played.items(), key=lambda item: item[1].score)))
