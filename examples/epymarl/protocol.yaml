# The environment's config for a protocol's task. The protocol sets the opponent, the sight and the reward.
env: fogline

env_args:
  map_name: skirmish
  protocol: script-v1
  seed: null  # The run's own replaces it.

reward_scalarisation: mean  # Each agent is paid the team's reward, so a sum would count it once for each.

test_greedy: True
test_nepisode: 500
test_interval: 100000
log_interval: 10000
runner_log_interval: 10000
learner_log_interval: 10000
t_max: 1666667  # in ticks: the task's budget in agent-steps, divided by the size of the team
