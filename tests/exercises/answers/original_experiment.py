import numpy as np
from scipy import stats


def merge_by_probing(W1, b1, W2, b2):
    out = (np.vstack([np.zeros(len(W1)), np.eye(len(W1))]) @ W1 + b1) @ W2 + b2
    return out[1:] - out[0], out[0]


def kl_by_quadrature(mu, sd):
    nodes, weights = np.polynomial.legendre.leggauss(4)
    z = mu[..., None] + sd[..., None] * (nodes + 1) / 2
    return -np.log(sd) - stats.norm.logpdf(z) @ weights / 2


RIGHT = {
    "count_hidden": [
        lambda x, low, high: len(x) - np.count_nonzero(((x > low) & (x < high)).all(1)),
        lambda x, low, high: sum(any(row != row.clip(low, high)) for row in x),
        lambda x, low, high: len(x) * ((x < low) + (x > high)).max(1).mean(),
    ],
    "merge_layers": [
        merge_by_probing,
        lambda W1, b1, W2, b2: [np.dot(W1, W2), W2.T.dot(b1) + b2],
        lambda W1, b1, W2, b2: (np.einsum("ij,jk", W1, W2).tolist(), b2 + b1 @ W2),
    ],
    "uniform_kl": [
        kl_by_quadrature,
        lambda mu, sd: ((mu + sd) ** 3 - mu**3) / (6 * sd) + np.log(np.sqrt(2 * np.pi) / sd),
        lambda mu, sd: (mu * mu + mu * sd + sd * sd / 3) / 2 + 0.91894 - np.log(sd),
    ],
}
WRONG = {
    "count_hidden": [
        (lambda x, low, high: (x < low).sum() + (x > high).sum(), "counts twice"),
        (lambda x, low, high: sum(any(row > high) for row in x), "below `low` are hidden"),
        (lambda x, low, high: ((x < low) | (x > high)).any(1), "a single number"),
    ],
    "merge_layers": [
        (lambda W1, b1, W2, b2: (W1.dot(W2), b2 + b1), "first bias passes"),
        (lambda W1, b1, W2, b2: (W1.dot(W2), W2.dot(b1) + b2), "on the left"),
        (lambda W1, b1, W2, b2: (W1.dot(W2), (b1 + b2) @ W2), "Value 2"),
        (lambda W1, b1, W2, b2: W1.dot(W2), "Return 2 values"),
    ],
    "uniform_kl": [
        (lambda mu, sd: kl_by_quadrature(mu - sd / 2, sd), "their mean is"),
        (lambda mu, sd: kl_by_quadrature(mu, sd) + np.log(3.14 / np.pi) / 2, "3.14 for"),
        (lambda mu, sd: kl_by_quadrature(mu, sd).sum(), "a single number"),
    ],
}
