"""The one EventBroker: it alone decides which team gets which event."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from fogline.envs.knowledge.events import EventBatch, EventKind, Events, event_kind
from fogline.envs.support.columns import OwnsArrays
from fogline.envs.support.errors import InputError, whole_number


class Subscription:
    """A callback's claim on events, until it is cancelled or its `with` block ends."""

    def __init__(
        self, broker: "EventBroker", callback: Callable[[Events], Any], team: int | None, kinds: list[EventKind] | None
    ) -> None:
        self._broker, self.callback, self.team, self.kinds = broker, callback, team, kinds

    @property
    def active(self) -> bool:
        return self in self._broker._subscriptions

    def cancel(self) -> None:
        """Stop at once. This is safe inside a callback, and more than once."""
        if self.active:
            self._broker._subscriptions.remove(self)

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


class EventBroker(OwnsArrays):
    """Filters events by Team ID, for the teams' own states and for subscribers alike."""

    def __init__(self, num_teams: int) -> None:
        # The filter, as data so that compiled code obeys it too: by an event's Team ID, the teams that get it, then -1.
        self._routes = np.full((num_teams, num_teams + 1), -1, np.int16)
        self._routes[:, 0] = np.arange(num_teams)
        self._subscriptions: list[Subscription] = []

    def subscribe(
        self,
        callback: Callable[[Events], Any],
        team: int | None = None,
        kinds: Iterable[EventKind | str] | EventKind | str | None = None,
    ) -> Subscription:
        """Call `callback(events)` after each reset and step that has events for it. `team=None` gets all teams'."""
        if not callable(callback):
            raise InputError(f"the callback must be callable, not {callback!r}")
        if team is not None:
            team = whole_number("team", team, 0, len(self._routes) - 1)
        if isinstance(kinds, str | int):
            kinds = [kinds]
        subscription = Subscription(self, callback, team, None if kinds is None else [event_kind(k) for k in kinds])
        self._subscriptions.append(subscription)
        return subscription

    def __getstate__(self) -> dict[str, Any]:
        # Callbacks belong to the original: a copy that is stepped for planning must not write to its recorders.
        return {**self.__dict__, "_subscriptions": []}

    def _route(self, batches: Iterable[EventBatch]) -> Iterator[tuple[int, EventBatch]]:
        """Pair each batch with each team that gets it."""
        routes = self._routes.tolist()
        return ((team, batch) for batch in batches for team in routes[batch.team] if team >= 0)

    def _publish(self, events: Events) -> BaseException | None:
        """Serve every subscriber, even if some raise. Returns what the first of those raised."""
        failure = None
        for subscription in list(self._subscriptions):
            wanted = np.ones(len(events), bool)
            if subscription.team is not None:
                wanted &= (self._routes == subscription.team).any(axis=1)[events.team]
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
