"""What a knower concludes once it has folded a tick's events. Nothing here is handed the World."""

from fogline.envs.engine.numpy.modes import MODES
from fogline.envs.knowledge.records import Knowledge
from fogline.envs.knowledge.slots import Outlook, fill_slots


def appraise(knowledge: Knowledge, knower: int) -> None:
    """Its goals."""
    rules, now = knowledge.rules, knowledge.situation.view(lambda column: column[:, knower].T)
    MODES[rules.game.mode].appraise(rules, int(rules.knowers.team[knower]), now)


def look(knowledge: Knowledge, knower: int) -> None:
    """Its sessions' slots."""
    fill_slots(Outlook(knowledge, knower))
