"""A network as an ONNX model, with its description and test vectors."""

import json
import logging
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.base import Network
from fogline.agents.neural import NeuralPolicy
from fogline.agents.observation import BOOK, Arrays, as_rows
from fogline.agents.onnx import FORMAT, HEADER, MASK, MEMORY, NEXT_MEMORY, SPEECH, VERSION, input_name
from fogline.agents.signals import MESSAGES
from fogline.agents.stand_ins import with_idle_mods
from fogline.agents.torch_state import torch_defaults
from fogline.envs import Arena, Scenario, Seating
from fogline.envs.actions import action_label
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.observations.entities_v1_fields import PARTS
from fogline.envs.observations.fields import CHANNELS, FIXED_ROWS, ME, OBJECTIVES, SKILLS, UNITS, grid_me
from fogline.envs.support.errors import InputError, described
from fogline.envs.support.files import atomic_file, write_atomically, written_together
from fogline.envs.support.limits import MAX_SKILLS, MAX_TARGETS
from fogline.envs.tables.rules import Rules, rules_of

TOLERANCE = 1e-4
_ILLEGAL = -1e9
_WORLDS, _TICKS, _EVERY = 4, 40, 8  # The test vectors are every eighth tick of the start of four games.
# By network: the parts of the observation of which it takes any number of rows, and how many of those it indexes.
_INDEXED_ROWS = {
    "team": {"units": FIXED_ROWS, "objectives": OBJECTIVE_SLOTS},
    "skill": {
        "enemies": MAX_TARGETS,
        "allies": MAX_TARGETS,
        "skills": MAX_SKILLS,
        "goals": OBJECTIVE_SLOTS,
        "places": 1,
        BOOK: MAX_SKILLS,
    },
}
_ENTITIES = {"me": ME, "units": UNITS, "objectives": OBJECTIVES, "skills": SKILLS}

Axes = dict[str, dict[int, str]]  # by input: the axes that may have any length, and what they count


class _Graph(nn.Module):
    """The network with the model's inputs: the observation's parts in the order of `keys`, the mask, and any memory."""

    def __init__(self, network: Network, keys: list[Any]) -> None:
        super().__init__()
        self.network, self.keys = network, keys
        self.indexed_rows = _INDEXED_ROWS.get(network.spec.kind, {})
        if self.indexed_rows and (speakers := network.observation.signals.speakers):
            self.indexed_rows = self.indexed_rows | {MESSAGES: speakers}

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        spec, count = self.network.spec, len(self.keys)
        observations, (masks, *memory) = dict(zip(self.keys, inputs[:count], strict=True)), inputs[count:]
        for key, rows in self.indexed_rows.items():  # A row of zeros is an empty slot, so these change no output.
            observations[key] = nn.functional.pad(observations[key], (0, 0, 0, rows))
        if BOOK in self.indexed_rows:
            observations[BOOK] = observations[BOOK][:, :MAX_SKILLS]
        logits, values, next_memory = self.network(observations, *memory)
        logits, speech = self.network.observation.signals.split(logits)
        logits = logits[:, : masks.shape[1]].masked_fill(~(masks | spec.blind), _ILLEGAL)
        further = (each for each in (next_memory, speech) if each is not None)
        return logits, logits.amax(1) if spec.q_values else values, *further


@torch_defaults()
def write_onnx(path: Path, network: Network, scenario: Scenario, origin: Mapping[str, Any]) -> None:
    """Write the model, and beside it its description and test vectors, if it agrees with torch on those."""
    import onnxruntime

    observations, others = _played(network, scenario)
    inputs = {input_name(key): part for key, part in observations.items()} | others
    graph, names = _Graph(network, list(observations)).eval(), ["logits", "value"]
    names += [NEXT_MEMORY] * bool(network.spec.memory) + [SPEECH] * bool(network.observation.signals.symbols)
    with torch.no_grad():
        outputs = dict(zip(names, map(np.asarray, graph(list(map(torch.from_numpy, inputs.values())))), strict=True))
    axes, rules = _free_axes(graph, [*inputs, *outputs]), rules_of(scenario)
    model, skills = _traced(graph, inputs, names, axes), [f"skill_{slot}" for slot in range(rules.skill_slots)]
    description = {
        "format": FORMAT,
        "version": VERSION,
        "origin": dict(origin),
        "greedy": network.spec.q_values,
        "network": network.spec.kind,
        "actions": network.observation.num_actions,
        "scales": _scales(network.observation.name, rules),
        **network.observation.header(),
        "action_names": [action_label(action, skills, rules.target_slots) for action in range(rules.num_actions)],
        "inputs": {name: _form(array, axes[name]) for name, array in inputs.items()},
        "outputs": {name: _form(array, axes[name]) for name, array in outputs.items()},
    }
    model.metadata_props.add(key=HEADER, value=json.dumps(description))
    for node in model.graph.node:  # They hold the paths of this machine's source files.
        del node.metadata_props[:]

    content = model.SerializeToString()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # Only errors: it would warn of each constant that it cannot fold.
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    found = session.run(names, {each.name: inputs[each.name] for each in session.get_inputs()})
    error = max(float(abs(ours - theirs).max()) for ours, theirs in zip(outputs.values(), found, strict=True))
    if not error <= TOLERANCE * max(1, abs(outputs["logits"][inputs[MASK]]).max()):
        raise InputError(f"this network's ONNX model differs from it by {error:.2g}, so nothing was written")
    with written_together():
        with atomic_file(path.with_suffix(".vectors.npz")) as file:
            np.savez_compressed(file, allow_pickle=False, **inputs, **outputs)
        write_atomically(path.with_suffix(".onnx.json"), json.dumps(description, indent=1) + "\n")
        write_atomically(path, content)


