"""The cases that are frozen, and what each one measures.

Only public names are used, so that no refactoring needs to touch this file. A case gives a dict of named parts. Only
the parts that were stored are compared, so a later field or kind of event disturbs nothing.
"""

import dataclasses
import hashlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import torch
from pydantic import BaseModel

from fogline import envs
from fogline.envs.actions import CAST, FACE, INTERACT, NUM_ACTIONS, POTION, RUN, SNEAK
from fogline.envs.scenario import map_pool
from fogline.training import evaluate

DATA = Path(__file__).parent / "data"
SCENARIOS = ["duel-v0", "skirmish-v0", "control-v0", "raid-v0", "royale-v0", "battle-v0"]
BOTS = ["idle-v0", "random-v0", "rush-v0", "utility-v0", "utility-v0:medium", "utility-v0:easy", "goap-v0"]
BOTS += ["phantom-v0", "oracle-v0", "phantom-v1", "oracle-v1", "utility-v1", "goap-v1", "phantom-v2"]
LEVELS = ["easy", "medium"]
TRICKS = ["camper-v0", "sentry-v0", "latecomer-v0", "kiter-v0", "runner-v0", "ambusher-v0"]
EVENT_FIELDS = {
    "start": "map key_low key_high",
    "clock": "time zone",
    "score": "score",
    "point": "owner progress",
    "quest": "site work hold",
    "door": "closed",
    "death": "",
    "respawn": "",
    "sighting": "x y facing kit health skill windup target stun slow block carrying",
    "status": "mana potions lag respawn action illegal cooldown_0 cooldown_1 cooldown_2 cooldown_3",
    "hit": "dealt taken healed",
    "noise": "direction",
    "end": "rank margin winner",
}
EVENT_COLUMNS = "id world episode tick team subject"
STEP_FIELDS = "observations masks alive rewards reward_components illegal terminated truncated winner ranks"


class Digests:
    """A running hash for each named part. The width of an integer and the sign of a zero don't count."""

    def __init__(self):
        self._hashes = defaultdict(hashlib.sha256)

    def add(self, part, values):
        values = np.asarray(values)
        values = values + 0 if values.dtype.kind == "f" else values.astype(np.int64)
        self._hashes[part].update(repr(values.shape).encode() + values.tobytes())

    def parts(self):
        return {part: found.hexdigest()[:12] for part, found in self._hashes.items()}


class Driver:
    """Plays any units without a bot, so that a change to the engine and a change to a bot fail different tests.

    It runs for the objective or the enemy, opens doors, works and casts. At times it takes any action, legal or not.
    It reads only the signs of observations. In every fourth world nobody hunts, so objectives get done.
    """

    _DIRECTIONS = np.array([[7, 0, 1], [6, 0, 2], [5, 4, 3]])  # by the signs of y and x

    def __init__(self, layout):
        self._layout = layout
        self._random = np.random.RandomState(0)  # NumPy promises this stream, unlike Generator's.

    def __call__(self, observations, masks):
        def sign(name):
            return np.sign(observations[..., self._layout[name]][..., 0]).astype(int)

        def likeliest(first, last):
            return first + (noise * masks)[..., first:last].argmax(-1)

        noise = self._random.random_sample(masks.shape)
        mood, whim, task = self._random.random_sample((3, *masks.shape[:2]))
        fierce = (np.arange(len(masks)) % 4 != 3)[:, None]
        hunts = fierce & (sign("enemies.visible") > 0)
        x, y = (np.where(hunts, sign(f"nearest.heading_{a}"), sign(f"objectives.heading_{a}")) for a in "xy")
        move = np.where(whim < 0.1, SNEAK, RUN) + self._DIRECTIONS[y + 1, x + 1]
        free = np.take_along_axis(masks, move[..., None], -1)[..., 0]
        settled = (sign("me.on_objective") > 0) & ~hunts
        choices = [
            (mood < 0.02, noise.argmax(-1)),
            (mood < 0.08, likeliest(0, NUM_ACTIONS)),
            (masks[..., POTION] & (whim < 0.05), POTION),
            (hunts & masks[..., CAST:].any(-1) & (task < 0.8), likeliest(CAST, NUM_ACTIONS)),
            (masks[..., INTERACT] & (settled | (~free & (sign("door.closed") > 0))), INTERACT),
            (settled, likeliest(FACE, INTERACT)),
            (free, move),
        ]
        return np.select(*zip(*choices, strict=True), likeliest(RUN, SNEAK))


