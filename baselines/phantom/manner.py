"""A player's manner: for each kit, how often each stock Action followed each other.

A manner is the player's histories without their Locations, so it serves on any map. It is read from the histories of
the scenario's own maps, or else from those of any map. It needs no file of its own, and it grows with a live player's
history. A phantom with `manner=True` uses it in three ways:

- The `manner` fall-back draws an Action by those counts, or carries on with the present one.
- The phantom counts the Actions that it begins in a game. One that has passed its share in the player's mix is
  **overdone**: remembered States with it are skipped, and the draw gives it a hundredth of its odds. An attack is never
  overdone, and a run only with an enemy in sight.
- A queued State that can't be performed at its Location is passed over at once, unless it waits for a cooldown. Once
  the phantom has given up a State in a game, it also passes over any that would be overdone.
"""

from collections.abc import Sequence

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.common.kits import kit_tables
from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.recall import Reading
from fogline.baselines.phantom.sources import fingerprints
from fogline.baselines.phantom.state import action_of, action_places, places_in
from fogline.baselines.phantom.surroundings import Surroundings
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import MAX_SKILLS
from fogline.envs.tables.rules import Rules

# A kind is a game action without its direction or target: one of a kit's stock Actions. Idle is the first.
_PLAIN_KINDS = [IDLE, RUN, SNEAK, FACE, INTERACT, POTION]  # their first game actions
MOST_KINDS = len(_PLAIN_KINDS) + MAX_SKILLS
_CARRY_ON = 0.5  # the odds of going on with the same kind, against 1 for all changes together
_RELUCTANCE = np.float32(0.01)  # what is left of the odds of an overdone kind
# A player's persistence is the share of its attacks that it followed with another within two States. Those who mean
# to fight have 0.6 or more, and random play about 0.4. Below 0.6, its phantom hesitates more and more often.
_PERSISTENCE, _HESITATION = (0.35, 0.6), (0.8, 0.0)
_BENEFIT_OF_DOUBT = 4  # imagined attacks that were followed up, so that a few real ones decide nothing


class Conduct(Component):
    """How each phantom has played in this game."""

    doing = column()  # the kind of its latest action
    overdone = column()  # a bit for each other kind that it has begun more than its player's share of the time
    strayed = column(bool)  # it has had to give up one of its player's States, so the game is no longer that one's
    tally: Array  # (n, MOST_KINDS): how often it has begun each


