"""Tricks: simple policies that each do one thing, to find another policy's blind spots.

[`gauntlet`][fogline.training.gauntlet] plays a policy against all six. A trick is a probe, and not a strong player: one
that does nothing for the mode, such as camping in `control`, loses nearly every game.

The tricks work out their places from the map and remember nothing, so they play any scenario, also under private sight.
In a mod's mode its goals are the objectives. Each trick is a frozen dataclass whose fields are its parameters, as in
`Sentry(posts=2, leash=2)`. The policies `camper-v0`, `sentry-v0`, `latecomer-v0`, `kiter-v0`, `runner-v0` and
`ambusher-v0` are the tricks with searched parameters, and not with the defaults.

`tricks-v0` is the opponent to train against. It draws a trick and its parameters anew for each game, from the game's
key. It never draws the searched combination of a trick's own parameters, though it may draw a neighbour.

## How the parameters were found

A `-v0` trick has two sets of parameters for each built-in scenario: those that hurt `utility-v0` and `goap-v0` most on
its own map, and those that did on its `train` maps. The second set also serves on the `test` maps, which the search
never saw. A scenario of your own gets the second set of the built-in one with the same mode, and in `elimination` with
the nearest line-up. A mod's mode, such as `ctf`, gets that of `control`.

The search is the cross-entropy method. In each of five rounds, every world plays another candidate against each victim,
and the probabilities of each parameter's values move toward the best quarter of the candidates. A fifth of the shaped
return is added to the score, to rank games that all end alike. The likeliest candidate then races the defaults and two
more draws, on new games. The budget is small, so these are good values and not the best ones. The ambusher has the most
parameters, and gets a second, broader search.

The first two commands give `baselines/gauntlet/data/searched-v0.json`. The third finds what hurts a policy of yours.

```sh
python recipes/gauntlet.py --out searched.json
python recipes/gauntlet.py --out searched.json --tricks ambusher --breadth 4
python recipes/gauntlet.py --out mine.json --against runs/mine --scenarios control
```
"""

from fogline.baselines.gauntlet.tricks import Ambusher, Camper, Kiter, Latecomer, Runner, Sentry

__all__ = ["Ambusher", "Camper", "Kiter", "Latecomer", "Runner", "Sentry"]
