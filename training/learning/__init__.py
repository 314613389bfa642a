"""What algorithms learn with: the optimiser, the critic, schedules, threads and precision."""