def values(scenario):
    """Every value by its dotted path. Tables of kits and skills also give their names, whose order numbers them."""

    def walk(path, value):
        if isinstance(value, BaseModel):
            children = [(name, getattr(value, name)) for name in type(value).model_fields]
        elif isinstance(value, Mapping):
            children = value.items()
            yield path, " ".join(value)
        elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
            children = enumerate(value)
            yield path, len(value)
        else:
            children = []
            yield path, json.loads(json.dumps(value))
        for name, child in children:
            yield from walk(f"{path}.{name}".lstrip("."), child)

    # `version` is that of the file format, which may rise while the game stays the same.
    return {path: value for path, value in walk("", envs.load_scenario(scenario)) if path != "version"}


def tuning(policy):
    """The numbers that a bot is tuned by. A small change to one may show in no golden game, and yet in a user's."""

    def walk(path, value):
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            for name, child in value.items():
                yield from walk(f"{path}.{name}".lstrip("."), child)
        elif isinstance(value, int | float):
            yield path, value

    made = envs.make_policy(policy)
    tables = {action.name: action for action in made.actions}
    if hasattr(made, "doctrine"):
        tables |= {"doctrine": made.doctrine, **{strategy.name: strategy for strategy in made.strategies}}
    return dict(walk("", {**tables, "emphasis": made.emphasis}))


def searched(policy):
    """A trick's parameters in each scenario. Some of them show in no golden game."""
    trick = envs.make_policy(policy).trick
    return {
        f"{name} {maps}": repr(trick(envs.load_scenario(name, maps=maps)))
        for name in SCENARIOS
        for maps in ("fixed", "test")
    }


def pool(scenario, maps):
    digests = Digests()
    found = map_pool(envs.load_scenario(scenario, maps=maps))
    for game_map in found:
        digests.add("terrain", game_map.terrain)
        digests.add("objectives", game_map.objectives)
        for spawns in game_map.spawns:
            digests.add("spawns", spawns)
    return {"count": len(found), **digests.parts()}


def _whole_games(arena, choose):
    """Steps, from the reset until every world has finished a game and is some ticks into another."""
    step = arena.reset(seed=2024)
    finished, spare = np.zeros(arena.num_worlds, bool), 5
    while spare:
        yield step
        step = arena.step(choose(step))
        finished |= step.terminated | step.truncated
        spare -= finished.all()


def game(scenario, backend=None, **options):
    """All that an arena tells over whole games."""
    arena = envs.Arena(scenario, 8, backend=backend, **options)
    driver, digests, tables, games = Driver(arena.layout), Digests(), [], 0
    arena.broker.subscribe(tables.append)
    for step in _whole_games(arena, lambda step: driver(step.observations, step.masks)):
        for name in STEP_FIELDS.split():
            digests.add(name, getattr(step, name))
        digests.add("state", arena.state())
        if (ended := step.terminated | step.truncated).any():
            games += int(ended.sum())
            digests.add("final_observations", step.final_observations[ended])
            digests.add("final_state", step.final_state[ended])
    events, counts = envs.Events.concatenate(tables), {}
    for name, fields in EVENT_FIELDS.items():
        kind = envs.EventKind[name.upper()]
        rows = events[events.kind == kind]
        counts[f"events.{name}.count"] = len(rows)
        if len(rows):
            digests.add(f"events.{name}.ids", [getattr(rows, c).astype(np.int64) for c in EVENT_COLUMNS.split()])
            for field in fields.split():
                digests.add(f"events.{name}.{field}", rows.field(kind, field))
    return {"games": games, **digests.parts(), **counts}


