"""Store the goldens of new cases, such as those of a new `-vN`. A stored one is never computed again."""

import json

import numpy as np
from fingerprints import CASES, DATA, stored

if __name__ == "__main__":
    for group, cases in CASES.items():
        goldens = stored(group)
        for name in [name for name in cases if name not in goldens]:
            goldens[name] = cases[name]()
            if group == "logits":
                np.savez_compressed(DATA / group / f"{name.replace(' ', '+')}.npz", **goldens[name])
            else:
                (DATA / f"{group}.json").write_text(json.dumps(goldens, indent=1) + "\n", encoding="utf-8")
            print(f"added {group}: {name}")
