"""Ways to decide whether two answers agree. Each takes arrays of the same shape."""

import numpy as np


def close(got: np.ndarray, want: np.ndarray) -> bool:
    """Equal, allowing for float32 arithmetic and for constants typed to five digits."""
    if want.dtype.kind in "US":
        return np.array_equal(got, want)
    return np.allclose(got, want, rtol=2e-4, atol=2e-4, equal_nan=True)


def same_distribution(got: np.ndarray, want: np.ndarray) -> bool:
    """Whether the rows could be independent draws from one distribution.

    Kolmogorov-Smirnov tests compare each column, and the sum and difference of neighbouring
    columns, which expose shared noise. Each rejects a right sampler about once in a billion
    times. With 20,000 rows they notice distribution functions that differ by 0.05.
    """
    from scipy.stats import ks_2samp  # Slow to import, and most lessons never need it.

    def views(draws: np.ndarray) -> np.ndarray:
        columns = draws.reshape(len(draws), -1).T.astype(float)
        pairs = [columns[1:] + columns[:-1], columns[1:] - columns[:-1]]
        return np.vstack([columns, *pairs]).round(5)  # Rounding error must not break ties.

    return all(
        ks_2samp(ours, theirs, method="asymp").pvalue > 1e-9
        for ours, theirs in zip(views(got), views(want), strict=True)
    )
