import numpy as np

from vaelib.distributions import Mixture, Normal, gaussian_log_density, kl_from_prior
from vaelib.engine import T


def log_weights(x, eps, encoder, decoder, power=0.5, closed_form=False):
    """Of shape (K, rows), with log q in terms of the noise."""
    eps, (mu, log_var) = eps.transpose(1, 0, 2), encoder(x)
    z = mu + T.exp(power * log_var) * eps
    reconstruction = Normal(*decoder(z)).log_prob(x).sum(axis=2)
    if closed_form:
        return reconstruction - kl_from_prior(mu, log_var)
    squares = eps**2 * T.exp((2 * power - 1) * log_var)
    return reconstruction + 0.5 * T.sum(squares + log_var - z**2, axis=2)


def log_mean(log_w):
    return T.log(T.mean(T.exp(log_w), axis=0))


def from_the_top(*args):
    log_w = log_weights(*args)
    return log_w.max(axis=0) + log_mean(log_w - log_w.max(axis=0))


def each_component(z, mu, log_var):
    return T.stack([gaussian_log_density(z, mu[k], log_var[k]) for k in range(4)], axis=1)


def stacked(z, network, swap=True, log_det=lambda s: s):
    shift, s = (column.flatten() for column in network(z[:, 0:1]))
    columns = [shift + T.exp(s) * z[:, 1], z[:, 0]]
    return T.stack(columns if swap else columns[::-1], axis=1), log_det(s)


def by_masks(z, network):
    shift, s = (T.dot(column, np.array([[1.0, 0.0]])) for column in network(z[:, :1]))
    return z[:, ::-1] * T.exp(s) + shift, s.sum(axis=1)


RIGHT = {
    "k_sample_bound": [
        lambda *args: log_mean(log_weights(*args)),
        from_the_top,
        lambda x, eps, *networks: from_the_top(x, -eps, *networks),
    ],
    "log_mixture": [
        lambda z, logits, mu, log_var: Mixture(logits, mu.T, log_var.T, 4).log_prob(z),
        lambda z, a, *bumps: T.log(T.dot(T.exp(each_component(z, *bumps)), T.softmax(a))),
        lambda z, a, *bumps: T.logsumexp(each_component(z, *bumps) + a, axis=1) - T.logsumexp(a),
    ],
    "coupling": [
        stacked,
        by_masks,
        lambda *args: stacked(*args, log_det=lambda s: T.log(T.exp(s))),
    ],
}
WRONG = {
    "k_sample_bound": [
        (lambda *args: log_weights(*args).mean(axis=0), "ELBO again"),
        (lambda *args: T.logsumexp(log_weights(*args), axis=0), "too high by `log K`"),
        (lambda *args: log_mean(log_weights(*args, closed_form=True)), "closed-form KL"),
        (lambda *args: log_weights(*args, power=1).mean(axis=0), "two slips"),
    ],
    "log_mixture": [
        (lambda z, a, *bumps: T.logsumexp(each_component(z, *bumps) + a, axis=1), "add up to 1"),
        (lambda z, a, *bumps: T.dot(each_component(z, *bumps), T.softmax(a)), "averaged the log"),
        (lambda z, a, *bumps: T.logsumexp(each_component(z, *bumps), axis=1), "are missing"),
    ],
    "coupling": [
        (lambda *args: stacked(*args, swap=False), "changed places"),
        (lambda *args: stacked(*args, log_det=T.exp), "its logarithm"),
        (lambda *args: stacked(*args, swap=False, log_det=lambda s: -s), "two slips"),
    ],
}
