# The environment's config for EPyMARL, PyMARL and PyMARL2. `env_args` are the arguments of `envs.smac_env`.
env: fogline

env_args:
  map_name: skirmish
  opponent: rush
  vision: private
  reward: dense
  seed: null  # The run's own replaces it.

reward_scalarisation: mean  # Each agent is paid the team's reward, so a sum would count it once for each.

test_greedy: True
test_nepisode: 32
test_interval: 10000
log_interval: 10000
runner_log_interval: 10000
learner_log_interval: 10000
t_max: 2050000
