"""What `goap` says on the radio, and what it makes of its allies' reports.

Under private sight `goap-v1` uses its team's radio, if there is one. `Doctrine(talks=False)` keeps it silent. What a
unit says depends on the game:

- **In `control`, or a mod's mode without tips,** it speaks of one goal: whether it is on its way or there, and whether
  it knows of no enemy, one or several near it. Its allies share out the goals by these reports.
- **In a mod's mode with tips,** such as `recon`, it says only the goal that it has just been told of, as its number
  plus 1. Its allies remember that goal, and go there. `utility` does this too.
- **In `elimination` and `raid`,** it says in which sixteenth of the map it sees an enemy. Its allies look there, unless
  they have a trail of their own.

If the radio has fewer symbols than there are reports to make, the tick decides which reports the symbols stand for. In
`control`, eight symbols serve one point a tick. `explain` has each unit's symbol as `"says"`, and its meaning as
`"means"`, such as "I am at point 1, with several enemies near it". `goap` reads every ally's symbols in this way, so an
ally that uses them otherwise misleads it.
"""

from fogline.baselines.common.agent import NO_CELL, Agent
from fogline.baselines.common.compiled import at, inline, shared, signed
from fogline.baselines.common.goals import is_open
from fogline.baselines.common.roster import enemies_near, foe, foes, member
from fogline.baselines.common.terrain import apart, cell_of, way
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.reports import News, Report
from fogline.baselines.goap.vocabulary import (
    COMING,
    COUNTS,
    ELSEWHERE,
    NO_WORD,
    SECTORS,
    THERE,
    WORDS_PER_POST,
    Vocabulary,
)
from fogline.envs.knowledge.records import NEVER
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.boards import NO_PATH


@inline
def forget(news: News) -> None:
    news.sighted_until = NEVER
    for number in range(len(news.bound_until)):
        news.bound_until[number] = NEVER
    for post in range(len(news.enemies_until)):
        news.enemies_until[post] = NEVER


@shared
def listen(
    agent: Agent, doctrine: Doctrine, vocabulary: Vocabulary, heard: Array, squads: Rows[Report], news: News
) -> None:
    """`heard` has a symbol for each ally. One that is no word of the vocabulary is passed over."""
    said_at = agent.tick - 1 - vocabulary.delay
    until = agent.tick + vocabulary.pages + signed(doctrine.recall)
    for number in range(len(squads)):
        squad = squads[number]
        for slot in range(squad.first, squad.end):
            word = said_at % vocabulary.pages * vocabulary.symbols + signed(heard[slot]) - 1
            if heard[slot] == 0 or word >= vocabulary.words:
                continue
            if vocabulary.posts:
                post, rest = word // WORDS_PER_POST, word % WORDS_PER_POST + 1
                _note_enemies(news, post, rest // COUNTS, rest % COUNTS, until)
                if rest // COUNTS != ELSEWHERE and not squad.first <= agent.body < squad.end:
                    news.post[number], news.bound[number], news.bound_until[number] = post, rest // COUNTS, until
            else:
                cell = _middle(agent, word)
                if cell != NO_CELL:
                    news.sighted, news.sighted_until = cell, until


@inline
def _note_enemies(news: News, post: int, bound: int, count: int, until: int) -> None:
    """Only one who is there can tell that a post is clear. Of reports that come together, the largest counts."""
    if count or bound == THERE:
        news.enemies[post] = max(count, news.enemies[post] * (news.enemies_until[post] == until))
        news.enemies_until[post] = until


@inline
def _middle(agent: Agent, sector: int) -> int:
    """The cell of a sector that is nearest to its middle, of those that can be reached, or NO_CELL."""
    side, best, least = signed(agent.game.side), NO_CELL, NO_PATH
    left, right = _edge(side, sector % SECTORS), _edge(side, sector % SECTORS + 1)
    top, bottom = _edge(side, sector // SECTORS), _edge(side, sector // SECTORS + 1)
    for y in range(top, bottom):
        for x in range(left, right):
            miss = abs(2 * x + 1 - left - right) + abs(2 * y + 1 - top - bottom)
            if miss < least and way(agent, agent.frame.home, y * side + x) < NO_PATH:
                best, least = y * side + x, miss
    return best


@inline
def _edge(side: int, sector: int) -> int:
    return (sector * side + SECTORS - 1) // SECTORS


@shared
def speak(agent: Agent, doctrine: Doctrine, vocabulary: Vocabulary, squads: Rows[Report]) -> int:
    """A true word of this tick's page, or NO_WORD. If there are several, the posts take turns."""
    page, rounds = agent.tick % vocabulary.pages, agent.tick // vocabulary.pages
    for turn in range(max(vocabulary.posts, 1) if member(agent, agent.body).alive else 0):
        if vocabulary.posts:
            word = _word_on(agent, doctrine, squads, (turn + rounds) % vocabulary.posts)
        else:
            word = _sighting(agent)
        if word != NO_WORD and word // vocabulary.symbols == page:
            return word
    return NO_WORD


@inline
def _word_on(agent: Agent, doctrine: Doctrine, squads: Rows[Report], post: int) -> int:
    if not is_open(agent, post):
        return NO_WORD
    place, bound = agent.posts[at(post)], ELSEWHERE
    for number in range(len(squads)):
        squad = squads[number]
        if squad.first <= agent.body < squad.end and squad.posted and squad.point == post:
            steps = way(agent, cell_of(agent, member(agent, agent.body)), place.cell)
            bound = THERE if steps <= place.radius + doctrine.arrived else COMING
    count = min(enemies_near(agent, signed(place.cell), doctrine.reported, doctrine.fresh), COUNTS - 1)
    return post * WORDS_PER_POST + bound * COUNTS + count - 1 if bound or count else NO_WORD


@inline
def _sighting(agent: Agent) -> int:
    """The sector of the nearest enemy in sight."""
    here, side, word, least = cell_of(agent, member(agent, agent.body)), agent.game.side, NO_WORD, NO_PATH
    for turn in range(foes(agent)):
        enemy = foe(agent, turn)
        if enemy.seen == agent.tick and apart(agent, here, cell_of(agent, enemy)) < least:
            least = apart(agent, here, cell_of(agent, enemy))
            word = enemy.y * SECTORS // side * SECTORS + enemy.x * SECTORS // side
    return word
