"""How far below the truth each problem set's worked model ends, beside a model that should fail.

    python benchmarks/thresholds.py [SEEDS] [SET ...]

Each seed is another term, with other starting weights, batches and noise.
"""

import importlib
import sys
import time

import numpy as np

from homework import SETS
from vaelib.exercises import Exercise

# Edits of the worked `train`, each of which leaves out what the set is about.
SHORTCUTS = {
    "set1": ("a linear decoder", {"T.tanh(T.dot(z": "(T.dot(z"}),
    "set2": ("one Gaussian", {"), 5\n": "), 1\n", "0.1, 0.9": "0.5, 0.5"}),
    "set3": ("no label", {"3 * label": "0 * label"}),
}


def main(seeds: int, names: list[str]) -> None:
    for name in names:
        key = importlib.import_module(f"homework.keys.{name}").KEY
        worked = Exercise(key.solutions.train, inputs=(), hints=(), mistakes={})
        print(f"{name}: full marks within {key.allowances[0]}, half within {key.allowances[1]}")
        for label, edit in [("the worked answer", {}), SHORTCUTS[name]]:
            gaps, began = [], time.process_time()
            for seed in range(seeds):
                reseed = {
                    "default_rng(0)": f"default_rng({seed})",
                    "seed=0": f"seed={seed}, progress=False",
                }
                data = key.data(seed, hidden=True)
                model = worked.variant(edit, reseed)(data["train"])
                gaps.append(data["truth"] - key.solutions.score(model, data["held_out"]))
            print(
                f"  {label}: {min(gaps):.3f} to {max(gaps):.3f} nats, median {np.median(gaps):.3f};"
                f" {(time.process_time() - began) / seeds:.1f} s of CPU a seed",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20, sys.argv[2:] or SETS)
