"""What a squad reports each tick, what its team remembers, and who its members are."""

import numpy as np

from fogline.baselines.common.agent import POSTS, Agent
from fogline.baselines.common.compiled import inline, signed
from fogline.baselines.common.roster import counts, member
from fogline.baselines.goap.doctrine import MOST_SQUADS, Doctrine
from fogline.baselines.utility.objectives import Search
from fogline.envs.support.columns import Column, T, Table


class Report(Table[T]):
    """What one squad finds in one tick. Each column becomes an attribute of `Situation`, which describes it.

    The team's own findings, from `enemy_known` on, are only in the first squad's report.
    """

    first = end = Column()
    strength = Column()
    health = opposed = Column(np.int32)
    health_share = Column(np.float64)
    has_healer = carries = contact = Column(np.bool_)
    outmatched = Column(np.bool_)

    posted = Column(np.bool_)
    point = Column()
    target = Column()
    radius = Column()
    target_won = Column(np.bool_)
    leader = to_target = Column()
    spread = Column()
    door_ahead = Column(np.bool_)
    flank = Column()
    has_support = Column(np.bool_)
    refuge = Column()
    runs_errand = Column(np.bool_)
    way_round = Column()
    party = Column(np.int64)
    mark = Column()
    defenders = Column()

    enemy_known = Column(np.bool_)
    trail = Column()
    rivals = Column()
    lair = Column()
    due = Column(np.bool_)


class News(Table[T]):
    """What a session has heard by radio. Each report counts until a tick, which is NEVER if there has been none."""

    post = bound = bound_until = Column(np.int16, MOST_SQUADS)  # where each other squad is: COMING to a post, or THERE
    enemies = enemies_until = Column(np.int16, POSTS)  # how many are near each post
    sighted = sighted_until = Column()  # a cell near which an enemy was seen
    word = Column()  # what it says itself this tick


class Campaign(Table[T]):
    search = Column(Search.dtype)
    news = Column(News.dtype)
    point = via = Column(np.int16, MOST_SQUADS)  # each squad's post, and the waypoint of its way round
    open_posts = Column()  # a bit for each that there was to choose from
    posted = Column()  # the tick at which they last chose points jointly
    planned = Column()  # and at which they last planned


@inline
def serves(agent: Agent, doctrine: Doctrine, slot: int) -> bool:
    """Whether a member counts in its squad."""
    return counts(agent, member(agent, slot), signed(doctrine.touch))
