"""`fogline list`: the scenarios and policies that are installed."""

from dataclasses import dataclass


@dataclass
class Args:
    """List the scenarios and the policies.

    Example: fogline list
    """


def run(args: Args) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from fogline.envs.policies import policy_name, policy_names
    from fogline.envs.scenario import load_scenario, scenario_names

    scenarios = Table("scenario", "version", "sides", "mode", "description", box=None, pad_edge=False)
    for name in scenario_names():
        scenario = load_scenario(name)
        sides = "v".join(str(team.size) for team in scenario.teams)
        scenarios.add_row(name, scenario.name, sides, scenario.mode_name, Text(scenario.description))
    policies = Table("policy", "version", "description", box=None, pad_edge=False)
    for name in policy_names():
        policies.add_row(Text(name), Text(policy_name(name)), DESCRIPTIONS.get(name, "From another package."))

    options = "In any of them, --vision and --radio can differ by team, and --mod MODULE:CLASS adds your own rules.\n"
    console = Console()
    console.print(scenarios, "A scenario may also be a TOML file.", options, policies, sep="\n")
    console.print("A policy may also be a checkpoint, a training folder, or module:factory.")
    console.print("For a weaker champion, goap, utility or trained policy, add :medium or :easy to its name.")


# Written out, as loading a policy to ask it could import torch.
DESCRIPTIONS = {
    "idle": "Does nothing.",
    "random": "Picks any legal action.",
    "rush": "Runs at the enemy or the objective, and attacks.",
    "utility": "Utility AI for each character.",
    "goap": "Plans for the whole squad, on top of utility.",
    "phantom": "Plays as one recording did: phantom:REPLAY.",
    "oracle": "Plays by what it learned from replays: oracle:FILE.",
    "camper": "A trick: walks to one spot and stays.",
    "sentry": "A trick: holds a post with each unit.",
    "latecomer": "A trick: hides, and arrives late.",
    "kiter": "A trick: shoots and backs away.",
    "runner": "A trick: runs the objective.",
    "ambusher": "A trick: lies in wait, and strikes from behind.",
    "tricks": "Another trick in every game, to train against.",
    "champion": "A shipped, trained network that plays any kit. Needs the train extra.",
}
