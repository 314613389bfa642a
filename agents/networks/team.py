"""The `team` network, over `entities`. One set of weights plays any scenario and any size of team."""

import os

import numpy as np
import torch
from torch import nn

from fogline.agents.networks.base import Layered, activated
from fogline.agents.networks.team_cues import (
    ACTIONS_IN_FRAME,
    BEARINGS_AT,
    FOR_ALLIES,
    OWN_WIDTH,
    POINTERS,
    UNIT_WIDTH,
    team_cues,
)
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.support.geometry import DX, DY

D = int(os.environ.get("D", 32))
POOL = os.environ.get("POOL", "sum")


class TeamNetwork(Layered):
    def __init__(self, spec, observation):
        super().__init__(spec, observation)
        self.embed = nn.Linear(UNIT_WIDTH, D, bias=False)
        self.score = nn.Linear(D, 8, bias=False)
        nn.init.normal_(self.embed.weight, std=(4 / UNIT_WIDTH) ** 0.5)
        nn.init.zeros_(self.score.weight)
        self.add_trunk(OWN_WIDTH + {"sum": 3, "flat": 8}[POOL] * D, NUM_ACTIONS + 1 + D + 3 * len(POINTERS))
        d = nn.functional.normalize(torch.tensor([DX[:8].tolist(), DY[:8].tolist()]).float(), dim=0)
        self.register_buffer("compass", 3 * d, persistent=False)
        self.register_buffer("px", torch.tensor(np.stack([POINTERS, POINTERS + 1], 1).ravel()), persistent=False)
        self.register_buffer("fa", torch.tensor(FOR_ALLIES), persistent=False)
        self.register_buffer("perm", torch.tensor(ACTIONS_IN_FRAME), persistent=False)

    def cues(self, o):
        return team_cues(o)

    def write_cues(self, o, rows, out):
        from fogline.agents.networks.numba.team_cues import write_team_cues

        write_team_cues(o, rows, out)

    def cues_of(self, o):
        out = self.empty_cues(len(o["me"]))
        self.write_cues(o, np.arange(len(o["me"])), out)
        return self.tensors(out)

    def hidden_matrices(self):
        return [*super().hidden_matrices(), self.embed.weight]

    def decide(self, cues, memory=None, ended=None):
        own, units = cues["own"], cues["units"]
        R = len(own)
        e = self.embed(units)
        a = nn.functional.leaky_relu(e, 0.1)
        if POOL == "sum":
            f = torch.cat([own, a[:, 0], a.view(R, 2, 4, D).sum(2).flatten(1)], 1)
        else:
            f = torch.cat([own, a.flatten(1)], 1)
        out, memory = self.trunk(f, memory, ended)
        idle, moves, uses, casts, values, ctx, pulls = out.split([1, 24, 2, 16, 1, D, 3 * len(POINTERS)], 1)
        s = self.score(activated(e + ctx[:, None]))
        sc, up, _ = s.split([4, 3, 1], 2)
        w = (up.transpose(1, 2) @ units[..., BEARINGS_AT : BEARINGS_AT + 2]) + pulls.view(R, 3, -1) @ own[
            :, self.px
        ].view(R, -1, 2)
        moves = moves + (w.view(-1, 2) @ self.compass).view(R, 24)
        en, al = sc.transpose(1, 2).chunk(2, 2)
        casts = casts + torch.lerp(en, al, own[:, self.fa, None]).flatten(1)
        logits = torch.cat([idle, moves, uses, casts], 1).gather(1, self.perm[cues["frame"]])
        return logits, values[:, 0], memory
