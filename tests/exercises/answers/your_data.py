import heapq

import numpy as np
import pandas as pd
from scipy import stats


def inside(d, t, low=5, high=95, axis=0):
    return (np.percentile(d, low, axis) < t) & (t < np.percentile(d, high, axis))


RIGHT = {
    "interval_coverage": [
        lambda draws, truth: inside(draws, truth).sum() / len(truth),
        lambda draws, truth: (
            pd.Series(truth).between(*np.quantile(draws.T, [0.05, 0.95], 1)).mean()
        ),
        lambda draws, truth: np.mean([inside(d, t) for d, t in zip(draws.T, truth, strict=True)]),
    ],
    "scale_held_out": [
        lambda train, test: stats.zmap(test, train),
        lambda train, test: (pd.DataFrame(test) - train.mean(0)) / pd.DataFrame(train).std(),
        lambda train, test: (test - train.mean(0)) / np.sqrt(train.var(0) + 1e-8),
    ],
    "most_unusual": [
        lambda log_p, k: heapq.nsmallest(k, range(len(log_p)), key=log_p.__getitem__),
        lambda log_p, k: pd.Series(log_p).nsmallest(k).index,
        lambda log_p, k: tuple(np.argsort(log_p)[:k] * 1.0),
    ],
    "paired_gain": [
        lambda a, b: np.array([np.mean(a - b), stats.sem(a - b)]),
        lambda a, b: [a.mean() - b.mean(), np.sqrt(np.var(b - a) / len(a))],
        lambda a, b: pd.Series(a - b).agg(["mean", "sem"]),
    ],
}
WRONG = {
    "interval_coverage": [
        (lambda draws, truth: inside(draws, truth, axis=None).mean(), "one interval"),
        (lambda draws, truth: inside(draws, truth).sum(), "a count"),
        (lambda draws, truth: inside(draws, truth, 10, 90).mean(), "80%"),
        (lambda draws, truth: inside(draws, truth, 0.05, 0.95).mean(), "0 to 100"),
    ],
    "scale_held_out": [
        (lambda train, test: stats.zscore(test), "measured the held-out"),
        (lambda train, test: stats.zscore(test, ddof=1), "measured the held-out"),
        (lambda train, test: stats.zmap(test, np.r_[train, test]), "leaks"),
        (lambda train, test: stats.zmap(test, train, axis=None), "whole table"),
        (lambda train, test: stats.zscore(train), "shape"),
    ],
    "most_unusual": [
        (lambda log_p, k: log_p.argsort()[::-1][:k], "most ordinary"),
        (lambda log_p, k: sorted(log_p)[:k], "the scores"),
        (lambda log_p, k: set(log_p.argsort()[:k]), "`set`"),
    ],
    "paired_gain": [
        (lambda a, b: (abs(np.mean(a - b)), stats.sem(a - b)), "Keep the sign"),
        (lambda a, b: (np.mean(a - b), np.std(a - b)), "single rows"),
        (lambda a, b: (np.mean(a - b), np.hypot(stats.sem(a), stats.sem(b))), "independent"),
        (lambda a, b: (np.mean(b - a), np.std(b - a, ddof=1)), "two slips"),
        (lambda a, b: (max(0, np.mean(a - b)), np.std(a - b) / 20), "others. Value 1"),
        (lambda a, b: np.mean(a - b), "Return 2 values"),
    ],
}
