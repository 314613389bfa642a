"""Simple tricks that find the blind spots of a policy. Each is a policy, whose fields are its parameters."""

from fogline.baselines.gauntlet.tricks import Ambusher, Camper, Kiter, Latecomer, Runner, Sentry

__all__ = ["Ambusher", "Camper", "Kiter", "Latecomer", "Runner", "Sentry"]
