"""What `goap` can say by radio, and how its words fit into any number of symbols.

The words are cut into pages of as many as there are symbols, and the clock turns the pages. So a symbol's meaning
follows from the tick at which it was said, and a message that is lost spoils no other.
"""

import numpy as np

from fogline.envs.support.columns import Array, Column, T, Table, read_only
from fogline.envs.tables.modes import CONTROL
from fogline.envs.tables.rules import Rules, per_rules

NO_WORD = -1
# With goals to share out, a word names one, where the speaker is bound, and the enemies that it knows of there.
ELSEWHERE, COMING, THERE = range(3)
COUNTS = 3  # of enemies: none, one, several
WORDS_PER_POST = 3 * COUNTS - 1  # "Elsewhere, and I know of none" goes without saying.
# Without, it names the sector of the map in which the speaker sees an enemy.
SECTORS = 4  # each way

_BOUND = ("", "I am on my way to {}", "I am at {}")
_ENEMIES = ("", "an enemy", "several enemies")
_ROWS, _COLUMNS = ("far north", "north", "south", "far south"), ("far west", "west", "east", "far east")


class Vocabulary(Table[T]):
    symbols = delay = Column(np.int64)  # of the team's radio
    posts = Column(np.int64)  # how many goals it has words for, or 0 if they are for sectors
    words = pages = Column(np.int64)


@per_rules
def vocabulary_of(rules: Rules, team: int) -> Array:
    """An array of one record, which has no symbols if the team has no radio."""
    radio = rules.scenario.radios[team]
    if radio is None:
        return read_only(np.zeros(1, Vocabulary.dtype))
    posts = rules.num_points if rules.game.mode == CONTROL else len(rules.goal_names)
    words = posts * WORDS_PER_POST or SECTORS * SECTORS
    pages = -(-words // radio.symbols)
    return read_only(np.array([(radio.symbols, radio.delay, posts, words, pages)], Vocabulary.dtype))


def meaning(rules: Rules, team: int, word: int) -> str:
    """A word in English. Places are in the team's frame."""
    if not vocabulary_of(rules, team)["posts"][0]:
        row, column = divmod(word, SECTORS)
        return f"I see an enemy: {_ROWS[row]}, {_COLUMNS[column]}"
    post, rest = divmod(word, WORDS_PER_POST)
    bound, count = divmod(rest + 1, COUNTS)
    name = f"goal {post} ({rules.goal_names[post]})" if rules.goal_names else f"point {post}"
    if bound == ELSEWHERE:
        return f"{_ENEMIES[count]} near {name}"
    return _BOUND[bound].format(name) + (f", with {_ENEMIES[count]} near it" if count else "")
