"""The `entity` network's cues, and its logits with their gradient, each in one pass."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import BLOCK, gated, load, store, total, zeros
from fogline.agents.networks.numba.steering import begin_logits, begin_slopes
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.slot_parts import Cues, TargetScorer
from fogline.agents.networks.steering import GAITS
from fogline.agents.torch_state import torch_defaults
from fogline.envs.actions import CAST, NUM_ACTIONS, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.jit.compiler import at, inline, kernel
from fogline.envs.observations.layout import NUM_OBSERVED
from fogline.envs.support.columns import Array

assert TargetScorer.width == BLOCK
assert NUM_OBSERVED % BLOCK == 0
with torch_defaults(), torch.random.fork_rng(devices=[]):
    _FIELDS = TargetScorer().slot_columns.view(TARGET_SLOTS, -1).numpy()
    _CUES = Cues()
_COLUMNS, _LEVELS = _CUES.threshold_columns.numpy(), _CUES.thresholds.numpy()
_POINTER_COLUMNS = _CUES.pointer_columns.view(2, -1).numpy()
_POINTERS = np.arange(_POINTER_COLUMNS.size).reshape(2, -1)
_COUNT = _POINTERS.shape[1]
_PULLS_AT = NUM_ACTIONS + 1
_CONTEXT_AT = _PULLS_AT + GAITS * _COUNT
_ZERO, _ONE, _TINY = np.array([0, 1, 1e-8], np.float32)


@kernel
def write_cues(observations: Array, rows: Array, steps_per_unit: Array, inputs: Array, vectors: Array) -> None:
    for number in range(len(rows)):
        seen, out, unit = observations[at(rows[number])], inputs[number], vectors[number]
        for start in range(0, NUM_OBSERVED, BLOCK):
            store(out, start, load(seen, start))
        for pointer in range(_COUNT):
            x, y = seen[at(_POINTER_COLUMNS[0, pointer])], seen[at(_POINTER_COLUMNS[1, pointer])]
            scale = _ONE / np.sqrt(x * x + y * y + _TINY)
            unit[0, pointer], unit[1, pointer] = x * scale, y * scale
            out[NUM_OBSERVED + pointer] = (x * unit[0, 0] + y * unit[1, 0]) * scale
        for step in range(len(_LEVELS)):
            above = seen[at(_COLUMNS[step])] * steps_per_unit[step] - _LEVELS[step]
            out[NUM_OBSERVED + _COUNT + step] = min(max(above, _ZERO), _ONE)


class Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """From the trunk's outputs, the scorer's two weights, the first transposed, and the two cues, flat."""
        logits = inputs[0].new_empty(len(inputs[0]), NUM_ACTIONS)
        _logits(*arrays(*inputs, logits))
        context.save_for_backward(*inputs)
        return logits, inputs[0][:, NUM_ACTIONS].clone()

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        outputs, embedder, scorer, *_ = inputs = context.saved_tensors
        results = torch.empty_like(outputs), embedder.new_zeros(embedder.shape), torch.zeros_like(scorer)
        _slopes(*arrays(*inputs, *slopes, *results))
        return *results, None, None


@inline
def _joint(outputs: Array, embedder: Array, seen: Array, target: int) -> Any:
    joint = load(outputs, _CONTEXT_AT)
    for field in range(_FIELDS.shape[1]):
        joint += load(embedder, field * BLOCK) * seen[at(_FIELDS[target, field])]
    return joint


@kernel
def _logits(outputs: Array, embedder: Array, scorer: Array, inputs: Array, vectors: Array, logits: Array) -> None:
    for row in range(len(outputs)):
        begin_logits(outputs[row], outputs[row, _PULLS_AT:], 0, vectors[row], _POINTERS, logits[row])
        for target in range(TARGET_SLOTS):
            raw = _joint(outputs[row], embedder, inputs[row], target)
            for skill in range(SKILL_SLOTS):
                logits[row, CAST + skill * TARGET_SLOTS + target] += total(gated(raw, raw) * load(scorer[skill], 0))


@kernel
def _slopes(
    outputs: Array,
    embedder: Array,
    scorer: Array,
    inputs: Array,
    vectors: Array,
    of_logits: Array,
    of_values: Array,
    of_outputs: Array,
    of_embedder: Array,
    of_scorer: Array,
) -> None:
    for row in range(len(outputs)):
        out, seen, of_context = of_outputs[row], inputs[row], zeros()
        begin_slopes(of_logits[row], 0, vectors[row], _POINTERS, out, out[_PULLS_AT:])
        out[NUM_ACTIONS] = of_values[row]
        for target in range(TARGET_SLOTS):
            raw, of_joint = _joint(outputs[row], embedder, seen, target), zeros()
            for skill in range(SKILL_SLOTS):
                slope = of_logits[row, CAST + skill * TARGET_SLOTS + target]
                of_joint += load(scorer[skill], 0) * slope
                store(of_scorer[skill], 0, load(of_scorer[skill], 0) + gated(raw, raw) * slope)
            of_raw = gated(of_joint, raw)
            of_context += of_raw
            for field in range(_FIELDS.shape[1]):
                store(of_embedder[field], 0, load(of_embedder[field], 0) + of_raw * seen[at(_FIELDS[target, field])])
        store(out, _CONTEXT_AT, of_context)
