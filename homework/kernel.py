"""An IPython extension for marking kernels, which makes unseeded code repeat."""

import importlib
import random
import sys
from typing import Any

import numpy as np


def load_ipython_extension(shell: Any) -> None:
    # Now, so that no cell is charged for them.
    for module in "scipy.stats", "vaelib.training.minimising", "homework.keys":
        importlib.import_module(module)
    shell.events.register("pre_run_cell", _seed_everything)
    shell.ask_exit = sys.exit  # Or `exit()` would end the kernel during some later cell.


def _seed_everything(_: Any) -> None:
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    # Where `default_rng()` gets its entropy.
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits
