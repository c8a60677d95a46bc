import numpy as np

from vaelib.distributions import one_hot
from vaelib.engine import T
from vaelib.engine import stop_gradient as still


def each_score(f, log_q):
    return T.stack([f(0 * log_q + row) for row in np.eye(6)], axis=1)


def shares(scores):
    powers = T.exp(scores - still(T.max(scores, axis=1, keepdims=True)))
    return powers / powers.sum(axis=1, keepdims=True)


def by_pairs(f, log_q, g, tau):
    s = (log_q + g) / tau
    return f(T.exp(-T.logsumexp(s[:, None, :] - s[:, :, None], axis=2)))


def swapping(join):
    def estimator(f, log_q, g, tau):
        noisy = log_q + g
        return f(join(shares(noisy / tau), T.eq(noisy, T.max(noisy, axis=1, keepdims=True)) * 1.0))

    return estimator


def by_products(x, book, encoder, decoder, through=True, weights=(1, 1.5), hold=still):
    e = encoder(x)
    flat = e.reshape((-1, 2))
    nearest = T.argmax(2 * T.dot(flat, book.T) - (book**2).sum(1), axis=1)
    z = T.dot(T.eq(nearest[:, None], T.arange(book.shape[0])) * 1.0, book).reshape(e.shape)
    p = T.sigmoid(decoder(still(z) + e - still(e) if through else z))
    coins = x * T.log(p / (1 - p))
    penalty = weights[0] * (hold(e) - z) ** 2 + weights[1] * (hold(z) - e) ** 2
    return penalty.sum(2).sum(1) - (coins + T.log(1 - p)).sum(1)


def letter_by_letter(x, book, encoder, decoder):
    e = encoder(x)
    nearest = T.stack([((e - book[k]) ** 2).sum(2) for k in range(8)]).argmin(0)
    z = T.dot(one_hot(nearest, 8), book)
    penalty = ((z - still(e)) ** 2 + (e - still(z)) ** 2 * 1.5).sum((1, 2))
    logits = decoder(e - still(e - z))
    return penalty + (T.softplus(logits) - x * logits).sum(1)


RIGHT = {
    "enumeration": [
        lambda f, log_q: (T.exp(log_q) * each_score(f, log_q)).sum(1),
        lambda f, log_q: 6 * T.mean(shares(log_q) * each_score(f, log_q), axis=1),
        lambda f, q: sum(f(one_hot(0 * q[:, 0] + k, 6)) * T.exp(q[:, k]) for k in range(6)),
    ],
    "gumbel_softmax": [
        lambda f, log_q, g, tau: f(shares((log_q + g) / tau)),
        lambda f, log_q, g, tau: f(shares(log_q / tau + g / tau)),
        by_pairs,
    ],
    "straight_through": [
        swapping(lambda soft, hard: hard + soft - still(soft)),
        swapping(lambda soft, hard: still(hard - soft) + soft),
        swapping(lambda soft, hard: soft - still(soft - hard)),
    ],
    "vq_loss": [
        by_products,
        letter_by_letter,
        lambda *args: (by_products(*args, weights=(2, 0)) + by_products(*args, weights=(0, 3))) / 2,
    ],
}
WRONG = {
    "enumeration": [
        (lambda f, log_q: each_score(f, log_q).mean(1), "counts alike"),
        (lambda f, log_q: (log_q * each_score(f, log_q)).sum(1), "weighted by `log q`"),
        (lambda f, log_q: f(shares(log_q)), "mean code"),
    ],
    "gumbel_softmax": [
        (lambda f, log_q, g, tau: f(shares(log_q + g / tau)), "only the noise"),
        (lambda f, log_q, g, tau: f(shares(tau * (log_q + g))), "Divide by the temperature"),
        (lambda f, log_q, g, tau: shares((log_q + g) / tau), "soft code itself"),
    ],
    "straight_through": [
        (swapping(lambda soft, hard: soft), "soft code's value"),
        (swapping(lambda soft, hard: soft + (hard - soft)), "no gradient passes"),
        (swapping(lambda soft, hard: still(hard)), "no gradient passes"),
    ],
    "vq_loss": [
        (lambda *args: by_products(*args, through=False), "never reaches the encoder"),
        (lambda *args: by_products(*args, weights=(1.5, 1)), "weights are swapped"),
        (lambda *args: by_products(*args, hold=lambda value: value), "two slips"),
    ],
}