def bot(policy, scenario, **options):
    """A policy's actions over whole games, as the last team, whose frame is turned, against the driver."""
    arena = envs.Arena(scenario, 8, **options)
    driver, digests, seating = Driver(arena.layout), Digests(), envs.Seating(arena)
    seating.seat(policy, arena.teams[-1].id, seed=7)

    def choose(step):
        actions = seating.act(driver(step.observations, step.masks))
        digests.add("actions", actions[:, arena.teams[-1].units])
        return actions

    return {"ticks": sum(1 for _ in _whole_games(arena, choose)), **digests.parts()}


def ghost(policy, scenario):
    """Likewise for the ghost of three games of `goap-v0` against itself."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(3):
            envs.record("goap-v0", "goap-v0", scenario=scenario, seed=seed).save(Path(folder) / f"{seed}.fogreplay")
        return bot(f"{policy}:{folder}", scenario)


def logits(policy, scenario):
    """A learned policy's logits and values in games that the driver plays, so that no rounding can steer them."""
    arena = envs.Arena(scenario, 2)
    driver, player = Driver(arena.layout), envs.make_policy(policy)
    outputs, found = [], {"logits": [], "values": []}

    def overhear(module, inputs, output):
        first = output[0] if isinstance(output, tuple) else output
        if isinstance(first, torch.Tensor) and first.shape[-1:] == (NUM_ACTIONS,):
            outputs.append(first.reshape(-1, NUM_ACTIONS).numpy().copy())

    step = arena.reset(seed=2024)
    # No public name gives logits. A hook on all modules finds them, whatever the network is called.
    with torch.nn.modules.module.register_module_forward_hook(overhear):
        for tick in range(60):
            outputs.clear()
            player.act(arena.teams[1].world_state)
            if tick % 6 == 0:
                notes = [session for world in (0, 1) for session in player.explain(world)]
                # A compiled head is no module, so there the largest probability stands in.
                found["logits"].append(outputs[0] if outputs else [max(n["probabilities"].values()) for n in notes])
                found["values"].append([note["value"] for note in notes])
            step = arena.step(driver(step.observations, step.masks))
    return {name: np.array(rows, np.float32) for name, rows in found.items()}


def evaluation(policy, opponent, scenario, games, **options):
    result = evaluate(policy, opponent, scenario, games, seed=3, **options)
    digests = Digests()
    digests.add("game_seeds", result.game_seeds)
    digests.add("seats", result.seats)
    totals = {name: getattr(result, name) for name in ("wins", "draws", "losses", "illegal", "opponent_illegal")}
    return {
        **totals,
        **digests.parts(),
        "score": round(float(result.score), 6),
        "interval": [round(float(end), 6) for end in (result.low, result.high)],
        "games": " ".join(
            f"{''.join(map(str, ranks))}@{ticks}" for ranks, ticks in zip(result.ranks, result.ticks, strict=True)
        ),
    }


def gymnasium_id(name, batched):
    """The truth while the id's default opponents and allies play round a character that stands still."""
    env = gymnasium.make_vec(name, 4) if batched else gymnasium.make(name)
    digests = Digests()
    env.reset(seed=5)
    for _ in range(40):
        observation, reward, terminated, *_ = env.step(np.zeros(4, int) if batched else 0)
        digests.add("observations", observation)
        digests.add("rewards", np.float32(reward))
        digests.add("state", env.unwrapped.arena.state())
        if not batched and terminated:
            env.reset()
    return digests.parts()


def pettingzoo_id(name):
    """No policy is seated by default, so the caller has every agent."""
    env, digests = pettingzoo.make("parallel", name), Digests()
    driver = Driver(env.unwrapped.arena.layout)
    observations, infos = env.reset(seed=5)
    for _ in range(40):
        if not env.agents:
            observations, infos = env.reset()
        seen = np.array([[observations[agent] for agent in env.agents]])
        masks = np.array([[infos[agent]["action_mask"] for agent in env.agents]], bool)
        observations, rewards, _, _, infos = env.step(dict(zip(env.agents, driver(seen, masks)[0], strict=True)))
        digests.add("observations", seen)
        digests.add("rewards", np.float32(list(rewards.values())))
        digests.add("state", env.state())
    turn_by_turn = pettingzoo.make("aec", name).possible_agents
    return {"agents": " ".join(env.possible_agents), "aec_agents": " ".join(turn_by_turn), **digests.parts()}


