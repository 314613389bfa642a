"""`TeamNetwork.pooled` and `TeamNetwork.logits` with their gradients, each in one pass that skips absent units."""

from typing import Any

import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import BLOCK, gated, load, store, total, zeros
from fogline.agents.networks.numba.steering import begin_logits, begin_slopes, pull_slopes, steer
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.steering import GAITS
from fogline.agents.networks.team_cues import BEARINGS_AT, FOR_ALLIES, POINTERS, POOLS, PRESENT_AT, UNIT_WIDTH
from fogline.envs.actions import CAST, NUM_ACTIONS, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.jit.compiler import at, kernel
from fogline.envs.observations.fields import CASTER_ROW, FIXED_ROWS
from fogline.envs.support.columns import Array

assert UNIT_WIDTH % 2 == 0
_PULLS_AT = NUM_ACTIONS + 1
_CONTEXT_AT = _PULLS_AT + GAITS * POINTERS.shape[1]


class Pooled(torch.autograd.Function):
    """Absent units' rows of the embeddings, and of their gradient, are never written or read."""

    @staticmethod
    def forward(context: Any, units: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        rows, width = len(units), len(weight)
        embeddings, pools = units.new_empty(rows, FIXED_ROWS, width), units.new_empty(rows, POOLS * width)
        _pool(*arrays(units, weight.T, embeddings, pools))
        context.save_for_backward(units, embeddings)
        return embeddings, pools

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[None, Tensor]:
        of_weight = slopes[0].new_zeros(UNIT_WIDTH, slopes[0].shape[2])
        _pool_slopes(*arrays(*context.saved_tensors, *slopes, of_weight))
        return None, of_weight.T


class Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """From the trunk's outputs, the embeddings, the scorer's weight, and the cues `own`, `units` and `frame`."""
        logits = inputs[0].new_empty(len(inputs[0]), NUM_ACTIONS)
        _logits(*arrays(*inputs, logits))
        context.save_for_backward(*inputs)
        return logits, inputs[0][:, NUM_ACTIONS].clone()

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        outputs, embeddings, scorer, *_ = inputs = context.saved_tensors
        results = torch.empty_like(outputs), torch.empty_like(embeddings), torch.zeros_like(scorer)
        _logit_slopes(*arrays(*inputs, *slopes, *results))
        return *results, None, None, None


@kernel
def _pool(units: Array, weight: Array, embeddings: Array, pools: Array) -> None:
    width = weight.shape[1]
    for row in range(len(units)):
        for block in range(0, width, BLOCK):
            nearest = enemies = allies = zeros()
            for unit in range(FIXED_ROWS):
                cues = units[row, unit]
                if not cues[PRESENT_AT]:
                    continue
                even = odd = zeros()  # Two sums, as each step of one must wait for the last.
                for cue in range(0, UNIT_WIDTH, 2):
                    even += load(weight, cue * width + block) * cues[cue]
                    odd += load(weight, (cue + 1) * width + block) * cues[cue + 1]
                embedding = even + odd
                store(embeddings[row, unit], block, embedding)
                active = gated(embedding, embedding)
                nearest = active if unit == 0 else nearest
                if unit < CASTER_ROW:
                    enemies += active
                else:
                    allies += active
            store(pools[row], block, nearest)
            store(pools[row], width + block, enemies)
            store(pools[row], 2 * width + block, allies)


@kernel
def _pool_slopes(units: Array, embeddings: Array, of_embeddings: Array, of_pools: Array, of_weight: Array) -> None:
    width = of_weight.shape[1]
    for row in range(len(units)):
        for unit in range(FIXED_ROWS):
            cues = units[row, unit]
            for block in range(0, width if cues[PRESENT_AT] else 0, BLOCK):
                slope = load(of_pools[row], (1 if unit < CASTER_ROW else 2) * width + block)
                slope = slope + load(of_pools[row], block) if unit == 0 else slope
                slope = gated(slope, load(embeddings[row, unit], block)) + load(of_embeddings[row, unit], block)
                for cue in range(UNIT_WIDTH):
                    store(of_weight, cue * width + block, load(of_weight, cue * width + block) + slope * cues[cue])


@kernel
def _logits(
    outputs: Array, embeddings: Array, scorer: Array, own: Array, units: Array, frames: Array, logits: Array
) -> None:
    for row in range(len(outputs)):
        out, frame = logits[row], at(frames[row])
        begin_logits(outputs[row], outputs[row, _PULLS_AT:], frame, own[row], POINTERS, out)
        for block in range(0, scorer.shape[1], BLOCK):
            context = load(outputs[row], _CONTEXT_AT + block)
            along_x = along_y = zeros()
            for unit in range(FIXED_ROWS):
                cues = units[row, unit]
                if not cues[PRESENT_AT]:
                    continue
                joint = load(embeddings[row, unit], block) + context
                joint = gated(joint, joint)
                along_x, along_y = along_x + joint * cues[BEARINGS_AT], along_y + joint * cues[BEARINGS_AT + 1]
                for skill in range(SKILL_SLOTS):
                    if (own[row, FOR_ALLIES[skill]] > 0) == (unit >= CASTER_ROW):
                        out[CAST + skill * TARGET_SLOTS + unit % TARGET_SLOTS] += total(
                            joint * load(scorer[skill], block)
                        )
            for gait in range(GAITS):
                weights = load(scorer[SKILL_SLOTS + gait], block)
                steer(out, gait, frame, total(along_x * weights), total(along_y * weights))


@kernel
def _logit_slopes(
    outputs: Array,
    embeddings: Array,
    scorer: Array,
    own: Array,
    units: Array,
    frames: Array,
    of_logits: Array,
    of_values: Array,
    of_outputs: Array,
    of_embeddings: Array,
    of_scorer: Array,
) -> None:
    for row in range(len(outputs)):
        given, out, frame = of_logits[row], of_outputs[row], at(frames[row])
        begin_slopes(given, frame, own[row], POINTERS, out, out[_PULLS_AT:])
        out[NUM_ACTIONS] = of_values[row]
        pulls = pull_slopes(given, 0, frame), pull_slopes(given, 1, frame), pull_slopes(given, 2, frame)
        for block in range(0, scorer.shape[1], BLOCK):
            context = load(outputs[row], _CONTEXT_AT + block)
            along_x = along_y = of_x = of_y = of_context = zeros()
            for gait in range(GAITS):
                weights = load(scorer[SKILL_SLOTS + gait], block)
                of_x, of_y = of_x + weights * pulls[gait][0], of_y + weights * pulls[gait][1]
            for unit in range(FIXED_ROWS):
                cues = units[row, unit]
                if not cues[PRESENT_AT]:
                    continue
                raw = load(embeddings[row, unit], block) + context
                joint, x, y = gated(raw, raw), cues[BEARINGS_AT], cues[BEARINGS_AT + 1]
                along_x, along_y, of_joint = along_x + joint * x, along_y + joint * y, of_x * x + of_y * y
                for skill in range(SKILL_SLOTS):
                    if (own[row, FOR_ALLIES[skill]] > 0) == (unit >= CASTER_ROW):
                        slope = given[CAST + skill * TARGET_SLOTS + unit % TARGET_SLOTS]
                        of_joint += load(scorer[skill], block) * slope
                        store(of_scorer[skill], block, load(of_scorer[skill], block) + joint * slope)
                of_raw = gated(of_joint, raw)
                store(of_embeddings[row, unit], block, of_raw)
                of_context += of_raw
            store(out, _CONTEXT_AT + block, of_context)
            for gait in range(GAITS):
                sums = of_scorer[SKILL_SLOTS + gait]
                store(sums, block, load(sums, block) + along_x * pulls[gait][0] + along_y * pulls[gait][1])
