import math

import numpy as np
from scipy import integrate, special, stats


def by_finite_differences(f, z, mu, sd):
    return f * (stats.norm.logpdf(z, mu + 1e-4, sd) - stats.norm.logpdf(z, mu - 1e-4, sd)) / 2e-4


RIGHT = {
    "log_posterior": [
        lambda log_p, dz: log_p - np.log(integrate.trapezoid(np.exp(log_p), dx=dz)),
        lambda log_p, dz: log_p + np.log(1 / integrate.simpson(np.exp(log_p), dx=dz)),
        lambda log_p, dz: special.log_softmax(log_p) - math.log(dz),
    ],
    "importance_estimate": [
        lambda w: special.logsumexp(w, axis=1, b=1 / w.shape[1]),
        lambda w: [np.logaddexp.reduce(row) - math.log(len(row)) for row in w],
        lambda w: w.mean(1) + np.log(np.exp(w.T - w.mean(1)).mean(0)),
    ],
    "score_function": [
        by_finite_differences,
        lambda f, z, mu, sd: -f * (mu - z) * sd**-2,
        lambda f, z, mu, sd: [a * (b - mu) / (sd * sd) for a, b in zip(f, z, strict=True)],
    ],
}
WRONG = {
    "log_posterior": [
        (lambda log_p, dz: special.log_softmax(log_p), "width is missing"),
        (lambda log_p, dz: log_p - np.log(integrate.trapezoid(np.exp(log_p))), "width is missing"),
        (lambda log_p, dz: np.log(np.exp(log_p) / np.exp(log_p).sum() / dz), "in the tails"),
        (lambda log_p, dz: special.softmax(log_p) / dz, "posterior itself"),
        (lambda log_p, dz: log_p - log_p.max(), "everywhere"),
    ],
    "importance_estimate": [
        (lambda w: special.logsumexp(w, axis=1), "too high by `log K`"),
        (lambda w: np.log(np.exp(w).sum(1) / w.shape[1]), "0 or infinity"),
        (lambda w: special.logsumexp(w, axis=1) - np.log(len(w)), "everywhere"),
    ],
    "score_function": [
        (lambda *args: -by_finite_differences(*args), "other sign"),
        (lambda f, z, mu, sd: f * stats.norm.logpdf(z, mu, sd), "multiplied by `log q`"),
        (lambda f, *args: by_finite_differences(f - f.mean(), *args), "baseline"),
    ],
}
