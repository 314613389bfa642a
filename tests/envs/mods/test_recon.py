"""The hidden hill: who learns where it is, and who scores."""

import numpy as np
import pytest
from staging import BACKENDS, Fight

from fogline import envs
from fogline.envs.mods.recon import HiddenHill
from fogline.training import evaluate

SCOUT, FIGHTER = 0, 1


def advancing(ticks, worlds=64, **options):
    """The arena after each tick in which all run east, in their own frames."""
    arena = envs.Arena("recon", worlds, threads=1, **options)
    arena.reset(seed=0)
    for _ in range(ticks):
        arena.step(np.full((worlds, 6), envs.actions.RUN + 2))
        yield arena


def flare_of(arena, session, team=0):
    """(worlds,): the goal that the session's observation shows a flare over, or -1."""
    flare = arena.teams[team].sessions[session].world_state.latest("flare")
    return np.where(flare.tick < 0, -1, flare.goal)


@pytest.mark.parametrize("backend", BACKENDS)
def test_only_the_scout_sees_the_flare_and_only_while_it_burns(backend):
    for tick, arena in enumerate(advancing(5, backend=backend), 1):
        burns = arena.own_columns().burns
        assert (flare_of(arena, FIGHTER) == -1).all()
        assert (flare_of(arena, SCOUT)[burns < tick] == -1).all()
        if tick == 1:
            assert (flare_of(arena, SCOUT) == -1).all()  # It is still too far.
        if tick == 4:
            seen = flare_of(arena, SCOUT)[burns >= tick]
            assert set(seen.tolist()) == {0, 1, 2}
            assert (flare_of(arena, SCOUT, team=1)[burns >= tick] == 2 - seen).all()
            cells = arena.teams[0].sessions[SCOUT].world_state.goals.cell[burns >= tick, seen]
            assert (cells == arena.own_columns().hill[burns >= tick]).all()


@pytest.mark.parametrize(("vision", "ticks"), [("full", 1), ("fog", 4)])
def test_with_more_sight_the_fighters_see_it_too(vision, ticks):
    *_, arena = advancing(ticks, vision=vision)
    assert ((flare_of(arena, FIGHTER) >= 0) == (arena.own_columns().burns >= ticks)).all()


def test_nothing_else_tells_a_fighter_of_the_hill():
    arena = envs.Arena("recon", 256, observation="entities-v1")
    arena.reset(seed=0)
    assert (arena.world.units.x[:, [0, 3]] == [0, 28]).all()
    for _ in range(9):
        step = arena.step(np.zeros((256, 6), int))
    alike = (arena.world.units.x[:, FIGHTER] == 3) & (arena.own_columns().burns == 4)
    assert len(set(arena.own_columns().hill[alike].tolist())) > 1
    for part in step.observations.values():
        assert (part[alike, FIGHTER] == part[alike, FIGHTER][0]).all()


def test_the_decoys_go_when_the_hill_is_made_public():
    counts = [
        arena.teams[0].sessions[FIGHTER].world_state.goals.present.sum(axis=1).max()
        for arena in advancing(3, mods=[HiddenHill(public=3)])
    ]
    assert counts == [3, 3, 1]


@pytest.mark.parametrize(
    ("kits", "scores"),
    [(["shooter"] * 4, [0, 0]), (["shooter"] * 3 + ["lookout"], [1, 0]), (["lookout"] * 3 + ["shooter"], [0, 1])],
)
def test_the_most_fighters_on_the_hill_score(kits, scores):
    settings = {
        "kits": {"shooter": {"skills": ["shot"]}, "lookout": {"skills": ["block"]}},
        "skills": {},
        "mods": ["recon-v0"],
        "objective": {"radius": 3},
    }
    fight = Fight("1*2\n.*.\n1*2", units={"kit": kits}, **settings)
    fight.play()
    assert fight.state().scores.tolist() == [scores]


def test_it_needs_three_sites():
    with pytest.raises(envs.InputError, match="it needs a map with 3 objectives"):
        envs.Arena("duel", mods=["recon-v0"]).reset()


@pytest.mark.parametrize("bot", ["utility", "goap"])
def test_a_bot_passes_the_tip_on_and_gains_by_it(bot):
    assert evaluate(bot, bot, "recon", 200, radio=(True, False)).score > 0.65


def test_a_bot_explains_its_tip():
    replay = envs.record("utility", "idle", scenario="recon", mods=[HiddenHill(flare=1000)])
    said = {(note["says"], note["means"]) for notes in replay.explanations if "says" in (note := notes[0] or {})}
    assert said in [{(goal + 1, f"goal {goal} is the one that counts")} for goal in range(3)]
