"""The one EventBroker: it alone decides which team, or under private sight which session, gets which event."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from fogline.envs.knowledge.events import EventBatch, EventKind, Events, event_kind
from fogline.envs.support.columns import Array, OwnsArrays
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.rules import Rules


class Subscription:
    """A callback's subscription to events, from [`EventBroker.subscribe`][fogline.envs.EventBroker.subscribe].

    It lasts until it is cancelled or, if it is used in a `with` statement, until that block ends.
    """

    def __init__(
        self,
        broker: "EventBroker",
        callback: Callable[[Events], Any],
        team: int | None,
        kinds: list[EventKind] | None,
        session: int | None,
    ) -> None:
        self._broker, self.callback, self.team, self.kinds, self.session = broker, callback, team, kinds, session

    @property
    def active(self) -> bool:
        """Whether the callback still receives events."""
        return self in self._broker._subscriptions

    def cancel(self) -> None:
        """Stop the events at once. It is safe to call this inside a callback, and more than once."""
        if self.active:
            self._broker._subscriptions.remove(self)

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


class EventBroker(OwnsArrays):
    """Delivers each event to the team that it is for, and to subscribers. An arena's is `arena.broker`.

    The last phase of a tick turns the truth into events. Each is for one team, or under private sight for one session,
    and holds only what that receiver could know. A team's [`TeamWorldState`][fogline.envs.TeamWorldState] is built from
    its events and the static map alone. [`EventKind`][fogline.envs.EventKind] lists the events.
    """

    def __init__(self, rules: Rules) -> None:
        """An arena makes its own broker, from its `rules`."""
        self._rules = rules
        # The filter, as data so that compiled code obeys it too: by whom an event is for, those that get it, then -1.
        self._routes = np.full((rules.num_knowers, rules.num_knowers + 1), -1, np.int16)
        self._routes[:, 0] = np.arange(rules.num_knowers)
        self._subscriptions: list[Subscription] = []

    def subscribe(
        self,
        callback: Callable[[Events], Any],
        team: int | None = None,
        kinds: Iterable[EventKind | str] | EventKind | str | None = None,
        session: int | None = None,
    ) -> Subscription:
        """Call a function with the events of each later reset and step.

        ```python
        hits = []
        with arena.broker.subscribe(hits.extend, team=0, kinds=["hit", "death"]):
            arena.step(actions)
        ```

        While anything is subscribed, the arena builds a table of the events of all its worlds at each step, which takes
        time. Without subscribers it builds none.

        A callback may read, copy or edit the arena, but not step, reset or restore it. If a callback raises, the others
        are still called. The step then raises that error, with its tick played.

        Args:
            callback: A function that takes one [`Events`][fogline.envs.Events] table. It is called once for each reset
                or step that has events for it.
            team: The Team ID whose events it gets. The default is those of all teams.
            kinds: One kind or several, each an `EventKind` or its name, such as `"hit"`. The default is all.
            session: A place in that team. Under private sight, the callback then gets only that session's events.

        Returns:
            The subscription, which can be cancelled.
        """
        if not callable(callback):
            raise InputError(f"the callback must be callable, not {callback!r}")
        if team is not None:
            team = whole_number("team", team, 0, self._rules.num_teams - 1)
        if session is not None:
            if team is None:
                raise InputError("a session is a place in a team: give team= too")
            session = whole_number("session", session, 0, int(self._rules.teams.size[team]) - 1)
        if isinstance(kinds, str | int):
            kinds = [kinds]
        wanted = None if kinds is None else [event_kind(kind) for kind in kinds]
        subscription = Subscription(self, callback, team, wanted, session)
        self._subscriptions.append(subscription)
        return subscription

    def __getstate__(self) -> dict[str, Any]:
        # Callbacks belong to the original: a copy that is stepped for planning must not write to its recorders.
        return {**self.__dict__, "_subscriptions": []}

    def _route(self, batches: Iterable[EventBatch]) -> Iterator[tuple[int, EventBatch]]:
        """Pair each batch with each knower that gets it."""
        routes = self._routes.tolist()
        return ((knower, batch) for batch in batches for knower in routes[batch.knower] if knower >= 0)

    def _reaching(self, events: Events, team: int, session: int | None) -> Array:
        """Which events get to a session, or to any of a team's."""
        rules = self._rules
        receivers = rules.knower_of[rules.units_of[team]] if session is None else rules.knower(team, session)
        addressed = rules.teams.first_knower[events.team] + np.maximum(events.session, 0)
        return np.take(np.isin(self._routes, receivers).any(axis=1), addressed)

    def _publish(self, events: Events) -> BaseException | None:
        """Serve every subscriber, even if some raise. Returns what the first of those raised."""
        failure = None
        for subscription in list(self._subscriptions):
            wanted = np.ones(len(events), bool)
            if subscription.team is not None:
                wanted &= self._reaching(events, subscription.team, subscription.session)
            if subscription.kinds is not None:
                wanted &= np.isin(events.kind, subscription.kinds)
            if subscription.active and wanted.any():
                told = events[wanted]
                try:
                    subscription.callback(told)
                except BaseException as error:
                    if failure is None:
                        failure = error
                    else:
                        failure.add_note(f"Another subscriber raised {error!r}")
        return failure
