"""What a batch shows to an algorithm: the truth, the observations, and the outputs of a copy of the network."""

import copy

import numpy as np
import pytest
from gymnasium import spaces
from tiny_training import SIX_AGAINST_ONE, torch
from watched_training import SELF_PLAY, by_tick, quick_run, watched

from fogline import envs
from fogline.envs.actions import FACE, NUM_ACTIONS
from fogline.training import PPO
from fogline.training.rollouts.truth import TRUTH

FIELDS = ("x", "y", "facing", "health")


class Knowledge:
    """An observation of what a unit of `royale` knows, as it stands in its team's state."""

    def space(self, rules):
        each_enemy = spaces.Box(-1000, 1000, (6,), np.float32)
        mine = dict.fromkeys(("tick", "in_sight", "x", "y", "health"), spaces.Box(-1000, 1000, (1,), np.float32))
        return spaces.Dict(mine | dict.fromkeys([f"their_{field}" for field in FIELDS], each_enemy))

    def __call__(self, state):
        enemies, roster = state.rules.team_of != state.team, state.roster
        known = {"tick": state.tick[:, None, None], "in_sight": state.enemies.visible.sum(-1, keepdims=True)}
        known |= {field: getattr(roster, field)[:, state.units, None] for field in ("x", "y", "health")}
        known |= {f"their_{field}": getattr(roster, field)[:, None, enemies] for field in FIELDS}
        return {key: np.broadcast_to(part, (*state.shape, part.shape[-1])) for key, part in known.items()}


class Plain(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.head = torch.nn.Linear(observation_space.shape[0], NUM_ACTIONS + 1)

    def forward(self, observations):
        outputs = self.head(observations)
        return outputs[:, :-1], outputs[:, -1]


class Remembering(Plain):
    memory_size = NUM_ACTIONS

    def forward(self, observations, memory):
        logits, values = super().forward(observations)
        return logits + memory, values, (logits + memory).tanh()


def joined(parts):
    return {key: torch.cat([part[key] for part in parts]) for key in parts[0]}


@pytest.mark.parametrize("vision", ["full", "fog", "private"])
def test_the_truth_agrees_with_what_each_of_four_rotated_teams_sees(tmp_path, vision):
    rows = ["44...33", ".......", ".......", "...#...", ".......", ".......", "11...22"]
    crowded = envs.load_scenario("royale").override(name="crowded", map="\n".join(rows))
    small = {"worlds": 6, "horizon": 12, "minibatch": 4096, "vision": vision, "observation": Knowledge(), "keep": 1}
    seen = watched(
        tmp_path,
        crowded,
        look=lambda _, batch: batch.truth | batch.observations,
        truth=TRUTH,
        lively=False,
        **small,
        **SELF_PLAY,
    )
    columns = joined(seen.batches)
    columns = {name: column[columns["me.alive"] > 0] for name, column in columns.items()}
    visible = columns["enemies.visible"].bool()
    assert visible.any()
    assert torch.equal(visible.sum(1).clamp(max=4), columns["in_sight"][:, 0].long())  # There are four target slots.
    for field in FIELDS:
        assert torch.equal(columns[f"enemies.{field}"][visible], columns[f"their_{field}"][visible])
    for field in ("x", "y", "health"):
        assert torch.equal(columns[f"me.{field}"], columns[field][:, 0])
        assert (columns[f"team.{field}"] == columns[field]).any(1).all()
    hidden = ~visible & columns["enemies.alive"].bool()
    assert (columns["enemies.x"] != columns["their_x"])[hidden].any() == (vision != "full")


@pytest.mark.parametrize(("vision", "differs"), [("fog", False), ("private", True)])
def test_what_is_visible_differs_within_a_team_only_under_private_sight(tmp_path, vision, differs):
    small = {"worlds": 4, "horizon": 30, "minibatch": 4096, "memory": 4, "truth": ("enemies.visible",)}
    visible = by_tick(watched(tmp_path, "skirmish", vision=vision, **small).rollouts[0], ("truth", "enemies.visible"))
    assert visible.any()
    assert np.ptp(visible, axis=2).any() == differs


def test_an_enemys_action_is_in_the_teams_frame_as_its_facing_is(tmp_path):
    def turn(observations, masks):
        return np.full(masks.shape[:2], FACE + 3)

    truth = ("enemies.action", "enemies.facing")
    rollout = watched(tmp_path, "royale", opponent=turn, worlds=1, horizon=2, truth=truth).rollouts[0]
    actions, facing = (by_tick(rollout, ("truth", name))[1, 0, 0] for name in truth)
    assert len(set(facing)) == 3
    assert (actions == FACE + facing).all()


@pytest.mark.parametrize("network", ["team", "mlp"])
def test_in_a_mixture_the_truth_is_padded_with_zeros(tmp_path, network):
    truth = ("team.alive", "enemies.alive", "enemies.health")
    seen = watched(tmp_path, ["duel", SIX_AGAINST_ONE], network=network, horizon=1, worlds=2, truth=truth, **SELF_PLAY)
    duel, uneven = ({name: by_tick(each, ("truth", name))[0, 0] for name in truth} for each in seen.rollouts)
    one, six = [1, 0, 0, 0, 0, 0], [1] * 6
    assert duel["team.alive"].tolist() == duel["enemies.alive"].tolist() == [one, one]
    assert uneven["team.alive"].tolist() == [six] * 6 + [one]
    assert uneven["enemies.alive"].tolist() == [one] * 6 + [six]
    assert uneven["enemies.health"][0].tolist() == one


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"truth": ("enemy.x",)}, r"column of the truth 'enemy\.x'.*enemies\.x"),
        ({"critic_input": "states"}, "'state', not 'states'"),
    ],
)
def test_an_unknown_name_is_refused_before_the_run_begins(tmp_path, asked, cause):
    with pytest.raises(envs.InputError, match=cause):
        quick_run(tmp_path, out=tmp_path / "run", algo=type("Asking", (PPO,), asked), critic="observation")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("scenario", ["skirmish", "duel,battle,control"])
