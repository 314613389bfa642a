"""The `skill` network, over `entities-v1`. It knows a skill only by its numbers, so the same weights play any kit."""

import sys
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.activation import LEAK, activated
from fogline.agents.networks.base import HEARD, Network, NetworkSpec, Outputs, Tensors
from fogline.agents.networks.definition import Definition, is_plain_linear
from fogline.agents.networks.numba import SKILL_DIGEST
from fogline.agents.networks.products import Products
from fogline.agents.networks.ramps import Constants, pair
from fogline.agents.networks.recall import recalled
from fogline.agents.networks.skill_features import (
    GATES,
    GATES_AT,
    KIT_AT,
    OWN_WIDTH,
    PLACE_WIDTH,
    POINTERS,
    POOLS,
    PRESENT_AT,
    SKILL_WIDTH,
    UNIT_WIDTH,
    WAY_AT,
    skill_constants,
    skill_features,
)
from fogline.agents.networks.steering import GAITS
from fogline.agents.networks.twinned import Twinned
from fogline.agents.observation import BOOK, Arrays, Observation
from fogline.envs.actions import CAST, INTERACT, RUN
from fogline.envs.arena.checks import numba_compiles
from fogline.envs.observations.entities_v1_fields import SKILLS
from fogline.envs.support.limits import MAX_SKILLS, MAX_TARGETS

_MANY_KITS = 32  # For fewer, rounding the weights would cost more than it saves.
SETS = {
    "enemies": UNIT_WIDTH,
    "allies": UNIT_WIDTH,
    "places": PLACE_WIDTH,
}  # the rows that are embedded, and their widths


class Kits(NamedTuple):
    """The book of kits, embedded."""

    enemies: Tensor  # (kits, skills * GATES, width): what each gate adds to an enemy's embedding
    allies: Tensor  # and to an ally's
    keys: Tensor  # (kits, skills, 2 * width): to be multiplied by a target's embedding, and by the trunk's query
    for_allies: Tensor  # (kits, skills): whether its target is among the allies


