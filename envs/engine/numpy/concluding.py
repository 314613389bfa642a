"""What a team concludes once it has folded a tick's events. Nothing here is handed the World."""

from fogline.envs.engine.numpy.modes import MODES
from fogline.envs.knowledge.slots import Outlook, fill_slots
from fogline.envs.observations.slots import Observed, observe
from fogline.envs.rewards.potentials import pay
from fogline.envs.support.columns import Array


def appraise(knowledge: Observed, team: int, paid: Array | slice) -> None:
    """Its goals in all worlds, and its reward in the worlds `paid`."""
    rules = knowledge.rules
    MODES[rules.game.mode].appraise(rules, team, knowledge.situation.view(lambda column: column[:, team].T))
    pay(knowledge, team, paid)


def look(knowledge: Observed, team: int) -> None:
    """Its sessions' slots, and then their features."""
    outlook = Outlook(knowledge, team)
    fill_slots(outlook)
    observe(outlook, knowledge.views)
