"""The scripted policies, which the manual calls bots.

A bot reads only its team's [`TeamWorldState`][fogline.envs.TeamWorldState], decides for all worlds in one batch, and
plays any scenario, kit and map. A game plays the same at any batch size, on either back end and on any number of
threads. [`make_policy`][fogline.envs.make_policy] makes a bot from its name, and a name without a version means the
newest.

| name | what it does |
|---|---|
| `idle`, `random` | `idle` does nothing, and `random` picks uniformly among the legal actions. |
| `rush` | Runs to the nearest known enemy or objective, and casts its strongest attack. It never defends. |
| `utility` | Each agent does what scores highest. See [`UtilityPolicy`][fogline.baselines.utility.UtilityPolicy]. |
| `goap` | Squads plan toward goals. See [`GoapPolicy`][fogline.baselines.goap.GoapPolicy]. |
| `camper`, `sentry` and others | Each plays one simple [trick][fogline.baselines.gauntlet]. |
| `phantom`, `oracle` | They imitate recorded players. See [`Phantom`][fogline.baselines.phantom.Phantom]. |

## Terms

- An **agent** is one session, and so one unit, in one world.
- A **game action** is a number of the environment's action space, such as `POTION` of `fogline.envs.actions`. An
  **Action**, with a capital, is one of a bot's behaviours, which chooses a game action each tick.
- A **cell** is the number `y * rules.side + x`, in the team's frame. A **direction** runs from 0 (north) clockwise
  to 7. A distance in **cells** is measured in a straight line, and one in **steps** along the shortest path.
- A kit's **main attack** is the skill with the most damage per tick, and its **reach** is that skill's range. Its
  **firepower** is the damage per tick of all its attacks together.
- A kit is **plain** if it has a role and four skills, none of them with an area, a push, a dash, leech, criticals or a
  status. A plain kit's **archetype** is its role. Any other kit's is `"ranged"` if its reach is at least 3 cells, and
  else `"melee"`. The archetype picks the [variant][fogline.baselines.utility.routines.CompiledSystem] of each Action
  that the kit is played by.

## Your own skills and tiles

The bots read a skill's numbers, and never its name or its slot. For each legal cast, `utility` and `goap` add up what
it would do to every known unit that it hits, in points of health, and subtract a price for its mana and its wind-up.
The prices are tuned for kits of about 100 health, so the bots play worse at a very different scale. A skill that is
never worth its price, such as a dash that reaches no farther than the kit's attack, is never cast.
[`Valuation`][fogline.baselines.utility.Valuation] holds what the effects are worth.

| effect | what `utility` and `goap` do |
|---|---|
| `area` | They aim at the crowd, or heal or block the crowd that needs it most. |
| `area` around the caster | They cast it only with somebody in it. |
| an enemy's `area` | They run out of it, and wait outside until it has landed. |
| `critical`, `leech` | They count the average damage, and the health that the caster lacks. |
| `status` | They count its health, and the damage that it adds or prevents while its bearer can fight. |
| `hidden` | They hide to come into reach or, when nearly dead, to flee. |
| `push`, `dash` | They get into their own reach, out of a shorter one, or away when nearly dead. |
| `push` | They also push enemies onto harmful terrain. |
| `dash` | They also dash toward the objective. |
| pickups, terrain that restores | They go there if it is worth the way, and nobody has a better claim. |
| harmful tiles | They go round them if that is at most 10 steps farther, and don't stand on them. |

So they keep a buff for a fight, and a root for an enemy whom it leaves out of reach. None of `utility`, `goap` and
`rush` casts a skill for the sake of a status that still holds on the target.

`rush` aims an area at the crowd, counts criticals and poison as damage, and pulls or dashes into reach. It gives an
enemy any other status only when it has no blow ready. The tricks use only skills that are aimed at whom they affect,
and count poison and criticals as damage. A phantom casts any skill that has a target. `rush`, the tricks and the
phantoms ignore tiles, and areas on the ground.

## A mod's mode

The bots play a mod's mode from its goals alone. [`GoalKind`][fogline.envs.GoalKind] says what there is to do at a goal.

| | `utility` and `goap` | `rush`, the tricks and the phantoms |
|---|---|---|
| `STAND` and `WORK` goals | are shared out like control points | go to the nearest that the team lacks |
| a unit that is `carrying` | goes to the nearest `CARRY` goal | goes to the nearest `CARRY` goal |
| an enemy's carrier | is chased while it is seen | is an enemy like any other |
| with no goal | search for the enemy | search for the enemy; a trick goes to the centre |

`utility` and `goap` leave few units to guard a goal that the team owns, and may send allies ahead of their own carrier.
`goap` also routes its carrier round the enemy. Phantoms make no room for each other, so those who guard a goal can shut
their own carrier out.

A **tip** is a mod's event with the field `goal`, which says that this goal alone counts. `utility` and `goap` then
leave the other goals alone, and under private sight they pass the tip on by radio.

## Private sight

Under `vision="private"` a bot plays each session on that session's own knowledge and memory, and counts only the allies
that the session sees. It decides once for each session, so it is slower than under shared sight: use large batches.
`goap-v1` reports what it sees on the team's [radio][fogline.baselines.goap.radio], and `utility` passes on tips. All
other bots are silent.

## Compilation

Numba compiles `rush`, the tricks, the shipped Actions, the choice among Actions and the reading of the squads'
situation. They run compiled on either back end, and use the arena's threads. Where Numba is missing or
`NUMBA_DISABLE_JIT` is set, the same source runs as Python, with the same results but far more slowly.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fogline.baselines.phantom import ActionOracle

__all__ = ["ActionOracle"]


def __getattr__(name: str) -> Any:
    # Late, so that using one policy does not import the others.
    if name == "ActionOracle":
        from fogline.baselines.phantom import ActionOracle

        return ActionOracle
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