class SkillNetwork(Twinned):
    """Each skill in the book is embedded from its numbers, once for the whole batch.

    A unit's embedding is that of its own features, plus the sum of its skills', each weighted by its state. The trunk
    reads the pooled units and places, and answers with a context. In that, each of them is scored as something to walk
    toward or to face, and each pair of an own skill and a target is scored by the product of their embeddings.
    """

    def __init__(self, spec: NetworkSpec, observation: Observation) -> None:
        super().__init__(spec, observation)
        self.width = width = 16 * -(-spec.hidden // 64)
        self.constants = skill_constants()
        self.read_skill = _linear(SKILL_WIDTH, 2 * width, variance=0.25)
        self.enemy_skills = _linear(2 * width, GATES * width, variance=0.05 / width)
        self.ally_skills = _linear(2 * width, GATES * width, variance=0.05 / width)
        self.keys = _linear(2 * width, 2 * width, variance=0.1 / width)
        nn.init.zeros_(self.keys.weight[:width])  # So all casts are equally likely at first, as the query is 0 too.
        self.embed = nn.ModuleDict({key: _linear(inputs, width, variance=4 / inputs) for key, inputs in SETS.items()})
        self.attraction = _linear(width, GAITS, variance=0)
        self.add_trunk(OWN_WIDTH + POOLS * width, CAST + 1 + GAITS * POINTERS.shape[1] + 2 * width, turns=True)

    def features(self, observations: Tensors) -> Tensors:
        given = {BOOK: observations[BOOK]} if BOOK in observations else {}
        features = skill_features(observations, self.book_in(observations), self.constants)
        return features | self.heard(observations, features["frame"]) | given

    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        kits = self.kits(self.book_in(features))
        embeddings, pools = self.pooled(features, kits)
        outputs, hidden, memory = self.trunk([features["own"], pools], memory, ended, features.get(HEARD))
        logits, values = self.logits(outputs, embeddings, features, kits)
        return self.outputs(logits, values, memory, hidden)

    def kits(self, book: Tensor) -> Kits:
        numbers = self.constants.ramps("skills", book, book.new_zeros(book.shape[0], dtype=torch.long))
        kits, slots = book.shape[:2]
        through = self.products if self.get_buffer(BOOK).shape[0] >= _MANY_KITS else Products()
        skills = activated(through(self.read_skill, through.joined([numbers.flatten(0, 1)])))
        enemies, allies, keys = (
            through.unpadded(through(layer, skills), kits * slots).float()
            for layer in (self.enemy_skills, self.ally_skills, self.keys)
        )
        return Kits(
            enemies=enemies.reshape(kits, slots * GATES, self.width),
            allies=allies.reshape(kits, slots * GATES, self.width),
            keys=keys.reshape(kits, slots, 2 * self.width),
            for_allies=book[..., SKILLS.at.at_ally] + book[..., SKILLS.at.at_self],
        )

    def pooled(self, features: Tensors, kits: Kits) -> tuple[Tensors, Tensor]:
        embeddings = {key: self.embed[key](features[key][..., :width]) for key, width in SETS.items()}
        pools = []
        for key, table in (("enemies", kits.enemies), ("allies", kits.allies)):
            kit, gates = features[key][..., KIT_AT].long(), features[key][..., None, GATES_AT:]
            embeddings[key] = embeddings[key] + (gates @ table[kit])[:, :, 0]
            active = nn.functional.leaky_relu(embeddings[key], LEAK)
            pools += [active[:, 0], active.sum(1) - active[:, 0]]
        return embeddings, torch.cat([*pools, nn.functional.leaky_relu(embeddings["places"], LEAK).sum(1)], dim=1)

    def logits(self, outputs: Tensor, embeddings: Tensors, features: Tensors, kits: Kits) -> tuple[Tensor, Tensor]:
        """And the values."""
        sizes = [RUN, INTERACT - RUN, CAST - INTERACT, 1, GAITS * POINTERS.shape[1], self.width, self.width]
        idle, moves, uses, values, pulls, context, query = outputs.split(sizes, dim=1)
        present = {key: features[key][..., PRESENT_AT, None] for key in SETS}
        joint = {key: activated(embeddings[key] + context[:, None]) * present[key] for key in SETS}

        pull = pulls.unflatten(1, (GAITS, -1)) @ features["own"][:, self.constants["pointers"]]
        for key in SETS:
            pull = pull + self.attraction(joint[key]).transpose(1, 2) @ pair(features[key], WAY_AT)
        in_frame = torch.cat([idle, moves + (pull @ self.constants["compass"]).flatten(1), uses], dim=1)

        kit = features["allies"][:, 0, KIT_AT].long()
        enemies, allies = (
            _padded(kits.keys[kit] @ torch.cat([joint[key], query[:, None] * present[key]], dim=2).transpose(1, 2))
            for key in ("enemies", "allies")
        )
        pairs = torch.lerp(enemies, allies, _padded(kits.for_allies[kit, :, None])[..., :1])
        cast = torch.arange(self.num_logits(features) - CAST, device=outputs.device)
        slots = features["target_slots"][:, None]
        casts = pairs.flatten(1).gather(1, (cast // slots).clamp(max=MAX_SKILLS) * MAX_TARGETS + cast % slots)
        plain = in_frame.gather(1, self.constants["actions_in_frame"][features["frame"]])
        return torch.cat([plain, casts], dim=1), values.squeeze(1)

    def num_logits(self, features: Tensors) -> int:
        """As many as its own scenarios need, or with a book that is given, as any might. Those to spare are 0."""
        return CAST + MAX_SKILLS * MAX_TARGETS if BOOK in features else self.observation.num_actions

    def uses_twin(self) -> bool:
        plain_layers = all(is_plain_linear(layer, bias=False) for layer in (*self.embed.values(), self.attraction))
        return numba_compiles() and plain_layers and DEFINITION.describes(self)

    def room_for(self, observations: Arrays) -> Arrays:
        room = self.empty_features(rows := len(observations["me"]))
        unit_width = GATES_AT + GATES * self.book_in(observations).shape[1]
        for key in ("enemies", "allies"):
            room[key] = np.empty((rows, min(observations[key].shape[1], MAX_TARGETS), unit_width), np.float32)
        room["places"] = np.empty((rows, observations["places"].shape[1], PLACE_WIDTH), np.float32)
        return room | ({BOOK: observations[BOOK]} if BOOK in observations else {})

    def compiled_features(self, observations: Arrays, rows: np.ndarray, out: Arrays) -> None:
        from fogline.agents.networks.numba.skill_features import write_skill_features

        book = observations.get(BOOK, self.observation.book)
        assert book is not None
        write_skill_features(observations, book, rows, out)

    def compiled_decide(self, features: Tensors, memory: Tensor | None, ended: Tensor | None) -> Outputs:
        from fogline.agents.networks.numba.skill import Logits, Pooled

        own, rows, book = features["own"], [features[key] for key in SETS], self.book_in(features)
        _, kits, *weights = self.products.derived(book.data_ptr(), lambda: self._for_twin(book))
        joined, *embeddings = Pooled.apply(self.products, own, *weights, kits.enemies, kits.allies, *rows)
        outputs, hidden, memory = self.trunk([joined], memory, ended, features.get(HEARD), own.shape[0])
        given = [*rows, own, features["frame"], features["target_slots"], kits.for_allies]
        logits, values = Logits.apply(
            self.num_logits(features), outputs, kits.keys, self.attraction.weight, *embeddings, *given
        )
        return self.outputs(logits, values, memory, hidden)

    def _for_twin(self, book: Tensor) -> tuple[Any, ...]:
        """With the book, so that no other can take its address."""
        layers: list[Any] = [self.embed[key] for key in SETS]
        return book, self._kits_for_twin(book), *(layer.weight.T.contiguous() for layer in layers)

    def _kits_for_twin(self, book: Tensor) -> Kits:
        """In play, a book of generated kits takes longer to embed than all the rest."""
        layers = (self.read_skill, self.enemy_skills, self.ally_skills, self.keys)
        in_play = torch.is_inference_mode_enabled() and type(self.products) is Products
        if not (in_play and all(is_plain_linear(layer, bias=False) for layer in layers)):
            return self.kits(book)
        weights = [layer.weight for layer in layers]
        return recalled(self, weights, book.data_ptr(), lambda: (book, self.kits(book)))[1]

    def hidden_matrices(self) -> list[Tensor]:
        layers: list[Any] = [self.read_skill, self.enemy_skills, self.ally_skills, *self.embed.values()]
        return [*super().hidden_matrices(), *(layer.weight for layer in layers)]


def _linear(inputs: int, outputs: int, variance: float) -> nn.Linear:
    """It has no bias, so that an empty row gives 0."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=variance**0.5)
    return layer


def _padded(scores: Tensor) -> Tensor:
    """(batch, skills, targets) with zeros up to the most targets, and one more than the most skills."""
    return nn.functional.pad(scores, (0, MAX_TARGETS, 0, MAX_SKILLS))[:, : MAX_SKILLS + 1, :MAX_TARGETS]


_HERE, _FEATURES, _RAMPS, _ACTIVATION = (
    sys.modules[each.__module__] for each in (SkillNetwork, skill_features, Constants, activated)
)
DEFINITION = Definition(
    SkillNetwork,
    methods=("forward", "features", "decide", "kits", "pooled", "logits"),
    modules=(_HERE, _FEATURES, _RAMPS, _ACTIVATION),
    sources=(_HERE, _FEATURES, _RAMPS, _ACTIVATION, Network.forward),
    digest=SKILL_DIGEST,
)