@pytest.mark.parametrize(
    "settings",
    [
        *({"network": name} for name in ("skill", "team", "entity", Plain)),
        {"network": "mlp", "observation": "entities"},
    ],
    ids=str,
)
def test_the_network_gives_the_batchs_logits_for_its_observations(tmp_path, scenario, settings):
    def look(algorithm, batch):
        torch.testing.assert_close(algorithm.network(batch.observations)[0], batch.logits, atol=1e-3, rtol=1e-3)
        return batch.logits.std().item()

    seen = watched(tmp_path, scenario, look=look, worlds=3, precision="float32", **settings)
    assert min(seen.batches) > 0.1


@pytest.mark.parametrize(("network", "observation"), [("team", "entities"), ("entity", "slots"), ("mlp", "grid")])
def test_the_observations_are_those_of_the_arena(tmp_path, monkeypatch, network, observation):
    shown, step = [], envs.Arena.step

    def parts(observations):
        return list(observations.values()) if isinstance(observations, dict) else [observations]

    def rows(observations):
        ordered = dict(sorted(observations.items())) if isinstance(observations, dict) else observations
        return [b"".join(np.asarray(part).tobytes() for part in row) for row in zip(*parts(ordered), strict=True)]

    def noting(arena, actions):
        done = step(arena, actions)
        found = arena._task.observer(arena.teams[1].world_state)
        shown.extend(rows({key: part[:, 0] for key, part in found.items()} if isinstance(found, dict) else found[:, 0]))
        return done

    monkeypatch.setattr(envs.Arena, "step", noting)
    task = {"network": network, "observation": observation, "seat": 1, "worlds": 3, "keep": 1}
    seen = watched(tmp_path, look=lambda _, batch: rows(batch.observations), **task)
    given = [row for batch in seen.batches for row in batch]
    assert len(given) == 8 * 3
    assert set(shown[:-3]) <= set(given)  # The first tick's come from the reset, and the last are not acted on.


@pytest.mark.parametrize("settings", [{}, {"memory": 8}, {"network": Plain}, {"network": Remembering}], ids=str)
def test_a_frozen_copy_gives_the_outputs_of_the_network_as_it_was(tmp_path, settings):
    class Anchored(PPO):
        def __init__(self, *args):
            super().__init__(*args)
            Anchored.before_update(self, [])

        def before_update(self, rollouts):
            self.anchor = copy.deepcopy(self.network).requires_grad_(False)

    def look(algorithm, batch):
        outputs = batch.outputs_of(algorithm.anchor)
        assert not outputs.logits.requires_grad
        assert outputs.values.shape == batch.values.shape
        probabilities = outputs.logits.masked_fill(~batch.masks, -torch.inf).softmax(1)
        torch.testing.assert_close(probabilities, batch.old_log_probs.exp(), atol=1e-4, rtol=0)
        return torch.allclose(outputs.logits, batch.logits, atol=1e-4)

    small = {"worlds": 4, "max_cycles": 5, "minibatch": 24, "epochs": 1, "precision": "float32"}
    seen = watched(tmp_path, "skirmish", Anchored, look, updates=2, **small, **settings)
    assert seen.batches.count(True) == 2 < len(seen.batches)  # the first of each update
