"""The Phantom: it mimes a player's States, and improvises in that player's manner once the feed runs dry."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fogline.baselines.common.bot import Bot
from fogline.baselines.common.components import blanks, pack, unpack
from fogline.baselines.common.masks import allowed
from fogline.baselines.phantom.actions import Action, Repertoire
from fogline.baselines.phantom.danger import left_behind, threatened
from fogline.baselines.phantom.feed import Feed
from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.idling import idle_move
from fogline.baselines.phantom.improviser import IDLE_MOVE, QUEUE, SOURCES, Improviser
from fogline.baselines.phantom.manner import MOST_KINDS, Conduct, Manner
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle, OracleTable
from fogline.baselines.phantom.recall import Recall
from fogline.baselines.phantom.sources import stored_label
from fogline.baselines.phantom.state import NO_LOCATION, NO_STATE, action_of, decode, location_of, state_code
from fogline.baselines.phantom.surroundings import Mind, Surroundings, Task, either
from fogline.envs.actions import FACE, IDLE
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.rules import Rules

_SKIPS = 5  # States that a phantom astray may pass over in one tick


class Phantom(Bot):
    """A policy that mimes a player's States, and improvises in that player's manner when it has none to mime.

    **Miming.** The phantom takes the next [`State`][fogline.baselines.phantom.State] from its player's queue, walks to
    the State's Location, and performs its [`Action`][fogline.baselines.phantom.Action], at the player's own pace. A
    looping Action goes on until the player has a new State or the source ends. The phantom gives a State up after
    `patience` ticks without progress. With an enemy in sight, it waits only for a cooldown.

    **Improvising.** With an empty queue it takes the first of these fall-backs that yields something available:

    | source | choice |
    |---|---|
    | `history` | one of the States that followed its last two in the histories, each as often as it did |
    | `history keys` | the nearest of the States that came next after its last one |
    | `manner` | an Action as often as its player followed the present one with it, wherever that was |
    | `oracle` | the heaviest Action after its last two, at random among equals |
    | `random` | any available Action but `idle` |
    | `idle move` | after `delay` ticks, a walk of at most `wander` steps; with no room, a look around |

    A remembered State is available if its Action is, and its Location is within the Action's `radius`. A remembered
    move may go any distance. But it must stay in the zone, and end at most 3 steps farther from the enemy or objective
    than the phantom is now. An idle walk ends in the zone. Where there are goals, it also ends no farther from the
    enemy or objective, unless it stays within the goal's radius.

    Phantoms never speak on the radio, and what players say is not recorded.

    Args:
        monitor: The [`StateMonitor`][fogline.baselines.phantom.StateMonitor] whose players it mimes. With None it only
            improvises.
        player: Which of the monitor's players: a character (`"red_0"`), a team (`"red"`) or a label (`"goap"`). By
            default it is all of them. Without a monitor, it names the player whose histories to use.
        histories: The [`Histories`][fogline.baselines.phantom.Histories] to improvise from. By default they are the
            monitor's.
        oracle: The [`ActionOracle`][fogline.baselines.phantom.ActionOracle] to improvise from. With None that fall-back
            is skipped.
        actions: Actions of your own. One with the key of a stock Action takes its place.
        patience: After how many ticks without progress it gives a State up, from 1 to 999. It gives up an improvised
            one after at most 2.
        delay: For how many ticks it idles before an idle move, from 0 to 999.
        seed: Seeds its random choices.
        manner: Whether to keep to its player's [mix of Actions][fogline.baselines.phantom.manner].
        wander: The most steps of an idle move, from 0 to 8. With 0 it only looks around.
        reactive: Whether to leave the queue and improvise when its game [goes another
            way][fogline.baselines.phantom.danger] than its player's did. With False it mimes whatever happens around
            it.

    Attributes:
        name: What results and replays call it. You can set it.
        monitor: Its monitor, or None.
        histories: Its histories.
        oracle: Its oracle, or None. What you record in it takes effect at the next tick.
    """

    _not_in_fingerprint: tuple[str, ...] = ("_improvisers",)
    name = "phantom"

    def __init__(
        self,
        monitor: StateMonitor | None = None,
        player: str | None = None,
        *,
        histories: Histories | None = None,
        oracle: ActionOracle | None = None,
        actions: Iterable[Action] = (),
        patience: int = 4,
        delay: int = 3,
        seed: int = 0,
        manner: bool = True,
        wander: int = 2,
        reactive: bool = True,
    ) -> None:
        self.actions = tuple(actions)
        for what, given, kind in [
            ("monitor", monitor, StateMonitor),
            ("histories", histories, Histories),
            ("oracle", oracle, ActionOracle),
            *(("each of actions", action, Action) for action in self.actions),
        ]:
            if given is not None and not isinstance(given, kind):
                raise InputError(f"{what} must be an instance of {kind.__name__}, not {given!r}")
        self.monitor, self.oracle, self.player = monitor, oracle, player
        self.histories = histories if histories is not None else monitor.histories if monitor else Histories()
        self.patience, self.delay = whole_number("patience", patience, 1, 999), whole_number("delay", delay, 0, 999)
        self.seed = whole_number("seed", seed, 0)
        for what, flag in [("manner", manner), ("reactive", reactive)]:
            if not isinstance(flag, bool):
                raise InputError(f"{what} must be True or False, not {flag!r}")
        self.manner, self.reactive, self.wander = manner, reactive, whole_number("wander", wander, 0, 8)
        self._feed = None if monitor is None else Feed(monitor, player, self.seed, by_site=reactive)
        if monitor is None and player is not None:
            self.player = stored_label(player, (owner.player for owner in self.histories))
        of_manner = {**blanks({"conduct": Conduct}), "tally": np.zeros(MOST_KINDS, np.int16)} if manner else {}
        self.memory = Memory(**blanks({"mind": Mind}), **of_manner)
        self._improvisers: dict[Rules, Improviser] = {}

    def _decide(self, state: TeamWorldState) -> tuple[Array, tuple[list[str], Array, Array]]:
        around, improviser = Surroundings(state, self.seed), self._improviser(state.rules)
        repertoire, kept = improviser.repertoire, self.memory.load(state)
        mind: Mind = unpack(kept, "mind", Mind, np.ravel)
        if self._feed is not None:
            self._feed.update(around, mind, repertoire.keys)
        manner = improviser.manner if improviser.manner and improviser.manner.refresh() else None
        conduct: Conduct | None = None
        if manner:
            conduct = unpack(kept, "conduct", Conduct, np.ravel)
            conduct.tally = np.ascontiguousarray(kept.tally).reshape(-1, MOST_KINDS)
        offers = repertoire.availability(around)
        self._live_and_die(around, mind)
        if self.reactive:
            improviser.react(around, mind, offers)
            if self._feed is not None:
                self._feed.suspend(mind, _off_feed(around, mind))
        self._settle(around, mind, repertoire, offers)
        free = np.flatnonzero((mind.state == NO_STATE) & around.able)
        for skips_left in range(_SKIPS, -1, -1):
            self._choose(around, mind, conduct, free, improviser, offers)
            task = _task(around, mind, repertoire)
            actions, performing, stuck = self._resolve(around, mind, repertoire, task)
            if self._feed is None:
                break
            free = self._passing_over(around, mind, conduct, improviser, task, actions, stuck)
            if self.reactive:
                free = np.union1d(free, self._leaving_feed(around, mind, self._feed, task))
            if not (len(free) and skips_left):
                break
            mind.state[free] = NO_STATE
        self._keep_count(around, mind, task, performing)
        if manner and conduct:
            manner.note(around, conduct, improviser.labels(mind.player), actions)
            pack(kept, "conduct", conduct, lambda values: values.reshape(state.shape))
            kept.tally = conduct.tally.reshape(kept.tally.shape)
        pack(kept, "mind", mind, lambda values: values.reshape(state.shape))
        self.memory.store(state, kept)
        reasons = repertoire.keys, mind.state.reshape(state.shape), mind.source.reshape(state.shape)
        return actions.reshape(state.shape), reasons

    def explain(self, world: int = 0) -> list[dict[str, Any]]:
        """Tell what each session was doing in the last `act`.

        | key | value |
        |---|---|
        | `"action"` | the key of its Action |
        | `"source"` | what chose it: `"queue"`, the name of a fall-back, or `"none"` for a dead unit |
        | `"location"` | `[x, y]` in the team's frame, only if its State has a Location |

        Args:
            world: Which of the worlds of the last `act`, counted from 0.

        Returns:
            A dict for each session, in the order of the actions.
        """
        notes = []
        for keys, states, sources in self._reasons:
            world = whole_number("world", world, 0, len(states) - 1)
            for code, source in zip(states[world], sources[world], strict=True):
                location, action = (None, "idle") if code == NO_STATE else decode(code, keys)
                note = {"action": action, "source": SOURCES[source]}
                notes.append(note if location is None else {**note, "location": [location.x, location.y]})
        return notes

    def _improviser(self, rules: Rules) -> Improviser:
        if rules not in self._improvisers:
            repertoire, queues = Repertoire(rules, self.actions), self.monitor.queues if self.monitor else None
            labels = queues.labels if queues else [self.player] if self.player else None
            recall = Recall(self.histories, labels, rules, repertoire.keys)
            table = None if self.oracle is None else OracleTable(self.oracle, repertoire.keys)
            manner = Manner(self.histories, labels, rules, repertoire.keys) if self.manner else None
            improviser = Improviser(repertoire, recall, manner, table, queues.label if queues else None)
            self._improvisers = {**dict(list(self._improvisers.items())[-7:]), rules: improviser}
        return self._improvisers[rules]

    @staticmethod
    def _live_and_die(around: Surroundings, mind: Mind) -> None:
        """Death clears the mind, and a life opens as a history's does: as if after idling twice on the spot."""
        alive = around.seen["me.alive"] > 0
        dead, born = np.flatnonzero(~alive), np.flatnonzero(alive & (np.minimum(mind.first, mind.second) == NO_STATE))
        mind.state[dead] = mind.second[dead] = NO_STATE
        mind.source[dead], mind.parted[dead] = 0, False
        mind.first[born] = mind.second[born] = state_code(around.location[born], 0)

    def _settle(self, around: Surroundings, mind: Mind, repertoire: Repertoire, offers: Array) -> None:
        """Put down the States that are completed or hopeless, and remember the completed ones."""
        feed, busy = self._feed, mind.state != NO_STATE
        miming = mind.source == QUEUE
        if feed is not None:
            # A live player's State moves on with the player.
            moved = busy & miming & (feed.latest != mind.state) & (action_of(feed.latest) == action_of(mind.state))
            mind.state = np.where(moved, feed.latest, mind.state)
            mind.done &= ~moved
            mind.nearest[moved], mind.stalled[moved] = NO_PATH, 0
        task = _task(around, mind, repertoire)
        busy &= around.able
        mind.done |= repertoire.ask("finished", around, task, busy & ~mind.done, np.zeros(around.count, bool))
        mind.done |= ~task.journey & (mind.attempts >= repertoire.longest.take(task.action))

        # An idle move, walk or look, lasts for as long as there is leisure to look around.
        entry = (
            either(mind.source == IDLE_MOVE, repertoire.keys.index("face"), task.action) * around.count
            + around.everyone
        )
        passed = ~miming & ~offers.take(entry + task.placed * offers[0].size)
        over = mind.done
        if feed is not None:
            over = over & ~(miming & repertoire.looping.take(task.action) & feed.ongoing & ~feed.pending)
            passed |= ~miming & feed.pending
        patience = either(
            miming, np.int16(self.patience), np.int16(min(self.patience, 2))
        )  # Its own ideas it drops sooner.
        hopeless = (mind.stalled >= patience) | (task.placed & (task.way >= NO_PATH))
        mind.astray = (mind.astray | (busy & miming & hopeless)) & around.enemy_in_sight
        rows = np.flatnonzero(busy & (over | passed | hopeless))
        # An improvised Action that events overtook was still performed, as far as it went.
        completed = rows[mind.done[rows] | (passed[rows] & (mind.attempts[rows] > 0))]
        reached = mind.done[completed] & task.placed[completed]
        state = np.where(reached, mind.state[completed], state_code(around.location[completed], task.action[completed]))
        changed = completed[action_of(state) != action_of(mind.second[completed])]
        mind.first[changed] = mind.second[changed]
        mind.second[completed] = state
        mind.state[rows] = NO_STATE

    def _choose(
        self,
        around: Surroundings,
        mind: Mind,
        conduct: Conduct | None,
        free: Array,
        improviser: Improviser,
        offers: Array,
    ) -> None:
        """Give each free phantom its next State: from the queue, or else from the first fall-back that has one."""
        for name in ("attempts", "done", "nearest", "stalled"):
            getattr(mind, name)[free] = Mind.columns[name].initial
        rows, feed = free, self._feed
        if feed is not None:
            fed = feed.pending[free] | feed.awaited[free]
            mind.source[free[fed]] = QUEUE
            taking, rows = free[feed.pending[free]], free[~fed]
            mind.state[taking] = feed.take(mind, taking)
        mind.state[rows], mind.source[rows] = improviser.choose(around, mind, conduct, rows, offers)

        stuck = rows[mind.source[rows] == IDLE_MOVE]
        waited = mind.waited[stuck] + 1
        mind.waited[free] = 0
        mind.waited[stuck] = waited * (waited <= self.delay)
        fidgeting = stuck[waited > self.delay]
        if len(fidgeting):
            mind.state[fidgeting] = idle_move(around, fidgeting, self.wander, improviser.repertoire.keys)

    @staticmethod
    def _passing_over(
        around: Surroundings,
        mind: Mind,
        conduct: Conduct | None,
        improviser: Improviser,
        task: Task,
        actions: Array,
        stuck: Array,
    ) -> Array:
        """The phantoms that drop their player's State at once, because their game has gone another way."""
        # In a fight, waiting for each State would be standing still. With a manner to go by, so it is anywhere.
        in_vain = around.enemy_in_sight | ((task.way == 0) & ~task.journey & (conduct is not None))
        stuck = stuck & task.miming & in_vain
        if stuck.any():
            mind.astray |= stuck & ~improviser.repertoire.ask("imminent", around, task, stuck, stuck.copy())
        passing = stuck & mind.astray
        if conduct and improviser.manner:
            conduct.strayed |= mind.astray
            busy = task.miming & (mind.state != NO_STATE) & around.able & around.may_step
            passing |= busy & conduct.strayed & improviser.manner.would_overdo(conduct, actions)
        return np.flatnonzero(passing)

    @staticmethod
    def _leaving_feed(around: Surroundings, mind: Mind, feed: Feed, task: Task) -> Array:
        """The phantoms that stop miming now, because their player's State was an answer to another situation."""
        miming, danger = task.miming & around.able, feed.danger(mind)
        mind.diverged |= around.in_fight & (mind.astray | (miming & threatened(around, danger)))
        if not feed.own_match:  # There its player is an ally, so to follow is to keep up with the team.
            mind.parted |= miming & task.placed & (task.way <= 1) & left_behind(around, danger)
        leaving = miming & _off_feed(around, mind)
        feed.suspend(mind, leaving)
        return np.flatnonzero(leaving)

    @staticmethod
    def _resolve(around: Surroundings, mind: Mind, repertoire: Repertoire, task: Task) -> tuple[Array, Array, Array]:
        """Path to the State's Location, turn as the player did, then let the Action resolve itself.

        Returns the game actions, who is performing the Action itself, and who can get no further now.
        """
        busy = (mind.state != NO_STATE) & around.able
        approaching = busy & task.placed & ~task.journey & (mind.attempts == 0)
        walking = approaching & (task.way > 0)
        turning = approaching & task.exact & ~repertoire.turns.take(task.action) & (around.facing != task.facing)
        acting = busy & ~walking & ~turning
        actions = either(turning, FACE + task.facing, IDLE).astype(np.int64)
        if walking.any():
            actions = either(walking, around.step(task.cell), actions)
        actions = repertoire.ask("resolve", around, task, acting, actions)
        possible = allowed(actions, around.legal.view(np.uint64), around.aims.view(np.uint64))
        blocked = task.placed & (task.way > 0) & ((actions == IDLE) | (mind.stalled > 1)) & around.may_step
        early = task.journey & (actions == IDLE) & around.may_step  # There, ahead of its player.
        blocked |= early & (mind.astray | around.can_attack)
        blocked |= mind.astray & around.can_attack & task.placed & (task.way > 0)  # It does not walk out of a fight.
        return actions * possible, acting & possible, busy & (~possible | blocked)

    @staticmethod
    def _keep_count(around: Surroundings, mind: Mind, task: Task, performing: Array) -> None:
        busy = (mind.state != NO_STATE) & around.able & around.may_step
        mind.attempts += performing
        nearer = (task.way < mind.nearest) & (mind.nearest < NO_PATH)
        progress = mind.done | nearer | (performing & ~task.journey)
        mind.stalled = (mind.stalled + busy) * ~progress
        mind.nearest = np.minimum(mind.nearest, task.way)


def _off_feed(around: Surroundings, mind: Mind) -> Array:
    """The phantoms that improvise this tick, whatever their queues hold."""
    return mind.parted | (mind.diverged & around.in_fight)


def _task(around: Surroundings, mind: Mind, repertoire: Repertoire) -> Task:
    state = either(mind.state == NO_STATE, state_code(np.array(NO_LOCATION, np.int32), 0), mind.state)
    location, action, miming = location_of(state), action_of(state), mind.source == QUEUE
    placed, (cell, way) = location != NO_LOCATION, around.cell_at(location)
    journey, exact = placed & repertoire.travels.take(action), miming & ~mind.astray
    return Task(action, placed, cell, location & 7, way, miming, exact, mind.attempts, mind.done, journey)
