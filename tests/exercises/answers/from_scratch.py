"""Lesson 12."""

import numpy as np

from vaelib.distributions import bernoulli_log_density, kl_from_prior, reparameterise
from vaelib.engine import T, grad, shared
from vaelib.layers import dense
from vaelib.optimizers import adam


def with_the_librarys_pieces(w, x, eps):
    def layer(name, h, *activation):
        return dense(h, w[f"{name}.W"], w[f"{name}.b"], *activation)

    h = layer("encoder.0", x, "relu")
    mu, log_var = layer("encoder.mu", h), layer("encoder.log_var", h)
    logits = layer("decoder.logits", layer("decoder.0", reparameterise(mu, log_var, eps), "relu"))
    return kl_from_prior(mu, log_var) - bernoulli_log_density(x, logits)


def with_chances(relu=lambda h: h * (h > 0), root=T.sqrt, over_pixels=T.sum, exp=T.exp):
    def loss(w, x, eps):
        h = relu(x @ w["encoder.0.W"] + w["encoder.0.b"])
        mu = h @ w["encoder.mu.W"] + w["encoder.mu.b"]
        var = exp(h @ w["encoder.log_var.W"] + w["encoder.log_var.b"])
        h = relu((mu + root(var) * eps) @ w["decoder.0.W"] + w["decoder.0.b"])
        p = 1 / (1 + exp(-(h @ w["decoder.logits.W"] + w["decoder.logits.b"])))
        score = over_pixels(x * T.log(p) + (1 - x) * T.log(1 - p), axis=1)
        return -score - (1 + T.log(var) - mu * mu - var).sum(axis=-1) / 2

    return loss


def with_the_librarys_rule(cost, params, learning_rate):
    t = shared(1)
    updates = {t: t + 1}
    for param in params:
        memory = [shared(0 * param.get_value()) for _ in range(2)]
        updates[param], later = adam(param, grad(cost, param), memory, learning_rate, t)
        updates |= zip(memory, later, strict=True)
    return updates


def with_running_powers(fade=(0.9, 0.999), tiny=1e-8, corrected=True, root=T.sqrt):
    def updates(cost, params, learning_rate):
        pairs = []
        for param in params:
            g, hats = grad(cost, param), []
            for value, keep in zip([g, g * g], fade, strict=True):
                old, power = shared(np.zeros(param.get_value().shape)), shared(keep)
                new = old + (1 - keep) * (value - old)
                pairs += [(old, new), (power, power * keep)]
                hats.append(new / (1 - power) if corrected else new)
            pairs.append((param, param - learning_rate * hats[0] / (root(hats[1]) + tiny)))
        return pairs

    return updates


def log_odds(x):
    return np.log(1 + (x == 1).sum(axis=0)) - np.log(1 + (x == 0).sum(axis=0))


RIGHT = {
    "random_layer": [
        lambda n_in, n_out, rng: (rng.normal(0, n_in**-0.5, (n_in, n_out)), np.zeros(n_out)),
        lambda n_in, n_out, rng: [rng.normal(size=(n_out, n_in)).T / n_in**0.5, [0] * n_out],
        lambda a, b, rng: (np.sqrt(3 / a) * rng.uniform(-1, 1, (a, b)), np.zeros(b)),
    ],
    "digit_loss": [
        with_the_librarys_pieces,
        with_chances(),
        with_chances(relu=lambda h: T.switch(h > 0, h, 0), root=lambda var: var**0.5),
    ],
    "adam_updates": [
        with_the_librarys_rule,
        with_running_powers(),
        with_running_powers(tiny=0, root=lambda v: T.sqrt(v + 1e-8)),
    ],
    "average_logits": [
        log_odds,
        lambda x: -np.log((len(x) + 2) / (x.sum(0) + 1) - 1),
        lambda x: [np.log((sum(pixel) + 1) / (sum(1 - pixel) + 1)) for pixel in x.T],
    ],
}
WRONG = {
    "random_layer": [
        (lambda a, b, rng: (rng.normal(0, 1 / a, (a, b)), np.zeros(b)), "is the variance"),
        (lambda a, b, rng: (rng.normal(size=(a, b)), np.zeros(b)), "spread of 1"),
        (lambda a, b, rng: (rng.normal(0, a**-0.5, (b, a)), np.zeros(b)), "transposed"),
    ],
    "digit_loss": [
        (with_chances(relu=T.tanh), "not `tanh`"),
        (with_chances(root=lambda var: var), "by the variance"),
        (with_chances(over_pixels=T.mean), "mean over the pixels"),
        (with_chances(root=lambda var: var, over_pixels=T.mean), "two slips"),
        (lambda w, x, eps: -with_the_librarys_pieces(w, x, eps), "That is the bound"),
    ],
    "adam_updates": [
        (with_running_powers(corrected=False), "Neither average"),
        (with_running_powers(tiny=0), "0 / 0"),
        (with_running_powers(root=lambda v: v), "root is missing"),
        (with_running_powers(fade=(0.999, 0.9)), "path of eight weights"),
    ],
    "average_logits": [
        (lambda x: np.log(x.mean(0)) - np.log(1 - x.mean(0)), "never inked"),
        (lambda x: -log_odds(x), "upside down"),
        (lambda x: (1 + x.sum(0)) / (2 + len(x)), "Those are the chances"),
    ],
}