def _cases(*calls):
    """Each is named by its arguments."""
    return {" ".join([*map(str, c.args), *(f"{k}={v}" for k, v in c.keywords.items())]): c for c in calls}


_ALL = [*SCENARIOS, "ctf-v0", "recon-v0"]
_IDS = [*_ALL, "scenario-v0"]
CASES = {
    "values": _cases(*(partial(values, name) for name in _ALL)),
    "pools": _cases(*(partial(pool, name, maps) for name in _ALL for maps in ("fixed", "train", "test", "mixed"))),
    "games": _cases(
        *(partial(game, name) for name in _ALL),
        partial(game, "skirmish-v0", vision="full"),
        partial(game, "control-v0", vision="full", max_cycles=60),
        partial(game, "duel-v0", maps="mixed"),
        partial(game, "skirmish-v0", maps="test"),
    ),
    "bots": _cases(
        *(partial(bot, policy, name) for policy in BOTS for name in SCENARIOS),
        *(
            partial(bot, policy, "ctf-v0")
            for policy in ("rush-v0", "utility-v0", "utility-v1", "goap-v1", "phantom-v2")
        ),
        *(partial(bot, policy, "recon-v0") for policy in ("utility-v1", "goap-v1")),
        *(partial(bot, f"{name}:{level}", "skirmish-v0") for name in ("goap-v1", "utility-v1") for level in LEVELS),
        partial(bot, "goap-v1", "control-v0", vision="private", radio=(False, True)),
    ),
    "ghosts": _cases(
        *(partial(ghost, policy, "skirmish-v0") for policy in ("phantom-v0", "phantom-v1", "phantom-v2")),
        *(partial(ghost, policy, "raid-v0") for policy in ("phantom-v1", "phantom-v2")),
    ),
    "tunings": _cases(partial(tuning, "utility-v0"), partial(tuning, "goap-v0")),
    "tricks": _cases(
        *(partial(bot, policy, name) for policy in [*TRICKS, "tricks-v0"] for name in SCENARIOS),
        partial(bot, "tricks-v0", "ctf-v0"),
        *(partial(bot, policy, name, maps="test") for policy in TRICKS for name in ("skirmish-v0", "control-v0")),
    ),
    "searched": _cases(*(partial(searched, policy) for policy in TRICKS)),
    "logits": _cases(
        *(partial(logits, "champion-v0", name) for name in SCENARIOS[:4]),
        partial(logits, "champion-v1", "control-v0"),
        partial(logits, "champion-v2", "control-v0"),
    ),
    "evaluations": _cases(
        partial(evaluation, "utility-v0", "rush-v0", "duel-v0", 16),
        partial(evaluation, "utility-v0:easy", "random-v0", "duel-v0", 8, maps="mixed", swap_sides=False),
        partial(evaluation, "goap-v0", "utility-v0:medium", "control-v0", 8),
        partial(evaluation, "phantom-v0", "oracle-v0", "duel-v0", 8),
        partial(evaluation, "phantom-v1", "oracle-v1", "control-v0", 8),
        partial(evaluation, "rush-v0", "random-v0", "royale-v0", 6),
    ),
    "champion_evaluations": _cases(partial(evaluation, "champion-v0", "utility-v0", "duel-v0", 40)),
    "gymnasium_ids": _cases(
        *(partial(gymnasium_id, f"fogline/{name.capitalize()}", batched=b) for name in _IDS for b in (False, True))
    ),
    "pettingzoo_ids": _cases(*(partial(pettingzoo_id, f"fogline/{name}") for name in _IDS)),
}


def stored(group):
    """Case -> part -> golden value."""
    if group == "logits":
        return {path.stem.replace("+", " "): dict(np.load(path)) for path in sorted((DATA / group).glob("*.npz"))}
    path = DATA / f"{group}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
