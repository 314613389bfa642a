"""What a squad reports each tick, what its team remembers, and who its members are."""

import numpy as np

from fogline.baselines.common.agent import POSTS, Agent
from fogline.baselines.common.compiled import inline, signed
from fogline.baselines.common.roster import counts, member
from fogline.baselines.goap.doctrine import MOST_SQUADS, Doctrine
from fogline.baselines.utility.objectives import Search
from fogline.envs.support.columns import Column, T, Table


class Report(Table[T]):
    """Under private sight each session works it out alone, and a squad is those members that it has lately seen."""

    first = end = Column()  # the slots of its members
    strength = Column()  # how many of them live
    health = opposed = Column(np.int32)  # theirs, and that of the enemies that they are in contact with
    health_share = Column(np.float64)  # The dead do not count in it.
    has_healer = carries = contact = Column(np.bool_)
    outmatched = Column(np.bool_)  # In elimination, all squads in contact count, since they likely share a fight.

    posted = Column(np.bool_)  # It is one of those that share out the team's goals,
    point = Column()  # and this is its post.
    target = Column()  # the cell that its mission is about: that post, where it must work or deliver, or the enemy
    radius = Column()  # how many steps from there count as being there
    target_won = Column(np.bool_)
    leader = to_target = Column()  # the cell of the member that is nearest to the target, and its way there
    spread = Column()  # the steps from the leader to the farthest living member
    door_ahead = Column(np.bool_)  # A closed door stands within the leader's next two steps.
    flank = Column()  # a cell to one side of the target: odd squads go left, and even ones right
    has_support = Column(np.bool_)  # It has another squad to fall back on.
    refuge = Column()  # that other squad, or else the lair
    # It delivers, or works at its post. In a raid the last squad goes for the site, and if it falls, its screen does.
    runs_errand = Column(np.bool_)
    way_round = Column()  # the target, or a waypoint on a way there that keeps clear of the enemy
    party = Column(np.int64)  # a bit for each member of the squads that share its mission
    mark = Column()  # the enemy on which it focuses fire, or NOBODY
    defenders = Column()  # how many enemies were lately seen near the target

    enemy_known = Column(np.bool_)
    trail = Column()  # where the enemy is, or is best looked for
    rivals = Column()  # how many other teams still stand
    lair = Column()  # where to lie in wait: out of the way while rivals may fight each other, and else in the middle
    due = Column(np.bool_)  # Sessions may be asked for one after another, but the squads move on only once a tick.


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