def _scales(observation: str, rules: Rules) -> dict[str, list[float]] | None:
    """Of a built-in `Dict`, by key. Those of `slots` differ between networks, and come from its own header."""
    grid = {"grid": CHANNELS, "me": grid_me(rules.target_slots, rules.skill_slots)[0]}
    parts = {"entities": _ENTITIES, "entities-v1": PARTS, "grid": grid}.get(observation, {})
    return {key: fields.scale.tolist() for key, fields in parts.items()} or None


def _free_axes(graph: _Graph, names: list[str]) -> Axes:
    axes = {name: {0: "kits" if name == input_name(BOOK) else "batch"} for name in names}
    for key in graph.indexed_rows:
        axes[input_name(key)][1] = "rows"
    if graph.network.observation.shape is None:
        axes[MASK][1] = axes["logits"][1] = "actions"
    return axes


def _played(network: Network, scenario: Scenario) -> tuple[Arrays, Arrays]:
    """Rows of observations, and of the other inputs, from the policy's own games."""
    if not all(mod.has_code for mod in scenario.mods):
        scenario = with_idle_mods(scenario)
    arena, policy = Arena(scenario, _WORLDS, threads=1, backend="numpy"), NeuralPolicy(network)
    seating, state, seen, others = Seating(arena), arena.teams[0].world_state.apart()[0], [], []
    for team in arena.teams:
        seating.seat(policy, team.id)
    arena.reset(seed=0)
    for tick in range(_TICKS + 1):
        if tick % _EVERY == 0:
            seen.append(as_rows(network.observation(state)))
            memory = {MEMORY: policy.memory.load(state).recalled} if network.spec.memory else {}
            others.append(as_rows({MASK: np.array(state.masks), **memory}))
        arena.step(seating.act())
    observations, rest = ({key: np.concatenate([t[key] for t in each]) for key in each[0]} for each in (seen, others))
    return observations | network.observation.book_for(arena.rules), rest


def _traced(graph: _Graph, inputs: Arrays, outputs: list[str], axes: Axes) -> Any:
    batch, shapes, example = torch.export.Dim("batch"), [], []
    for name, array in inputs.items():
        shapes.append({axis: batch if what == "batch" else torch.export.Dim.AUTO for axis, what in axes[name].items()})
        # The tracer takes a length of 1 for a constant.
        room = [(0, int(length == 1 and axis in axes[name])) for axis, length in enumerate(array.shape)]
        example.append(torch.from_numpy(np.pad(array, room)))
    with warnings.catch_warnings(action="ignore"), ExitStack() as cleanup:
        cleanup.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.WARNING)
        try:
            # The exporter's optimiser takes an added 1e-8 for 0, and so lets in divisions by zero.
            options: dict[str, Any] = {"input_names": list(inputs), "output_names": outputs, "optimize": False}
            program = torch.onnx.export(
                graph, (example,), dynamo=True, dynamic_shapes=(shapes,), verbose=False, **options
            )
        except Exception as error:
            cause = described(error.__cause__ or error).partition("\n")[0]
            raise InputError(f"torch cannot export this network to ONNX: {cause}") from error
    assert program is not None
    model = program.model_proto
    if any(not each.type.tensor_type.shape.dim[0].dim_param for each in model.graph.input):
        raise InputError("this network takes only one batch size once it is traced: use x.shape[0] in place of len(x)")
    return model


def _form(array: np.ndarray, axes: dict[int, str]) -> dict[str, Any]:
    return {"type": array.dtype.name, "shape": [axes.get(axis, length) for axis, length in enumerate(array.shape)]}
