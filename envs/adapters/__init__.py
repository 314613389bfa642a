"""The adapters present an [`Arena`][fogline.envs.Arena] as a PettingZoo, Gymnasium or SMAC environment.

The arena is an environment's attribute `arena`. Adapters return fresh arrays, and can be copied and pickled in
mid-game. A dead unit stays in the game with only idle allowed, and all agents end together.

An action is an integer, which may have a last axis of one. If the agent's team has a radio, it is
`action + rules.num_actions * symbol`, where symbol 0 is silence, and the space and the mask are that much wider. A
masked action is played as idle. An action that is no integer or is out of range, a missing agent, and a step before a
reset or after the end raise [`InputError`][fogline.envs.InputError], and nothing changes.

**Failures, threads and copies**

- If a seated policy raises or returns bad actions, `InputError` names it and no tick is played. You can step again, and
  the policies that had answered are not asked twice.
- If your observation or reward is refused, or a mod fails, `InputError` names it. The tick was played but its results
  are lost, so reset all environments before you play on.
- The same reset is needed after Ctrl-C in mid-step, or an error from a subscriber or from `on_result`.
- If two threads call `step` or `reset`, they take turns.
- If a copy's first call is `step`, it plays on as the original does, in that game and all later ones. If its first call
  is `reset` without a seed, it draws a seed of its own, so the copies that SuperSuit makes play different games.
"""
