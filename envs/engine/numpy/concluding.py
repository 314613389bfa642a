"""What a knower concludes once it has folded a tick's events. Nothing here is handed the World."""

from fogline.envs.engine.numpy.modes import MODES
from fogline.envs.knowledge.slots import Outlook, fill_slots
from fogline.envs.observations.slots import Observed, observe


def appraise(knowledge: Observed, knower: int) -> None:
    """Its goals."""
    rules, now = knowledge.rules, knowledge.situation.view(lambda column: column[:, knower].T)
    MODES[rules.game.mode].appraise(rules, int(rules.knowers.team[knower]), now)


def look(knowledge: Observed, knower: int) -> None:
    """Its sessions' slots, and then their features."""
    outlook = Outlook(knowledge, knower)
    fill_slots(outlook)
    observe(outlook, knowledge)
