"""What the training step is fed: shuffled rows, noise, and the rate and beta of the moment."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .old_step import steady_feeds


class Batches(NamedTuple):
    """The loop's feeds for some steps, and the number of rows in each."""

    feeds: dict[str, np.ndarray]
    sizes: np.ndarray

    def first(self, steps: int) -> "Batches":
        rows = self.sizes[:steps].sum()
        feeds = {k: v[: rows if k in ("x", "eps") else steps] for k, v in self.feeds.items()}
        return Batches(feeds, self.sizes[:steps])


@dataclass
class Feeder:
    """Deals epochs one after another. They are the same however many are dealt at a time."""

    sizes: np.ndarray  # The batches of one epoch.
    n_latent: int
    first_step: int
    cosine: bool
    warmup: float
    weight_decay: float
    shuffler: np.random.Generator
    noise: np.random.Generator

    def deal(self, epochs: range, horizon: int, rate: float, beta: float) -> Batches:
        """These epochs of a run that ends at epoch `horizon`."""
        order = np.tile(np.arange(self.sizes.sum()), (len(epochs), 1))
        if len(self.sizes) > 1:
            self.shuffler.permuted(order, axis=1, out=order)
        steps = np.arange(epochs.start * len(self.sizes), epochs.stop * len(self.sizes))
        epoch = steps / len(self.sizes)
        fall = (1 + np.cos(np.pi * epoch / horizon)) / 2 if self.cosine else 1
        feeds = steady_feeds(self.first_step + steps, rate * fall, self.weight_decay)
        feeds["beta"] *= beta * (np.minimum(epoch / self.warmup, 1) if self.warmup else 1)
        feeds["x"] = order.ravel()
        feeds["eps"] = self.noise.standard_normal((order.size, self.n_latent), np.float32)
        return Batches(feeds, np.tile(self.sizes, len(epochs)))