class Manner(Reading):
    """How often each style went from one kind of action to another. A style is one player with one kit.

    It is read from the histories of the scenario's own maps or, for a style that has none, from those of any map.
    """

    def __init__(self, histories: Histories, labels: Sequence[str] | None, rules: Rules, keys: list[str]) -> None:
        super().__init__(histories, labels, rules, keys)
        firsts = [*_PLAIN_KINDS, *range(CAST, rules.num_actions, rules.target_slots)]
        self._kinds, self._kind_bits = len(firsts), (1 << np.arange(len(firsts), dtype=np.int16))[:, None]
        self._kind_of = np.searchsorted(firsts, np.arange(rules.num_actions), "right").astype(np.int16) - 1
        self._places = action_places(rules, keys)[:, firsts].copy()  # (kits, kinds)
        self._bits = np.zeros((len(self._places), len(keys)), np.int16)  # the bit of each Action's kind, if it is one
        np.put_along_axis(self._bits, self._places, self._kind_bits.T, axis=1)
        self._bits[:, self._places[0, 0]] = 1  # Idle's place also stands for the skills that a kit lacks.
        # A ready attack keeps a phantom from all else, so one that it held back would leave it standing.
        self._attacks = np.pad(kit_tables(rules).harm.T > 0, ((0, 0), (len(_PLAIN_KINDS), 0)))

    def note(self, around: Surroundings, conduct: Conduct, label: Array, actions: Array) -> None:
        """Tally the kinds that this tick's game actions begin, as a monitor would count their States."""
        kind = self._kind_of.take(actions)
        rows = np.flatnonzero((kind != conduct.doing) & around.able & (around.may_step | (actions != IDLE)))
        kind, style = kind.take(rows), self._style(label.take(rows), around.kit.take(rows))
        conduct.tally.ravel()[rows * MOST_KINDS + kind] += 1
        tally = conduct.tally.take(rows, axis=0).T[: self._kinds].astype(np.float32, order="C")
        beyond = tally > tally.sum(axis=0) * self._limits.take(style, axis=1)
        conduct.overdone[rows] = (beyond * self._kind_bits).sum(axis=0, dtype=np.int16) & ~(1 << kind)
        conduct.doing[rows] = kind
        conduct.doing *= around.seen["me.alive"] > 0  # A life opens idle.
        # The tally stands still while the phantom does, so one that had run too often would never set out again.
        conduct.overdone &= ~(self._kind_bits[self._kind_of[RUN]] * ~around.enemy_in_sight)

    def unlike(self, around: Surroundings, conduct: Conduct, label: Array, agent: Array, action: Array) -> Array:
        """Whether each agent's Action, by its place in the repertoire, is overdone or one that its player never did."""
        kit = around.kit.take(agent).astype(np.intp)
        barred = conduct.overdone.take(agent) | self._never.take(self._style(label, kit))
        return barred & self._bits.take(kit * len(self._keys) + action) != 0

    def would_overdo(self, conduct: Conduct, actions: Array) -> Array:
        """(n,) bool: whether each phantom's game action begins a kind that it has overdone."""
        return conduct.overdone >> self._kind_of.take(actions) & 1 == 1

    def hesitates(self, around: Surroundings, label: Array) -> Array:
        """(n,) bool: whether each phantom lets this tick of a fight go by, as its player was apt to."""
        return around.draw(7) < self._hesitation.take(label)

    def choose(
        self, around: Surroundings, conduct: Conduct, label: Array, rows: Array, available: Array, draws: Array
    ) -> Array:
        """For the agents `rows`, an Action as often as it followed their present one; -1 if none is `available`.

        `available` is (actions, n), and `label` and `draws` have an entry for each of `rows`.
        """
        kit = around.kit.take(rows)
        places = self._places.T.take(kit, axis=1)
        odds = self._odds.take(self._style(label, kit) * self._kinds + conduct.doing.take(rows), axis=1)
        odds *= available.take(places * around.count + rows)
        odds *= 1 - (conduct.overdone.take(rows) & self._kind_bits != 0) * (1 - _RELUCTANCE)
        for kind in range(1, self._kinds):
            odds[kind] += odds[kind - 1]
        chosen = (odds <= draws.astype(float) * odds[-1]).sum(axis=0, dtype=np.intp)
        return np.where(chosen < self._kinds, self._places.take(kit * self._kinds + chosen, mode="clip"), -1)

    def _style(self, label: Array, kit: Array) -> Array:
        return label.astype(np.intp) * len(self._places) + kit

    def _compile(self) -> bool:
        players, maps, count = len(self._labels or [None]), set(fingerprints(self._rules).tolist()), self._kinds
        abroad, home = np.zeros((2, players, len(self._places), count * count))
        attacks, followed_up = np.full((2, players), _BENEFIT_OF_DOUBT)
        for label, kit, owner, history in self._fitting():
            kinds = places_in(history._keys, [self._keys[place] for place in self._places[kit]])
            triples = kinds[action_of(history._triples)]
            is_attack = self._attacks[kit, triples] & (triples >= 0)
            attacks[label] += is_attack[:, 0].sum()
            followed_up[label] += (is_attack[:, 0] & is_attack[:, 1:].any(axis=1)).sum()
            pairs = triples[:, 1:]
            last, then = pairs[(pairs >= 0).all(axis=1)].T
            (home if owner.map in maps else abroad)[label, kit] += np.bincount(last * count + then, minlength=count**2)
        counts = np.where(home.any(axis=2, keepdims=True), home, abroad).reshape(-1, count, count)
        shares = counts.sum(axis=1) / np.maximum(counts.sum(axis=(1, 2)), 1)[:, None]
        # One imagined change, spread as all the player's kinds are, fills the gaps that a few games leave.
        odds = (counts + shares[:, None]) / (counts.sum(axis=2, keepdims=True) + 1)
        odds[:, range(count), range(count)] = _CARRY_ON * (shares > 0)
        unlimited = np.tile(self._attacks, (players, 1)) | ~shares.any(axis=1, keepdims=True)
        self._odds = np.ascontiguousarray(odds.reshape(-1, count).T, np.float32)  # (kinds, styles * last kinds)
        self._limits = np.ascontiguousarray(np.where(unlimited, 1, shares).T, np.float32)  # (kinds, styles)
        self._never = (((shares == 0) & ~unlimited).T * self._kind_bits).sum(
            axis=0, dtype=np.int16
        )  # (styles,): a bit per kind
        self._hesitation = np.interp(followed_up / attacks, _PERSISTENCE, _HESITATION)  # (players,)
        return bool(shares.any())
