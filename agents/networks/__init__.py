"""All the units of a team share one network, which gives each its logits and its value.

Every built-in network has a *trunk* of two hidden layers of width `hidden`. They differ in what they add to it.

| `network` | reads | learns and plays | in one run of several scenarios |
|---|---|---|---|
| `skill` | `entities-v1` | any shape | any shapes |
| `team` | `entities` | four skills and four target slots | any such scenarios |
| `entity` | `slots` | four skills and four target slots | any such scenarios |
| `mlp`, or your own | any observation | the shape that it was made for | scenarios of that shape |

A game's *shape* is the number of skills in its largest kit, and its number of target slots. A network that meets
another shape than its own is refused, in training or in play. Over `slots`, an `mlp` or your own network is also tied
to the fields that its scenario appends. `team` and `entity` don't see statuses, areas or tiles.

- **`skill`** is the default. It turns and mirrors each unit's view so that its nearest enemy lies in one octant, and so
  learns all eight directions at once. It embeds every skill in the *book*, the table of all kits' skills, from that
  skill's numbers. It scores each pair of a skill and a target. It also scores the nearest eight enemies, eight allies,
  and the areas and tiles as things to walk toward. It reads the first three goals, and sums over the crowd and over who
  is nearer to each goal. The order, number and names of skills, the roles and the scale of health cannot change what it
  does. It can play any game, though it plays well only those that are like the ones it learnt.
- **`team`** has the same turned view, steering and sums, with the units in the target slots. It knows a unit by its
  role and a skill by its place in the kit, so it learns its scenario's kits by heart.
- **`entity`** scores each skill on each target from that target's own features. It scores each direction by how well it
  points to each enemy, ally, objective, door and noise. `algo="sb3"` and `blind=True` use it by default, or `mlp` in a
  game with another shape or with statuses or tiles.
- **`mlp`** adds nothing.

**Memory.** `memory=64` adds a GRU of that width, which is wiped when a game ends. It can be added to a trained network
with `init`.

**The radio and mods' events.** On a radio, a second head picks the symbol. Every living unit speaks, even a stunned
one. The built-in networks also read the messages, and the events of mods.

| a network trained | in a game | |
|---|---|---|
| without a radio or events | that has them | is silent and deaf |
| with a radio | where its team has none | is silent |
| with a radio | with another number of symbols | is refused, as is a run whose learning teams differ in that |
| with events | of other mods | reads those of the same name, and is refused if their fields differ |

With `init`, a built-in network gains the layers that it lacks for these. At first they change no action.

**Compiled twins.** `skill` and `team` each have a faster, compiled version, which is tested against the definition in
torch. If that definition is edited, patched, subclassed or hooked, it runs in the twin's place.
"""
