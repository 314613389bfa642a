"""Goal-oriented action planning (GOAP): squads plan, and their members carry the plan out by utility AI.

A team is split into **squads**, as its [`Doctrine`][fogline.baselines.goap.Doctrine] says. Each tick, every squad goes
through these steps:

1. Its [`Situation`][fogline.baselines.goap.Situation] is read into [`FACTS`][fogline.baselines.goap.FACTS], which are
   true or false.
2. Each [`Goal`][fogline.baselines.goap.Goal] gets a priority.
3. A* finds the cheapest sequence of Strategies that makes the facts what the best reachable Goal wants.
4. The first [`Strategy`][fogline.baselines.goap.Strategy] gives the members their objective, and weights for their
   Actions.

A squad drops a step when its effects hold. It plans again when the plan is finished, when a precondition of the running
step fails, when its Goal loses its priority or can't be reached, or when another Goal's priority is more than 0.05
higher. If a step outlasts its `timeout`, the squad ignores that Goal for the same number of ticks. Plans are memoised
across squads and worlds. A squad with no plan stays by its leader.

## Teamwork

In `goap-v1`, squads work together in these ways:

- **Focus fire.** A squad marks the enemy that does the most harm for the time that the team needs to kill it. An enemy
  counts for more if it heals, or has one of the team's healers in reach.
- **Massing.** In `control` each of up to five units is a squad. They choose their points jointly, for the best chances
  against the defenders that they know of or expect. Those with the same point form a party, which can wait to go in
  together.
- **Ambush.** In a closing zone a team first lies silent on its own side, and lets the enemy come. So does a lone unit,
  unless its kit is a plain one. With respawn, kills score, so nobody waits.
- **Hunting campers.** In a raid one squad, the runner, goes for the site. The other, the screen, stakes out the enemy's
  home, where the enemy's raid must end. The screen goes to the site or to its own home when enemies are seen there, and
  the runner joins a fight that the team can win.

## Versions

`GoapPolicy()` plays as `goap` does, which is `goap-v1`. `STRATEGIES`, `GOALS`, `FACTS`, `Doctrine()` and the Actions of
`utility` are its parts. Another version's parts are on its policy, as in `make_policy("goap-v0").strategies`,
`.actions` and `.doctrine`.

`goap-v0` has the Actions of `utility-v0`. Its squads choose their points one after another, mark no enemy and use no
radio. It lacks the fact `target_held`, the Goals "clear the way" and "join the fight", and the Strategies "storm" and
"root out".

## How the numbers were tuned

`recipes/tuning.py` found the numbers of `utility-v1` and `goap-v1`, which are in each package's `data/v1.json`. It is
an evolution strategy. It ran on each scenario's own map and its `train` maps, with the two bots playing against
`goap-v0`, each other, the gauntlet's tricks and others like them. When to sneak was set by a sweep against the ambusher
on the same maps. The numbers for a mod's mode were set by a sweep against `rush`, in `ctf` and two small mods. Those
for a lone `"melee"` or `"ranged"` unit were tuned on `train` kits, with `--kits train`, and those for a team of them
are adapted from the plain kits'.
"""

from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.planner import Operator, Planner
from fogline.baselines.goap.playbook import FACTS, GOALS, STRATEGIES, Goal, Strategy
from fogline.baselines.goap.policy import GoapPolicy
from fogline.baselines.goap.situation import Situation
from fogline.baselines.goap.v1 import make

__all__ = [
    "FACTS",
    "GOALS",
    "STRATEGIES",
    "Doctrine",
    "Goal",
    "GoapPolicy",
    "Operator",
    "Planner",
    "Situation",
    "Strategy",
    "make",
]
