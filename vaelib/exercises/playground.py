"""Lesson 7: reading a noisy learning curve, and what beta does to the score."""

import numpy as np

from . import exercise


@exercise(
    inputs=lambda rng: (rng.normal(size=40).cumsum(), int(rng.integers(5, 15))),
    hints=["A negative index counts from the end.", "`values[-n:]` holds the last `n` values."],
    mistakes={
        "That is the mean of the first `n` epochs. Use the last `n`.": (
            lambda values, n: values[:n].mean()
        ),
        "That leaves out the first `n` epochs. Keep only the last `n`.": (
            lambda values, n: values[n:].mean()
        ),
        "That is the mean of the whole run, poor early epochs and all.": (
            lambda values, n: values.mean()
        ),
        "Your slice stops one short, and misses the final epoch.": (
            lambda values, n: values[-n:-1].mean()
        ),
        "That is one epoch's value. A colon makes it a slice: `values[-n:]`.": (
            lambda values, n: values[-n]
        ),
    },
)
def settled(values: np.ndarray, n: int) -> float:
    return values[-n:].mean()


@exercise(
    inputs=[  # Either model may be the one that reconstructs better.
        lambda rng: tuple(rng.uniform([3, 2, 0, 0.2], [4, 3, 1, 0.8])),
        lambda rng: tuple(rng.uniform([-3, 0.2, -1, 2], [-2, 0.8, 1, 3])),
    ],
    hints=[
        "Each model scores `reconstruction - beta * kl`. Set the two scores equal.",
        "Gather the terms in `beta` on one side: a gain in reconstruction against a rise in KL.",
    ],
    mistakes={
        "The ratio is upside down: beta is reconstruction gained for each nat of KL.": (
            lambda rec_a, kl_a, rec_b, kl_b: (kl_a - kl_b) / (rec_a - rec_b)
        ),
        "That is where the first model scores zero. It has to tie with the second.": (
            lambda rec_a, kl_a, rec_b, kl_b: rec_a / kl_a
        ),
        "The second model's KL need not be zero. Divide by the difference.": (
            lambda rec_a, kl_a, rec_b, kl_b: (rec_a - rec_b) / kl_a
        ),
        "That is the gap between the two bounds at beta = 1. Find the beta that closes it.": (
            lambda rec_a, kl_a, rec_b, kl_b: (rec_a - kl_a) - (rec_b - kl_b)
        ),
    },
)
def break_even(rec_a: float, kl_a: float, rec_b: float, kl_b: float) -> float:
    # Solve rec_a - beta * kl_a == rec_b - beta * kl_b.
    return (rec_a - rec_b) / (kl_a - kl_b)
