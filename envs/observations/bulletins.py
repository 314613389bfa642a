"""The built-in observations also show the radio's messages and the events of mods, if the game has any.

The three `Dict` observations get the keys below. `slots` appends the same values under the same names, without the
padding. Under private sight, a session observes only what it was told itself.

**`messages`** is (the largest team, the most symbols), with a row for each place in the team. The flags
`messages.symbol_1` and on tell which symbol the unit heard from that ally in the latest tick. Its own row has what it
said.

**`events`** is (kinds, 26), with a row for each name in `rules.event_fields`. The row holds the latest such event of
this game, padded with 0. A dead unit's rows are all 0.

| name in the layout | value |
|---|---|
| `events.happened` | 1 once such an event has come |
| `events.fresh` | 1 in the event's tick, fading to 0 over 16 ticks |
| `events.EVENT.FIELD`, for a number | the number / 4, clipped to ±8 |
| `events.EVENT.FIELD.coarse` | the number / 128, clipped to ±8 |
| `events.EVENT.FIELD`, for a Team ID | 1 for the own team, -1 for another, 0 for none |
| `events.EVENT.FIELD.present`, for a cell | 1 unless the cell is -1 |
| `events.EVENT.FIELD.dx`, `.dy` | the cell's offset from the unit / 8 |
"""

from fogline.envs.observations.layout import BOUND
from fogline.envs.scenario.mods import is_cell, is_team
from fogline.envs.support.limits import MAX_EVENT_FIELDS
from fogline.envs.tables.rules import Rules

EVENT_MEMORY = 16  # the ticks over which `fresh` fades
FINE, COARSE = 4, 128  # A number is observed twice, divided by each of these.
MOST_FINE, MOST_COARSE = BOUND * FINE, BOUND * COARSE

# By name, the integer that is observed as 1.
HEADER = {"happened": 1, "fresh": EVENT_MEMORY}
CELL_PARTS = {".present": 1, ".dx": 8, ".dy": 8}
TEAM_PARTS = {"": 1}  # 1 for the own team, -1 for another, and 0 for none
NUMBER_PARTS = {"": FINE, ".coarse": COARSE}

EVENT_WIDTH = len(HEADER) + MAX_EVENT_FIELDS * max(len(CELL_PARTS), len(NUMBER_PARTS))


def message_shape(rules: Rules) -> tuple[int, int]:
    """The largest team's size, and the most symbols that a team has."""
    return int(rules.teams.size.max()), int(rules.teams.symbols.max())


def symbol_features(rules: Rules) -> dict[str, int]:
    """The features of one speaker, with their divisors."""
    return {f"symbol_{symbol + 1}": 1 for symbol in range(message_shape(rules)[1])}


def parts_of_field(field: str) -> dict[str, int]:
    return CELL_PARTS if is_cell(field) else TEAM_PARTS if is_team(field) else NUMBER_PARTS


def field_features(rules: Rules, event: str) -> dict[str, int]:
    """The features of an event's fields, with their divisors."""
    return {
        f"{event}.{field}{part}": divisor
        for field in rules.event_fields[event]
        for part, divisor in parts_of_field(field).items()
    }
