"""`phantom` and `oracle`, as they come."""

import hashlib
import pickle

import numpy as np
import pytest
from staging import seated

from fogline import envs
from fogline.baselines.phantom import ActionOracle, Histories, Phantom, make_oracle, make_phantom, phantom_of
from fogline.baselines.phantom.factories import DATA
from fogline.baselines.phantom.rebuild import V0_SCENARIOS, rebuild
from fogline.baselines.phantom.sources import fingerprints
from fogline.training import evaluate

TWO_SIDED = ["duel", "skirmish", "control", "raid", "battle"]


def played(policy, seeds, ticks=60, scenario="control", **options):
    arena = envs.Arena(scenario, len(seeds), threads=1, **options)
    seating = seated(arena, policy, "rush")
    arena.reset(seed=seeds)
    log = []
    for _ in range(ticks):
        log.append(seating.act())
        assert not arena.step(log[-1]).illegal.any()
    return np.array(log)


@pytest.mark.parametrize("scenario", V0_SCENARIOS)
def test_the_shipped_histories_cover_every_kit_on_the_scenarios_own_map(scenario):
    rules = envs.Arena(scenario, backend="numpy").rules
    owners = {(owner.kit, owner.map) for owner in Histories.load(DATA / "histories-v0.npz")}
    kits = {kit for team in rules.scenario.teams for kit in team.kits}
    assert {(kit, fingerprint) for kit in kits for fingerprint in fingerprints(rules)} <= owners
    assert played("phantom", [1], 10, scenario).any()


@pytest.mark.parametrize("games", [8, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("scenario", TWO_SIDED)
@pytest.mark.parametrize(("policy", "floor"), [("phantom", 0.8), ("oracle", 0.7)])
def test_they_beat_random(policy, floor, scenario, games):
    result = evaluate(policy, "random", scenario=scenario, games=games, seed=1, threads=1)
    assert result.score >= floor
    assert result.illegal == 0


@pytest.mark.parametrize(
    ("scenario", "maps", "games"),
    [
        ("skirmish", "fixed", 8),
        *(pytest.param(s, m, 128, marks=pytest.mark.slow) for s in TWO_SIDED for m in ["fixed", "train", "test"]),
    ],
)
@pytest.mark.parametrize("policy", ["phantom", "oracle"])
def test_they_beat_an_idle_team(policy, scenario, maps, games):
    assert evaluate(policy, "idle", scenario=scenario, games=games, maps=maps, threads=1).score > 0.9


def test_the_plain_names_are_todays_ghost():
    assert make_phantom().name == envs.make_policy("phantom").name == "phantom-v2"
    assert make_oracle().name == envs.make_policy("oracle").name == "oracle-v1"
    shipped = {"histories": make_phantom().histories, "oracle": make_oracle().oracle}
    assert np.array_equal(played(Phantom(**shipped), [1, 2], 40), played("phantom", [1, 2], 40))
    assert np.array_equal(played(Phantom(oracle=shipped["oracle"]), [1, 2]), played("oracle", [1, 2]))


def test_the_ghost_of_replays_is_the_same_by_name_and_from_python(tmp_path):
    envs.record("utility", "utility", scenario="control", max_cycles=30).save(tmp_path / "a.fogreplay")
    by_name = played(f"phantom:{tmp_path}", [1, 2], 40)
    assert np.array_equal(played(phantom_of(tmp_path), [1, 2], 40), by_name)
    assert not np.array_equal(played(f"phantom-v1:{tmp_path}", [1, 2], 40), by_name)


def test_two_fresh_ghosts_pickle_alike(tmp_path):
    envs.record("rush", scenario="duel", max_cycles=20).save(tmp_path / "a.fogreplay")
    for name in ("phantom", "oracle", f"phantom:{tmp_path}"):
        assert pickle.dumps(envs.make_policy(name)) == pickle.dumps(envs.make_policy(name))


@pytest.mark.parametrize(("policy", "expected"), [("phantom-v0", "oracle"), ("phantom", "manner")])
def test_what_a_phantom_lives_on_where_it_has_no_history(policy, expected):
    replay = envs.record(policy, "rush-v0", scenario="duel-v0", maps="test", max_cycles=30)
    assert {note["source"] for row in replay.explanations for note in row[:1]} & {"oracle", "manner"} == {expected}


@pytest.mark.parametrize(("policy", "maps"), [("phantom", "fixed"), ("phantom", "test"), ("oracle", "fixed")])
def test_only_phantom_has_a_history_and_only_on_the_scenarios_own_map(policy, maps):
    replay = envs.record(policy, scenario="duel", maps=maps, max_cycles=30)
    sources = {note["source"] for row in replay.explanations for note in row}
    assert ("history" in sources) == ((policy, maps) == ("phantom", "fixed"))
    assert sources & {"history", "manner", "oracle"}


def test_a_game_plays_the_same_in_any_batch_and_after_any_other():
    phantom = envs.make_policy("phantom", 3)
    together = played(phantom, [5, 6, 7])
    assert (played(envs.make_policy("phantom", 3), [6], backend="numpy")[:, 0] == together[:, 1]).all()
    assert (played(phantom, [7, 5, 6]) == together[:, [2, 0, 1]]).all()
    assert (played(envs.make_policy("phantom", 4), [5, 6, 7]) != together).any()


def test_a_replays_phantom_plays_the_same_in_any_batch_and_pickles(tmp_path):
    for seed in range(2):
        envs.record("rush", scenario="control", seed=seed, max_cycles=30).save(tmp_path / f"{seed}.fogreplay")
    phantom = envs.make_policy(f"phantom:{tmp_path}")
    together = played(phantom, [5, 6, 7])
    assert (played(pickle.loads(pickle.dumps(phantom)), [7])[:, 0] == together[:, 2]).all()


def test_restoring_a_snapshot_repeats_the_game():
    arena, phantom = envs.Arena("skirmish", 2, threads=1), envs.make_policy("phantom")
    seating = seated(arena, phantom)
    arena.reset(seed=0)

    def go_on():
        return [arena.step(seating.act()).observations.copy() for _ in range(12)]

    go_on()
    saved, mind = arena.snapshot(), phantom.snapshot()
    first = go_on()
    arena.restore(saved)
    phantom.restore(mind)
    assert np.array_equal(first, go_on())


def test_rebuilt_data_is_a_policy(tmp_path):
    rebuild(tmp_path, "rush", lives=1)
    assert ActionOracle.load(tmp_path / "oracle.json").weight("run", "interact", "run") > 0
    assert {owner.player for owner in Histories.load(tmp_path / "histories.npz")} == {"rush-v0"}
    versioned, bare = (played(f"phantom:{tmp_path / 'histories.npz'}#{who}", [0], 5) for who in ("rush-v0", "rush"))
    assert versioned.any()
    assert np.array_equal(versioned, bare)


def test_rebuilding_never_touches_released_data():
    with pytest.raises(envs.InputError, match="released data"):
        rebuild(DATA, lives=1)


@pytest.mark.parametrize(
    ("name", "digest"), [("histories-v0.npz", "616d9774c4200a30"), ("oracle-v0.json", "f089b7580c749291")]
)
def test_the_v0_data_is_as_released(name, digest):
    content = (DATA / name).read_bytes()
    if name.endswith(".json"):
        content = content.replace(b"\r\n", b"\n")  # as git may check it out
    assert hashlib.sha256(content).hexdigest()[:16] == digest
