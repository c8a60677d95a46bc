"""Do now whatever is slow the first time, so that no lesson waits for it."""

import io

import numpy as np
from matplotlib.figure import Figure

from .. import VAE, fit


def warm() -> None:
    print("Warming up, so that no lesson waits.", flush=True)
    # The graph library makes its folder as it is first used, and Matplotlib lists the fonts.
    fit(VAE(2, 1, seed=0), np.eye(2), epochs=1, starts=1, seed=0)
    figure = Figure()
    figure.suptitle("Ready")
    figure.savefig(io.BytesIO())
