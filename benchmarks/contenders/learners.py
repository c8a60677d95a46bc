"""Models as a learner would write them. `m` is `T` or its like in JAX, and `w` has the weights."""

import math
from typing import Any

import numpy as np

LOG_2PI = math.log(2 * math.pi)


def layers(**sizes: tuple[int, int]) -> dict[str, np.ndarray]:
    rng, w = np.random.default_rng(0), {}
    for name, (n_in, n_out) in sizes.items():
        w[f"{name}.W"] = rng.normal(0, 0.5 * n_in**-0.5, (n_in, n_out))
        w[f"{name}.b"] = np.zeros(n_out)
    return w


def toy(code: int, heads: int, **more: tuple[int, int]) -> dict[str, np.ndarray]:
    return layers(
        e1=(2, 16), e2=(16, 16), q=(16, heads), d1=(code, 16), d2=(16, 16), p=(16, 4), **more
    )


def dense(w: dict, name: str, h: Any) -> Any:
    return h @ w[f"{name}.W"] + w[f"{name}.b"]


def network(m: Any, w: dict, h: Any, *names: str) -> Any:
    for name in names[:-1]:
        h = m.tanh(dense(w, name, h))
    return dense(w, names[-1], h)


def log_normal(m: Any, x: Any, mu: Any, log_var: Any) -> Any:
    return -0.5 * m.sum(LOG_2PI + log_var + (x - mu) ** 2 * m.exp(-log_var), axis=-1)


def encode(m: Any, w: dict, x: Any) -> tuple:
    q = network(m, w, x, "e1", "e2", "q")
    return q[:, :2], q[:, 2:] - 3


def decoded(m: Any, w: dict, x: Any, z: Any) -> Any:
    p = network(m, w, z, "d1", "d2", "p")
    return log_normal(m, x, p[..., :2], p[..., 2:] - 3)


def kl(m: Any, mu: Any, log_var: Any) -> Any:
    return 0.5 * m.sum(mu**2 + m.exp(log_var) - 1 - log_var, axis=1)


def lesson_3(m: Any, w: dict, x: Any, eps: Any) -> Any:
    h = m.tanh(dense(w, "e1", x))
    mu, log_var = dense(w, "mu", h), dense(w, "log_var", h) - 3
    h = m.tanh(dense(w, "d1", mu + m.exp(log_var / 2) * eps))
    return kl(m, mu, log_var) - log_normal(m, x, dense(w, "x_mu", h), dense(w, "x_log_var", h) - 3)


def importance(m: Any, w: dict, x: Any, eps: Any) -> Any:
    mu, log_var = (part[:, None, :] for part in encode(m, w, x))
    z = mu + m.exp(log_var / 2) * eps
    prior = -0.5 * m.sum(LOG_2PI + z**2, axis=2)
    log_w = decoded(m, w, x[:, None, :], z) + prior - log_normal(m, z, mu, log_var)
    return math.log(5) - m.logsumexp(log_w, axis=1)


def mixture(m: Any, w: dict, x: Any, eps: Any) -> Any:
    mu, log_var = encode(m, w, x)
    z = mu + m.exp(log_var / 2) * eps
    each = log_normal(m, z[:, None, :], w["centres"], w["spreads"])
    prior = m.logsumexp(each + m.log_softmax(w["shares"], axis=0), axis=1)
    return log_normal(m, z, mu, log_var) - prior - decoded(m, w, x, z)


def flow(m: Any, w: dict, x: Any, eps: Any) -> Any:
    mu, log_var = encode(m, w, x)
    z = mu + m.exp(log_var / 2) * eps
    log_q = log_normal(m, z, mu, log_var)
    for k in "12":
        change = network(m, w, z[:, 0, None], f"f{k}", f"g{k}")
        log_scale = m.tanh(change[:, 0])
        z = m.stack([z[:, 1] * m.exp(log_scale) + change[:, 1], z[:, 0]], axis=1)
        log_q = log_q - log_scale
    return log_q + 0.5 * m.sum(LOG_2PI + z**2, axis=1) - decoded(m, w, x, z)


def gumbel(m: Any, w: dict, x: Any, eps: Any) -> Any:
    log_q = m.log_softmax(network(m, w, x, "e1", "e2", "q"), axis=1)
    code = m.softmax((log_q - m.log(-m.log(eps + 1e-20))) / 0.5, axis=1)
    return m.sum(m.exp(log_q) * (log_q + math.log(8)), axis=1) - decoded(m, w, x, code)


def conditional(m: Any, w: dict, x: Any, eps: Any) -> Any:
    pixels, label = x[:, :784], x[:, 784:]
    q = network(m, w, m.concatenate([pixels, label], axis=1), "e1", "q")
    mu, log_var = q[:, :20], q[:, 20:]
    z = m.concatenate([mu + m.exp(log_var / 2) * eps, label], axis=1)
    logits = network(m, w, z, "d1", "p")
    return kl(m, mu, log_var) - m.sum(pixels * logits - m.softplus(logits), axis=1)


def weights(name: str) -> dict[str, np.ndarray]:
    centres = np.random.default_rng(1).normal(size=(10, 2))
    prior = {"centres": centres, "spreads": np.zeros((10, 2)), "shares": np.zeros(10)}
    w = {
        "lesson_3": layers(
            e1=(2, 16), mu=(16, 1), log_var=(16, 1), d1=(1, 16), x_mu=(16, 2), x_log_var=(16, 2)
        ),
        "importance": toy(2, 4),
        "mixture": toy(2, 4) | prior,
        "flow": toy(2, 4, f1=(1, 16), g1=(16, 2), f2=(1, 16), g2=(16, 2)),
        "gumbel": toy(8, 8),
        "conditional": layers(e1=(794, 500), q=(500, 40), d1=(30, 500), p=(500, 784)),
    }[name]
    if name in ("lesson_3", "gumbel"):
        w["e1.W"] *= [[4], [0.01]]  # Start all contenders in the same basin.
    return {name: value.astype(np.float32) for name, value in w.items()}


# One row's noise: its shape, and whether it is uniform rather than normal.
NOISE = {
    "lesson_3": ((1,), False),
    "importance": ((5, 2), False),
    "mixture": ((2,), False),
    "flow": ((2,), False),
    "gumbel": ((8,), True),
    "conditional": ((20,), False),
}
