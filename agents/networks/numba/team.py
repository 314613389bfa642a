"""`TeamNetwork.pooled` and `TeamNetwork.logits` with their gradients, each in one pass that skips absent units."""

from typing import Any

import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import gated, load, nonzero, store, total, width_as_type, zeros
from fogline.agents.networks.numba.sparse import add_outer, add_product, add_to
from fogline.agents.networks.numba.steering import add_attraction_gradient, write_plain_gradients, write_plain_logits
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.products import Products
from fogline.agents.networks.steering import GAITS
from fogline.agents.networks.team_features import (
    BEARINGS_AT,
    FOR_ALLIES,
    OWN_WIDTH,
    POINTERS,
    POOLS,
    PRESENT_AT,
    UNIT_WIDTH,
)
from fogline.envs.actions import CAST, NUM_ACTIONS, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.jit.compiler import at, inline, kernel, lowest_bit
from fogline.envs.observations.fields import CASTER_ROW, FIXED_ROWS
from fogline.envs.support.columns import Array

_CASTS = NUM_ACTIONS - CAST
_PULLS_AT = NUM_ACTIONS + 1
_CONTEXT_AT = _PULLS_AT + GAITS * POINTERS.shape[1]


class Pooled(torch.autograd.Function):
    """Absent units' rows of the embeddings, and of their gradient, are never written or read."""

    @staticmethod
    def forward(context: Any, products: Products, own: Tensor, units: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        """`weight` is (features, width). It gives the trunk's inputs as the `products` take them, and embeddings."""
        rows, width = len(units), weight.shape[1]
        embeddings = own.new_empty(rows, FIXED_ROWS, width)
        joined = own.new_empty(products.padded_rows(rows), OWN_WIDTH + POOLS * width, dtype=products.precision)
        _pool(width_as_type(width), *arrays(own, units, weight, embeddings, joined))
        context.save_for_backward(units, embeddings)
        return joined, embeddings

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        width = gradients[1].shape[2]
        weight_gradient = gradients[1].new_zeros(UNIT_WIDTH, width)
        _pool_gradients(width_as_type(width), *arrays(*context.saved_tensors, *gradients, weight_gradient))
        return None, None, None, weight_gradient


class Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """From the trunk's outputs, the embeddings, the scorer's weight, and `own`, `units` and `frame`."""
        logits, values = inputs[0].new_empty(len(inputs[0]), NUM_ACTIONS), inputs[0].new_empty(len(inputs[0]))
        _logits(width_as_type(inputs[2].shape[1]), *arrays(*inputs, logits, values))
        context.save_for_backward(*inputs)
        return logits, values

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        outputs, embeddings, scorer, *_ = inputs = context.saved_tensors
        results = torch.empty_like(outputs), torch.empty_like(embeddings), torch.zeros_like(scorer)
        _logit_gradients(width_as_type(scorer.shape[1]), *arrays(*inputs, *gradients, *results))
        return *results, None, None, None


@kernel
def _pool(width: tuple[int, ...], own: Array, units: Array, weight: Array, embeddings: Array, joined: Array) -> None:
    zero, size = zeros(width), weight.shape[1]
    for row in range(len(units)):
        nearest = enemies = allies = zero
        for unit in range(FIXED_ROWS):
            features = units[row, unit]
            if not features[PRESENT_AT]:
                continue
            embedding = add_product(zero, features, nonzero(load(features, 0, UNIT_WIDTH)), weight)
            store(embeddings[row, unit], 0, embedding)
            active = gated(embedding, embedding)
            nearest = active if unit == 0 else nearest
            if unit < CASTER_ROW:
                enemies += active
            else:
                allies += active
        store(joined[row], 0, load(own[row], 0, OWN_WIDTH))
        store(joined[row], OWN_WIDTH, nearest)
        store(joined[row], OWN_WIDTH + size, enemies)
        store(joined[row], OWN_WIDTH + 2 * size, allies)
    joined[len(own) :] = 0


@kernel
def _pool_gradients(
    width: tuple[int, ...],
    units: Array,
    embeddings: Array,
    joined_gradient: Array,
    embeddings_gradient: Array,
    weight_gradient: Array,
) -> None:
    zero, size = zeros(width), weight_gradient.shape[1]
    for row in range(len(units)):
        for unit in range(FIXED_ROWS):
            features = units[row, unit]
            if not features[PRESENT_AT]:
                continue
            gradient = load(joined_gradient[row], OWN_WIDTH + (1 if unit < CASTER_ROW else 2) * size, zero)
            gradient = gradient + load(joined_gradient[row], OWN_WIDTH, zero) if unit == 0 else gradient
            gradient = gated(gradient, load(embeddings[row, unit], 0, zero))
            gradient += load(embeddings_gradient[row, unit], 0, zero)
            add_outer(gradient, features, nonzero(load(features, 0, UNIT_WIDTH)), weight_gradient)


@inline
def _skills_by_side(own: Array) -> tuple[int, int]:
    """A bit for each skill whose targets are enemies, and one for each whose are allies."""
    bits = 0
    for skill in range(SKILL_SLOTS):
        bits |= (own[at(FOR_ALLIES[skill])] > 0) << skill
    return bits ^ (1 << SKILL_SLOTS) - 1, bits


@kernel
def _logits(
    width: tuple[int, ...],
    outputs: Array,
    embeddings: Array,
    scorer: Array,
    own: Array,
    units: Array,
    frames: Array,
    logits: Array,
    values: Array,
) -> None:
    zero, attraction = zeros(width), scorer[SKILL_SLOTS:]
    for row in range(len(outputs)):
        out, context, skills_by_side = logits[row], load(outputs[row], _CONTEXT_AT, zero), _skills_by_side(own[row])
        store(out, CAST, load(outputs[row], CAST, _CASTS))
        along_x = along_y = zero
        for unit in range(FIXED_ROWS):
            features = units[row, unit]
            if not features[PRESENT_AT]:
                continue
            joint = load(embeddings[row, unit], 0, zero) + context
            joint = gated(joint, joint)
            along_x, along_y = along_x + joint * features[BEARINGS_AT], along_y + joint * features[BEARINGS_AT + 1]
            skills = skills_by_side[0] if unit < CASTER_ROW else skills_by_side[1]
            while skills:
                skill, skills = lowest_bit(skills), skills & skills - 1
                score = total(joint * load(scorer[at(skill)], 0, zero))
                out[at(CAST + skill * TARGET_SLOTS + unit % TARGET_SLOTS)] += score
        pulls, along, values[row] = outputs[row, _PULLS_AT:], (along_x, along_y), outputs[row, NUM_ACTIONS]
        write_plain_logits(outputs[row], pulls, at(frames[row]), own[row], POINTERS, along, attraction, out)


@kernel
def _logit_gradients(
    width: tuple[int, ...],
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
    zero, attraction = zeros(width), scorer[SKILL_SLOTS:]
    for row in range(len(outputs)):
        given, out, frame = logits_gradient[row], outputs_gradient[row], at(frames[row])
        context, skills_by_side = load(outputs[row], _CONTEXT_AT, zero), _skills_by_side(own[row])
        x_gradient, y_gradient = write_plain_gradients(
            given, frame, own[row], POINTERS, attraction, zero, out, out[_PULLS_AT:]
        )
        store(out, CAST, load(given, CAST, _CASTS))
        out[NUM_ACTIONS] = values_gradient[row]
        along_x = along_y = context_gradient = zero
        for unit in range(FIXED_ROWS):
            features = units[row, unit]
            if not features[PRESENT_AT]:
                continue
            raw = load(embeddings[row, unit], 0, zero) + context
            joint, x, y = gated(raw, raw), features[BEARINGS_AT], features[BEARINGS_AT + 1]
            along_x, along_y = along_x + joint * x, along_y + joint * y
            joint_gradient = x_gradient * x + y_gradient * y
            skills = skills_by_side[0] if unit < CASTER_ROW else skills_by_side[1]
            while skills:
                skill, skills = lowest_bit(skills), skills & skills - 1
                gradient = given[at(CAST + skill * TARGET_SLOTS + unit % TARGET_SLOTS)]
                joint_gradient += load(scorer[at(skill)], 0, zero) * gradient
                add_to(scorer_gradient[at(skill)], 0, joint * gradient)
            raw_gradient = gated(joint_gradient, raw)
            store(embeddings_gradient[row, unit], 0, raw_gradient)
            context_gradient += raw_gradient
        store(out, _CONTEXT_AT, context_gradient)
        add_attraction_gradient(given, frame, (along_x, along_y), scorer_gradient[SKILL_SLOTS:])
