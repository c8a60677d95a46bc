import numpy as np
from scipy import stats

from vaelib.distributions import Normal
from vaelib.engine import T


def climb_then_descend(x, eps, ups, downs, top_log_var, *, sign=1, entropy=1, prior=1):
    layers, total = [x], 0
    for t, noise in enumerate(eps):
        mu, log_var = ups[t](layers[-1])
        layers.append(mu + sign * T.exp(log_var / 2) * noise)
        total += entropy * (noise**2 + log_var + np.log(2 * np.pi)) / 2
    for t in reversed(range(len(eps))):
        total += Normal(*downs[t](layers[t + 1])).log_prob(layers[t])
    return (total + prior * Normal(0, top_log_var).log_prob(layers[-1])).sum(axis=1)


def by_recursion(x, eps, ups, downs, top_log_var):
    if not eps:
        return Normal(0, top_log_var).log_prob(x).sum(axis=1)
    q = Normal(*ups[0](x))
    z = q.mu + q.sd() * eps[0]
    above = by_recursion(z, eps[1:], ups[1:], downs[1:], top_log_var)
    return above + T.sum(Normal(*downs[0](z)).log_prob(x) - q.log_prob(z), axis=1)


def cluster_by_cluster(z, sigma, centres, sd, spread=np.hypot, keep=1):
    chances = [stats.norm.pdf(z, c, spread(sd, sigma)).prod(1, keepdims=True) for c in centres]
    guesses = [c + keep * (z - c) * sd**2 / (sd**2 + sigma**2) for c in centres]
    return sum(p * guess for p, guess in zip(chances, guesses, strict=True)) / sum(chances)


def by_quadrature(z, sigma, centres, sd):
    """The mean of p(x|z), summed on a grid with no use of the formula."""
    axis = np.linspace(-7, 7, 141)
    x = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    prior = np.exp(-((x[:, None] - centres) ** 2).sum(axis=2) / (2 * sd**2)).sum(axis=1)
    joint = prior * np.exp(-((z[:, None] - x) ** 2).sum(axis=2) / (2 * sigma**2))
    return joint @ x / joint.sum(axis=1, keepdims=True)


def by_the_slope(z, sigma, centres, sd):
    """Tweedie's formula: z plus sigma² times the slope of the noisy log-density."""

    def log_p(z):
        return np.log(sum(stats.norm.pdf(z, c, np.hypot(sd, sigma)).prod(1) for c in centres))

    slope = np.column_stack([log_p(z + h) - log_p(z - h) for h in 1e-5 * np.eye(2)]) / 2e-5
    return z + sigma**2 * slope


def guess_the_noise(x, eps, sigma, denoise):
    z = x + eps * sigma
    return T.square(eps - (z - denoise(z, sigma)) / sigma).sum(axis=1)


RIGHT = {
    "chain_bound": [climb_then_descend, by_recursion, lambda *a: climb_then_descend(*a, sign=-1)],
    "mixture_denoiser": [cluster_by_cluster, by_quadrature, by_the_slope],
    "denoising_loss": [
        guess_the_noise,
        lambda x, eps, s, f: ((f(x + s * eps, s) - x) ** 2).sum(axis=1) / s[:, 0] ** 2,
        lambda x, eps, s, f: guess_the_noise(x, -eps, s, f),
    ],
}
WRONG = {
    "chain_bound": [
        (lambda *args: climb_then_descend(*args, entropy=0), "`log q` is missing"),
        (lambda *args: climb_then_descend(*args, prior=0), "top code is missing"),
        (lambda *args: by_recursion(*args[:-1], 0), "not 0"),
        (lambda *args: climb_then_descend(*args, entropy=-1, prior=0), "two slips"),
    ],
    "mixture_denoiser": [
        (lambda *args: cluster_by_cluster(*args, keep=0), "centre alone"),
        (lambda *args: cluster_by_cluster(*args, spread=lambda sd, s: s), "own spread"),
        (lambda *args: cluster_by_cluster(*args, spread=lambda sd, s: s, keep=0), "two slips"),
    ],
    "denoising_loss": [
        (lambda x, eps, s, f: ((f(x + s * eps, s) - x) ** 2).sum(axis=1), "weight is missing"),
        (lambda x, eps, s, f: guess_the_noise(x, 0 * eps, s, f), "clean point"),
        (lambda x, eps, s, f: ((f(x + s * eps, s) - x) ** 2).mean(axis=1), "two slips"),
    ],
}
