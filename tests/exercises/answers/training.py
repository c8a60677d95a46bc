import numpy as np
from scipy import stats

from vaelib import optimizers
from vaelib.distributions import gaussian_log_density, kl_from_prior, reparameterise
from vaelib.engine import T


def step_in_place(param, gradient, rate):
    param -= gradient * rate
    return param


def adagrad_in_place(param, gradient, total, learning_rate):
    total += gradient * gradient
    param -= learning_rate / (total**0.5 + 1e-8) * gradient
    return [param, total]


def librarys_adagrad(param, gradient, total, rate):
    param, (total,) = optimizers.adagrad(param, gradient, [total], rate, 1)
    return param, total


def bound_by_hand(x, eps, encoder, decoder):
    m, v = encoder(x)
    mean, log_var = decoder(m + np.sqrt(np.exp(v)) * eps)
    fit = stats.norm(mean, np.exp(log_var / 2)).logpdf(x).sum(-1)
    return fit + 0.5 * (1 + v - m**2 - np.exp(v)).sum(-1)


def bound_from_one_draw(x, eps, encoder, decoder):
    q = encoder(x)
    z = reparameterise(*q, eps)
    joint = gaussian_log_density(x, *decoder(z)) + gaussian_log_density(z, 0 * z, 0 * z)
    return joint - gaussian_log_density(z, *q)


def bound_with(sign=-1, draw=reparameterise):
    def bound(x, eps, encoder, decoder):
        q = encoder(x)
        return sign * kl_from_prior(*q) + gaussian_log_density(x, *decoder(draw(*q, eps)))

    return bound


def bound_with_one_pair_of_names(x, eps, encoder, decoder):
    mu, log_var = encoder(x)
    mu, log_var = decoder(mu + T.exp(log_var / 2) * eps)
    kl = T.sum(mu**2 + T.exp(log_var) - 1 - log_var, axis=1) / 2
    return gaussian_log_density(x, mu, log_var) - kl


RIGHT = {
    "gradient_step": [
        step_in_place,
        lambda p, g, rate: -g * rate + p,
        lambda p, g, rate: T.sub(p, T.mul(rate, g)),
    ],
    "adagrad": [
        adagrad_in_place,
        librarys_adagrad,
        lambda p, g, t, rate: (p - rate * g * (t + g * g + 1e-6) ** -0.5, t + g * g),
    ],
    "bound": [
        bound_with(),
        bound_with(draw=lambda m, v, e: m - e * T.exp(v) ** 0.5),
        bound_from_one_draw,
        lambda x, eps, *networks: bound_from_one_draw(x, -eps, *networks),
    ],
}
ARRAYS_ONLY = {
    "gradient_step": [lambda p, g, rate: p - float(rate) * g],
    "bound": [bound_by_hand],
}
WRONG = {
    "gradient_step": [
        (lambda p, g, rate: g * rate + p, "uphill"),
        (lambda p, g, rate: p - 0.1 * g, "was expected"),
        (lambda p, g, rate: rate * g - p, "wrong sign"),
    ],
    "adagrad": [
        (lambda p, g, t, rate: (p - rate * g / T.sqrt(t + 1e-8), t + g**2), "by the old total"),
        (lambda p, g, t, rate: p - rate * g / T.sqrt(t + g**2 + 1e-8), "You return 1"),
        (lambda p, g, t, rate: (p - g / T.sqrt(t + g**2 + 1e-8), t + g**2), "learning rate"),
        (lambda p, g, t, rate: (p - rate * g, t + g**2), "Value 1"),
        (lambda p, g, t, rate: (p + rate * g / (t + g**2 + 1e-8), t + g**2), "two slips"),
    ],
    "bound": [
        (bound_with_one_pair_of_names, "overwrite"),
        (lambda *args: -bound_by_hand(*args), "sign is flipped"),
        (lambda *args: -bound_from_one_draw(*args), "sign is flipped"),
        (bound_with(+1, lambda m, v, e: m), "subtract it. (2) You decoded `mu`"),
    ],
}
