"""`TeamNetwork.pooled` and `TeamNetwork.logits` with their gradients, each in one pass that skips absent units."""

from typing import Any

import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import BLOCK, gated, load, store, total, zeros
from fogline.agents.networks.numba.steering import begin_gradients, begin_logits, pull_gradients, steer
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.steering import GAITS
from fogline.agents.networks.team_features import BEARINGS_AT, FOR_ALLIES, POINTERS, POOLS, PRESENT_AT, UNIT_WIDTH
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
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        weight_gradient = gradients[0].new_zeros(UNIT_WIDTH, gradients[0].shape[2])
        _pool_gradients(*arrays(*context.saved_tensors, *gradients, weight_gradient))
        return None, weight_gradient.T


class Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """From the trunk's outputs, the embeddings, the scorer's weight, and `own`, `units` and `frame`."""
        logits = inputs[0].new_empty(len(inputs[0]), NUM_ACTIONS)
        _logits(*arrays(*inputs, logits))
        context.save_for_backward(*inputs)
        return logits, inputs[0][:, NUM_ACTIONS].clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        outputs, embeddings, scorer, *_ = inputs = context.saved_tensors
        results = torch.empty_like(outputs), torch.empty_like(embeddings), torch.zeros_like(scorer)
        _logit_gradients(*arrays(*inputs, *gradients, *results))
        return *results, None, None, None


@kernel
def _pool(units: Array, weight: Array, embeddings: Array, pools: Array) -> None:
    width = weight.shape[1]
    for row in range(len(units)):
        for block in range(0, width, BLOCK):
            nearest = enemies = allies = zeros()
            for unit in range(FIXED_ROWS):
                features = units[row, unit]
                if not features[PRESENT_AT]:
                    continue
                even = odd = zeros()  # Two sums, as each step of one must wait for the last.
                for feature in range(0, UNIT_WIDTH, 2):
                    even += load(weight, feature * width + block) * features[feature]
                    odd += load(weight, (feature + 1) * width + block) * features[feature + 1]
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
def _pool_gradients(
    units: Array, embeddings: Array, embeddings_gradient: Array, pools_gradient: Array, weight_gradient: Array
) -> None:
    width = weight_gradient.shape[1]
    for row in range(len(units)):
        for unit in range(FIXED_ROWS):
            features = units[row, unit]
            for block in range(0, width if features[PRESENT_AT] else 0, BLOCK):
                gradient = load(pools_gradient[row], (1 if unit < CASTER_ROW else 2) * width + block)
                gradient = gradient + load(pools_gradient[row], block) if unit == 0 else gradient
                gradient = gated(gradient, load(embeddings[row, unit], block))
                gradient += load(embeddings_gradient[row, unit], block)
                for feature in range(UNIT_WIDTH):
                    start = feature * width + block
                    store(weight_gradient, start, load(weight_gradient, start) + gradient * features[feature])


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
                features = units[row, unit]
                if not features[PRESENT_AT]:
                    continue
                joint = load(embeddings[row, unit], block) + context
                joint = gated(joint, joint)
                along_x, along_y = along_x + joint * features[BEARINGS_AT], along_y + joint * features[BEARINGS_AT + 1]
                for skill in range(SKILL_SLOTS):
                    if (own[row, FOR_ALLIES[skill]] > 0) == (unit >= CASTER_ROW):
                        out[CAST + skill * TARGET_SLOTS + unit % TARGET_SLOTS] += total(
                            joint * load(scorer[skill], block)
                        )
            for gait in range(GAITS):
                weights = load(scorer[SKILL_SLOTS + gait], block)
                steer(out, gait, frame, total(along_x * weights), total(along_y * weights))


@kernel
def _logit_gradients(
    outputs: Array,
    embeddings: Array,
    scorer: Array,
    own: Array,
    units: Array,
    frames: Array,
    logits_gradient: Array,
    values_gradient: Array,
    outputs_gradient: Array,
    embeddings_gradient: Array,
    scorer_gradient: Array,
) -> None:
    for row in range(len(outputs)):
        given, out, frame = logits_gradient[row], outputs_gradient[row], at(frames[row])
        begin_gradients(given, frame, own[row], POINTERS, out, out[_PULLS_AT:])
        out[NUM_ACTIONS] = values_gradient[row]
        pulls = pull_gradients(given, 0, frame), pull_gradients(given, 1, frame), pull_gradients(given, 2, frame)
        for block in range(0, scorer.shape[1], BLOCK):
            context = load(outputs[row], _CONTEXT_AT + block)
            along_x = along_y = x_gradient = y_gradient = context_gradient = zeros()
            for gait in range(GAITS):
                weights = load(scorer[SKILL_SLOTS + gait], block)
                x_gradient, y_gradient = x_gradient + weights * pulls[gait][0], y_gradient + weights * pulls[gait][1]
            for unit in range(FIXED_ROWS):
                features = units[row, unit]
                if not features[PRESENT_AT]:
                    continue
                raw = load(embeddings[row, unit], block) + context
                joint, x, y = gated(raw, raw), features[BEARINGS_AT], features[BEARINGS_AT + 1]
                along_x, along_y = along_x + joint * x, along_y + joint * y
                joint_gradient = x_gradient * x + y_gradient * y
                for skill in range(SKILL_SLOTS):
                    if (own[row, FOR_ALLIES[skill]] > 0) == (unit >= CASTER_ROW):
                        gradient = given[CAST + skill * TARGET_SLOTS + unit % TARGET_SLOTS]
                        joint_gradient += load(scorer[skill], block) * gradient
                        store(scorer_gradient[skill], block, load(scorer_gradient[skill], block) + joint * gradient)
                raw_gradient = gated(joint_gradient, raw)
                store(embeddings_gradient[row, unit], block, raw_gradient)
                context_gradient += raw_gradient
            store(out, _CONTEXT_AT + block, context_gradient)
            for gait in range(GAITS):
                sums = scorer_gradient[SKILL_SLOTS + gait]
                store(sums, block, load(sums, block) + along_x * pulls[gait][0] + along_y * pulls[gait][1])
