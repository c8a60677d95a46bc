import numpy as np

from vaelib.distributions import Normal
from vaelib.engine import T, stop_gradient

EYE = np.eye(10)


def written_out(w, x, y, eps, power=0.5, price=1, cut=lambda z: z):
    def dense(name, *inputs):
        return T.dot(T.concatenate(inputs, axis=1), w[name + ".W"]) + w[name + ".b"]

    h = T.tanh(dense("encoder", x, y))
    mu, var = dense("mu", h), T.exp(dense("log_var", h))
    g = T.tanh(dense("decoder", cut(mu + var**power * eps), y))
    fit = Normal(dense("x_mu", g), dense("x_log_var", g)).log_prob(x).sum(axis=1)
    return fit - price * (mu**2 + var - 1 - T.log(var)).sum(axis=1) / 2


def with_split_weights(w, x, y, eps):
    def hidden(name, first):
        n = first.shape[1]
        W = T.as_tensor_variable(w[name + ".W"])
        return T.tanh(T.dot(first, W[:n]) + T.dot(y, W[n:]) + w[name + ".b"])

    def gaussian(prefix, h):
        names = prefix + "mu", prefix + "log_var"
        return Normal(*(T.dot(h, w[name + ".W"]) + w[name + ".b"] for name in names))

    q = gaussian("", hidden("encoder", x))
    p = gaussian("x_", hidden("decoder", q.mu + q.sd() * eps))
    kl = (q.mu**2 + q.sd() ** 2 - 1) / 2 - T.log(q.sd())
    return p.log_prob(x).sum(1) - kl.sum(1)


def one_by_one(vae, picture, label):
    mu = vae.encode(picture[None], given=EYE[label][None])[0]
    return np.vstack([vae.decode(mu, given=row[None]) for row in EYE])


def from_copies(vae, picture, told, asked=EYE, which=0):
    return vae.decode(vae.encode([picture] * 10, given=told)[which], given=asked)


def as_a_sum(bound, classify, x, known_x, known_y, weights=(0.3, 2)):
    log_q, total = classify(x), 0
    for k in range(10):
        total += T.exp(log_q[:, k]) * (bound(x, 0 * known_y + EYE[k]) - np.log(10) - log_q[:, k])
    cross_entropy = -(classify(known_x) * known_y).sum(1)
    return weights[1] * cross_entropy - total - weights[0] * bound(known_x, known_y)


def in_one_batch(bound, classify, x, known_x, known_y):
    y = T.concatenate([T.zeros_like(known_y) + row for row in EYE])
    bounds, log_q = bound(T.tile(x, (10, 1)), y).reshape((10, -1)).T, classify(x)
    unlabelled = (T.exp(log_q) * (bounds - log_q)).sum(1) - np.log(10)
    return -unlabelled - 0.3 * bound(known_x, known_y) - 2 * (known_y * classify(known_x)).sum(1)


RIGHT = {
    "conditional_bound": [
        written_out,
        with_split_weights,
        lambda w, x, y, eps: written_out(w, x[::-1], y[::-1], eps[::-1])[::-1],
    ],
    "same_hand": [
        one_by_one,
        lambda vae, picture, label: from_copies(vae, picture, EYE[[label] * 10]),
        lambda vae, picture, label: from_copies(vae, picture, [np.arange(10) == label]),
    ],
    "unlabelled_bound": [
        lambda b, log_q: (T.exp(log_q) * (b - log_q - np.log(10))).sum(1),
        lambda b, log_q: (T.exp(log_q) * b).sum(1) - (T.exp(log_q) * (log_q + np.log(10))).sum(1),
        lambda b, log_q: (T.exp(log_q) * (b - log_q)).sum(1) - np.log(10),
    ],
    "few_label_loss": [
        as_a_sum,
        in_one_batch,
        lambda *args: 2 * as_a_sum(*args, weights=(0.15, 1)) - as_a_sum(*args, weights=(0, 0)),
    ],
}
WRONG = {
    "conditional_bound": [
        (lambda *args: written_out(*args, power=1), "scaled by the variance"),
        (lambda *args: written_out(*args, price=0), "KL term is missing"),
        (lambda *args: written_out(*args, power=1, price=-1), "two slips"),
        (lambda *args: written_out(*args, cut=stop_gradient), "training would go astray"),
    ],
    "same_hand": [
        (lambda vae, picture, label: from_copies(vae, picture, EYE), "true label"),
        (lambda vae, p, label: from_copies(vae, p, EYE[[label]], EYE[[label]]), "own label"),
        (lambda vae, p, label: from_copies(vae, p, EYE[[label]], which=1), "standard deviation"),
    ],
    "unlabelled_bound": [
        (lambda b, log_q: (T.exp(log_q) * (b - log_q)).sum(1), "prior is missing"),
        (lambda b, log_q: (T.exp(log_q) * b).sum(1), "two slips"),
        (lambda b, log_q: (b - log_q).mean(1) - np.log(10), "counts alike"),
    ],
    "few_label_loss": [
        (lambda *args: -as_a_sum(*args), "its negative"),
        (lambda *args: as_a_sum(*args, weights=(0.3, 0)), "never shown a label"),
        (lambda *args: as_a_sum(*args, weights=(1, 1)), "two slips"),
    ],
}
ARRAYS_ONLY = {
    "unlabelled_bound": [
        lambda b, log_q: [np.exp(q) @ (r - q) - np.log(10) for r, q in zip(b, log_q, strict=True)]
    ]
}
