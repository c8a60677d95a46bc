"""What the training step is fed: shuffled rows, fresh noise, and the numbers of the moment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

Draw = Callable[[np.random.Generator, int], np.ndarray]  # Noise for this many rows.
MOST_NOISE = 2**23  # Numbers that are drawn at a time.


def batch_sizes(n_rows: int, size: int) -> np.ndarray:
    """The last batch takes the rows that are left."""
    return np.diff([*range(0, n_rows, size), n_rows])


class Batches(NamedTuple):
    """Some steps: the feeds with a value for each row, those with one a step, and their sizes."""

    rows: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    sizes: np.ndarray

    def first(self, steps: int) -> "Batches":
        count = self.sizes[:steps].sum()
        return Batches(
            {name: values[:count] for name, values in self.rows.items()},
            {name: values[:steps] for name, values in self.numbers.items()},
            self.sizes[:steps],
        )


def spans(epochs: range, count: int, most: int) -> Iterator[range]:
    """The epochs in runs that double in length, so that training need not wait for a long one.

    A learner's noise may depend on how many rows are drawn at once, so no clock has a say in this.
    """
    while epochs:
        count = min(count, most)
        yield epochs[:count]
        epochs, count = epochs[count:], 2 * count


def ahead(pieces: Iterator[Batches]) -> Iterator[Batches]:
    """The same pieces, each dealt on another core while the one before it is in use."""
    piece, dealer = next(pieces, None), ThreadPoolExecutor(1)
    try:
        while piece:
            following = dealer.submit(next, pieces, None)
            yield piece
            piece = following.result()
    finally:
        dealer.shutdown(wait=piece is not None)  # Only a dealer that is still at work matters.


class Feeder:
    """Deals epochs one after another. They are the same however many are dealt at a time."""

    def __init__(
        self, sizes: np.ndarray, tables: Sequence[str], noise: Mapping[str, Draw], entropy: list
    ) -> None:
        self.sizes, self.tables, self.noise = sizes, tables, noise
        self.shuffler, *self.generators = (
            np.random.default_rng([*entropy, k]) for k in range(1 + len(noise))
        )
        spare = np.random.default_rng(0)
        self.noise_width = sum(draw(spare, 1).size for draw in noise.values())

    def deal(
        self, epochs: range, numbers: Callable[[np.ndarray], dict[str, np.ndarray]]
    ) -> Iterator[Batches]:
        """These epochs, in pieces that fit in memory. `numbers` maps step numbers to feeds."""
        # Unlike np.tile, a sum lets the training thread run Python meanwhile.
        order = np.zeros((len(epochs), 1), int) + np.arange(self.sizes.sum())
        if len(self.sizes) > 1:
            self.shuffler.permuted(order, axis=1, out=order)
        order, sizes = order.ravel(), np.tile(self.sizes, len(epochs))
        length = max(1, MOST_NOISE // (int(sizes[0]) * max(self.noise_width, 1)))
        for start in range(0, len(sizes), length):
            some = sizes[start : start + length]
            count = int(some.sum())
            rows, order = dict.fromkeys(self.tables, order[:count]), order[count:]
            for (name, draw), rng in zip(self.noise.items(), self.generators, strict=True):
                rows[name] = draw(rng, count)
            steps = epochs.start * len(self.sizes) + start + np.arange(len(some))
            yield Batches(rows, numbers(steps), some)
