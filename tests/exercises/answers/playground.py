import statistics

import numpy as np
from scipy import optimize

RIGHT = {
    "settled": [
        lambda values, n: sum(values[len(values) - n :]) / n,
        lambda values, n: statistics.fmean(values[::-1][:n]),
        lambda values, n: np.convolve(values, np.ones(n) / n, "valid")[-1],
    ],
    "break_even": [
        lambda ra, ka, rb, kb: (rb - ra) / (kb - ka),
        lambda ra, ka, rb, kb: np.polyfit([ka, kb], [ra, rb], 1)[0],
        lambda ra, ka, rb, kb: optimize.brentq(lambda b: ra - b * ka - rb + b * kb, 0, 100),
    ],
}
WRONG = {
    "settled": [
        (lambda values, n: sum(values[:n]) / n, "first `n`"),
        (lambda values, n: np.median(values[-n:]), "was expected"),
        (lambda values, n: values[-n:], "a single number"),
    ],
    "break_even": [
        (lambda ra, ka, rb, kb: (ra - rb) / (kb - ka), "wrong sign"),
        (lambda ra, ka, rb, kb: abs(ra - rb) / (ka - kb), "fails on others"),
        (lambda ra, ka, rb, kb: (kb - ka) / (rb - ra), "upside down"),
    ],
}
