import numpy as np

RIGHT = {
    "count_active": [
        lambda mu: np.count_nonzero(mu.std(0) >= 0.1),
        lambda mu: (np.diag(np.cov(mu.T)) > 1e-2).sum(),
        lambda mu: len([column for column in mu.T if np.var(column) > 0.01]),
    ],
    "hidden_beta": [
        lambda d, k: (1 / k) / (1 / d),
        lambda d, k: d * k**-1,
        lambda d, k: np.float32(d) / k,
    ],
    "free_bits": [
        lambda kl, allowance: sum(max(column.mean(), allowance) for column in kl.T),
        lambda kl, allowance: kl.mean(0).clip(min=allowance).sum(),
        lambda kl, a: np.where(kl.mean(0) < a, a, kl.mean(0)).sum(),
    ],
}
WRONG = {
    "count_active": [
        (lambda mu: np.count_nonzero(mu.std(0) > 0.01), "standard deviation"),
        (lambda mu: (mu.var(0) > 0.02).sum(), "was expected"),
        (lambda mu: (mu.var(0) > 0.005).sum(), "was expected"),
    ],
    "hidden_beta": [
        (lambda d, k: (1 / d) / (1 / k), "Upside down"),
        (lambda d, k: int(d / k), "rounds down"),
        (lambda d, k: max(d, k) / min(d, k), "fails on others"),
    ],
    "free_bits": [
        (lambda kl, allowance: kl.clip(min=allowance).sum(1).mean(), "every row its own"),
        (lambda kl, allowance: kl.mean(0).clip(max=allowance).sum(), "a cap"),
        (lambda kl, allowance: kl.mean(0).clip(min=0.5).sum(), "was expected"),
    ],
}
