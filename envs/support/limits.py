"""The largest games that the integer records, sort keys and event ids can hold."""

MAX_SIDE = 64
MAX_DOORS = 31  # A bit each, and one for walls.
MAX_OBJECTIVES = 8
MAX_TEAMS = 8
MAX_KITS = 1024
MAX_SKILLS = 8  # in a kit
MAX_TARGETS = 8  # With MAX_SKILLS, a bit for each cast fills 64.
MAX_STATUSES = 15  # A bit each in a signed 16-bit column.
MAX_TILES = 32  # kinds
MAX_PICKUPS = 32  # on a map
MAX_MOD_EVENTS = 32  # kinds, of all mods together
MAX_EVENT_FIELDS = 8
MAX_SCORE = 30_000  # that a mod can set
MAX_AREA = 6
MAX_SHOVE = 8  # the cells that a unit can be pushed or dash in a tick
MAX_PERCENT = 1000
WHOLE = 10_000  # The percentages of statuses multiply in these units, up to MAX_FACTOR.
MAX_FACTOR = WHOLE * MAX_PERCENT // 100
MAX_AMOUNT = 32767  # of damage or healing, in one hit or one event
UNIT_BITS = 7  # A sort key ends in the number of what it sorts, so that the least key also tells which it was.
MAX_UNITS = 1 << UNIT_BITS
UNIT_MASK = MAX_UNITS - 1
TICK_BITS = 12
MAX_TICKS = 4000
MAX_WORLDS = 1 << 18
