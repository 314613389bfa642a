"""Pairs phantoms with a monitor's players, and reads each one's queue."""

import numpy as np

from fogline.baselines.phantom.monitor import ONGOING, RECENT, StateMonitor
from fogline.baselines.phantom.oracle import pick
from fogline.baselines.phantom.sources import MatchSource, chosen_players, fingerprints
from fogline.baselines.phantom.state import NO_STATE, places_in, rekey
from fogline.baselines.phantom.surroundings import Mind, Surroundings
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError


class Feed:
    """One Phantom's view of a monitor. A squad is the chosen players of one team in one game.

    A phantom follows a player only on the same stage: the same map and, with `by_site`, the same site of a raid.
    """

    def __init__(self, monitor: StateMonitor, player: str | None, seed: int, by_site: bool) -> None:
        self.monitor, self.queues, self.seed, self.by_site = monitor, monitor.queues, seed, by_site
        self.recorded = monitor.source.longest is not None
        players = monitor.source.players
        self.chosen = np.flatnonzero(chosen_players(players, player))
        squads: dict[tuple[int, str], list[int]] = {}
        for place in self.chosen.tolist():
            squads.setdefault((players[place].game, players[place].team), []).append(place)
        widest = max(map(len, squads.values()))
        self.squads = np.array([members + [-1] * (widest - len(members)) for members in squads.values()])
        self.sides = list(dict.fromkeys(team for _, team in squads))

    def update(self, around: Surroundings, mind: Mind, keys: list[str]) -> None:
        """Poll the monitor, pair the phantoms whose game or whose player's game is new, and look at the queues."""
        monitor, queues = self.monitor, self.queues
        self.own_match = self._is_own_match(around)
        monitor.poll()
        self.places = places_in(monitor.source.keys, keys)
        self.player_stages = self._stages(queues.map, queues.site)
        self.own_stages = self._stages(fingerprints(around.rules)[around.board], around.each(around.state.site))
        rows = np.flatnonzero((mind.player < 0) | (mind.game != queues.games[mind.player]))
        if len(rows):
            self._pair(around, mind, rows)
        player = mind.player
        self.clock = around.each(around.state.tick) if self.recorded else np.full(around.count, ONGOING - 1)
        self.following = self.player_stages[player] == self.own_stages
        if self.recorded:
            # A player begins at most one State a tick, so a full queue never has to drop more than one.
            mind.cursor += self._released(player, mind.cursor + monitor.capacity)
        else:
            mind.cursor = np.maximum(mind.cursor, queues.count[player] - monitor.capacity)
        self.pending = self._released(player, mind.cursor)
        slot = mind.index % queues.depth
        kept = mind.index >= queues.count[player] - queues.depth
        self.ongoing = kept & self.following & (queues.ceased[player, slot] > self.clock)
        self.latest = np.where(kept, rekey(queues.states[player, slot], self.places), NO_STATE)
        # A live player who has not made a first move yet is waited for.
        unmoved = (queues.current[player] == NO_STATE) & (queues.last_two[player, 1] != NO_STATE)
        self.awaited = self.following & unmoved & ~queues.dropped[player]

    def take(self, mind: Mind, rows: Array) -> Array:
        """The next State of each of those phantoms' queues; NO_STATE if its Action is unknown here."""
        mind.index[rows] = mind.cursor[rows]
        mind.cursor[rows] += 1
        self.pending = self._released(mind.player, mind.cursor)
        return rekey(self.queues.states[mind.player[rows], mind.index[rows] % self.queues.depth], self.places)

    def danger(self, mind: Mind) -> Array:
        """The greatest danger that each phantom's player was in, at this point of its game or just before."""
        ring, now = self.queues.danger, np.minimum(self.clock, self.queues.tick[mind.player])
        ticks = np.maximum(now - np.arange(RECENT)[:, None], 0)
        return ring[mind.player, ticks % ring.shape[1]].max(axis=0)

    def suspend(self, mind: Mind, whom: Array) -> None:
        """Give the mask `whom` nothing more this tick, and drop the States that their players have finished."""
        queues, rows = self.queues, np.flatnonzero(whom & self.pending)
        while len(rows):
            player, index = mind.player[rows], mind.cursor[rows]
            finished = queues.ceased[player, index % queues.depth] <= self.clock[rows]
            rows = rows[finished & (index < queues.count[player])]
            mind.cursor[rows] += 1
        for mask in (self.following, self.pending, self.awaited):
            mask &= ~whom

    def _stages(self, maps: Array, sites: Array) -> Array:
        return maps << 8 | sites + 1 if self.by_site else maps

    def _released(self, player: Array, index: Array) -> Array:
        queues = self.queues
        began = queues.began[player, index % queues.depth]
        return self.following & (index < queues.count[player]) & (began <= self.clock)

    def _is_own_match(self, around: Surroundings) -> bool:
        source, state = self.monitor.source, around.state
        if not (isinstance(source, MatchSource) and state.same_arena(source.arena.teams[0].world_state)):
            return False
        if source.team != state.team:
            raise InputError(
                "a phantom may not watch its enemies in its own match: "
                f"give its monitor MatchSource(arena, team={state.team}), or another arena"
            )
        return True

    def _pair(self, around: Surroundings, mind: Mind, rows: Array) -> None:
        monitor, queues, state = self.monitor, self.queues, around.state
        world, session = np.divmod(rows, state.shape[1])
        slot = state.slots[session]
        kits = places_in(around.rules.kit_names, monitor.source.kits)[around.kit[rows]]
        stages = self.own_stages[rows]
        luck = (rng.draws(state.key[world], self.seed % 2**32 << 16, 1 << 15) >> np.uint64(1)).astype(np.int64)
        members = self.squads[self._squad(around, world, stages, luck)]

        # The second archer of a team follows the second archer of the squad, and so on.
        team_kits = state.roster.kit[world][:, around.rules.units_of[state.team]]
        alike = (members >= 0) & (queues.kit[members] == kits[:, None])
        # Under private sight the allies' kits are unknown, so the team is taken to be dealt as the squad was.
        peers = alike if around.state.private else team_kits == around.kit[rows, None]
        rank = (peers & (np.arange(peers.shape[1]) < slot[:, None])).sum(axis=1)
        matched = alike.any(axis=1)
        choices = np.where(matched[:, None], alike, members >= 0)
        total = choices.sum(axis=1)
        player = members[np.arange(len(rows)), pick(choices, (np.where(matched, rank, slot) % total + 0.5) / total)]
        if self.recorded:
            for kit, stage in set(zip(kits[~matched].tolist(), stages[~matched].tolist(), strict=True)):
                others = self.chosen[(queues.kit[self.chosen] == kit) & (self.player_stages[self.chosen] == stage)]
                needy = ~matched & (kits == kit) & (stages == stage)
                if len(others):
                    player[needy] = others[(luck[needy] % len(others) + rank[needy]) % len(others)]

        seat = state.worlds[world] * team_kits.shape[1] + slot
        itself = self.own_match & (members == seat[:, None]).any(axis=1)
        player = np.where(itself, seat, player)
        if self.own_match and around.state.private:
            self._refuse_allies(seat, itself)
        joins_late = (mind.player[rows] < 0) & (state.tick[world] > 0) & (not self.recorded)
        mind.player[rows], mind.game[rows] = player, queues.games[player]
        mind.cursor[rows] = np.maximum(queues.opening[player], (queues.count[player] - 1) * joins_late)
        if itself.any():
            self._take_over(mind, rows[itself], player[itself], joins_late[itself])

    def _refuse_allies(self, seat: Array, itself: Array) -> None:
        """An ally's queue, or a history that an ally adds to, would tell a phantom where that ally is."""
        labels = self.queues.label[[player.game == 0 for player in self.monitor.source.players]]
        if not itself.all() or (np.bincount(labels)[self.queues.label[seat]] > 1).any():
            raise InputError(
                "under private sight a phantom may not watch its allies in its own match: "
                "seat it in place of its own player, and give that player a label of its own"
            )

    def _squad(self, around: Surroundings, world: Array, stages: Array, luck: Array) -> Array:
        """Live, the squad of the same world and side. Of recordings, any on the same stage."""
        if not self.recorded:
            side = max(0, places_in([around.rules.scenario.teams[around.state.team].name], self.sides)[0])
            return (around.state.worlds[world] * len(self.sides) + side) % len(self.squads)
        squad = luck % len(self.squads)
        for stage in np.unique(stages):
            fitting = np.flatnonzero(self.player_stages[self.squads[:, 0]] == stage)
            if len(fitting):
                squad[stages == stage] = fitting[luck[stages == stage] % len(fitting)]
        return squad

    def _take_over(self, mind: Mind, rows: Array, player: Array, midway: Array) -> None:
        """Phantoms that sit in their own players' seats carry on from those players' last two States."""
        self.monitor.drop(player)
        mind.cursor[rows] = self.queues.count[player]
        last_two = self.queues.last_two[player]
        known = midway & (last_two != NO_STATE).all(axis=1)
        mind.first[rows[known]], mind.second[rows[known]] = rekey(last_two[known], self.places).T
