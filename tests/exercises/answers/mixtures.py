import numpy as np
from scipy import special

from vaelib.engine import T


def one_at_a_time(x, q, columns=2, total=None):
    mu = [np.average(x, axis=0, weights=share) for share in q.T]
    squares = [((x - centre) ** 2).sum(axis=1) for centre in mu]
    var = [np.average(s, weights=share) / columns for s, share in zip(squares, q.T, strict=True)]
    return q.sum(axis=0) / (total or len(x)), mu, var


def by_moments(x, q):
    shares = q / q.sum(axis=0)
    mu = np.einsum("nk,nd->kd", shares, x)
    return q.mean(axis=0), mu, (shares.T @ x**2 - mu**2).mean(axis=1)


def by_covariances(x, q):
    pi, mu, _ = by_moments(x, q)
    return pi, mu, [np.trace(np.cov(x.T, aweights=share, ddof=0)) / 2 for share in q.T]


def chances(w, x):
    hidden = T.tanh(T.dot(4 * x - 2, w["hidden.W"]) + w["hidden.b"])
    return T.sigmoid(T.dot(hidden, w["coins.W"]) + w["coins.b"])


def code_by_code(w, x, normalise=True, columns=2, sign=1):
    heads, pi = chances(w, x), T.exp(w["logits"])
    pi = pi / pi.sum() if normalise else pi
    reconstruction = kl = 0
    for k in range(8):
        q = 1
        for j, bit in enumerate(f"{k:03b}"):
            q = q * (heads[:, j] if bit == "1" else 1 - heads[:, j])
        squares = T.sum((x - w["mu"][k]) ** 2, axis=1) / T.exp(w["log_var"][k])
        reconstruction -= q * (squares + columns * (w["log_var"][k] + np.log(2 * np.pi))) / 2
        kl += sign * q * T.log(q / pi[k])
    return reconstruction, kl


def by_entropy(w, x):
    heads = chances(w, x)
    bits = np.array([[k // 4, k // 2 % 2, k % 2] for k in range(8)], dtype=float)
    q = T.exp(T.dot(T.log(heads), bits.T) + T.dot(T.log(1 - heads), 1 - bits.T))
    entropy = -T.sum(heads * T.log(heads) + (1 - heads) * T.log(1 - heads), axis=1)
    return code_by_code(w, x)[0], T.logsumexp(w["logits"]) - T.dot(q, w["logits"]) - entropy


RIGHT = {
    "e_step": [
        lambda log_p: special.softmax(log_p, axis=1),
        lambda log_p: np.exp(log_p.T - special.logsumexp(log_p, axis=1)).T,
        lambda log_p: [[1 / np.exp(row - value).sum() for value in row] for row in log_p],
    ],
    "m_step": [one_at_a_time, by_moments, by_covariances],
    "coin_vae": [code_by_code, by_entropy, lambda w, x: list(by_entropy(w, x))],
}
WRONG = {
    "e_step": [
        (lambda log_p: special.softmax(log_p, axis=0), "columns add up"),
        (lambda log_p: special.softmax(log_p), "whole table"),
        (lambda log_p: special.log_softmax(log_p, axis=1), "logarithms of the chances"),
        (lambda log_p: (np.exp(log_p.T) / np.exp(log_p).sum(1)).T, "far point"),
    ],
    "m_step": [
        (lambda x, q: one_at_a_time(x, q, columns=1), "twice too large"),
        (lambda x, q: one_at_a_time(x, q, total=1), "holds counts"),
        (lambda x, q: one_at_a_time(x, q, columns=1, total=1), "two slips"),
    ],
    "coin_vae": [
        (lambda w, x: code_by_code(w, x, normalise=False), "prior's chances"),
        (lambda w, x: code_by_code(w, x, columns=1), "one column"),
        (lambda w, x: code_by_code(w, x, sign=-1), "upside down"),
        (lambda w, x: code_by_code(w, x, normalise=False, columns=1), "two slips"),
    ],
}
