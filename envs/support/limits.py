"""The largest games that the integer records, sort keys and event ids can hold."""

MAX_SIDE = 64
MAX_DOORS = 31  # A bit each, and one for walls.
MAX_OBJECTIVES = 8
MAX_TEAMS = 8
MAX_KITS = 16
UNIT_BITS = 7  # A sort key ends in the number of what it sorts, so that the least key also tells which it was.
MAX_UNITS = 1 << UNIT_BITS
UNIT_MASK = MAX_UNITS - 1
TICK_BITS = 12
MAX_TICKS = 4000
MAX_WORLDS = 1 << 18
