import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from vaelib.engine import T
from vaelib.images import convolve, convolve_transposed


def relu(h):
    return (h + abs(h)) / 2


def decoder(middle=relu, last=T.sigmoid, bias=1):
    def conv_decode(w, z):
        for name in "hidden", "spread":
            z = relu(T.dot(z, w[f"{name}.W"]) + w[f"{name}.b"])
        h = z.reshape((z.shape[0], 4, 4, -1))
        h = middle(convolve_transposed(h, w["up1.W"], 2, 1) + w["up1.b"])
        return last(convolve_transposed(h, w["up2.W"], 2, 1) + bias * w["up2.b"])

    return conv_decode


def model(unit=relu, spread=lambda v: T.sqrt(T.exp(v)), pixels=T.sum, weight=lambda beta: beta):
    def beta_vae(w, decode, x, eps, beta):
        h = unit(convolve(x, w["down1.W"], 2, 1) + w["down1.b"])
        h = unit(convolve(h, w["down2.W"], 2, 1) + w["down2.b"]).reshape((-1, 256))
        h = unit(h @ w["gather.W"] + w["gather.b"])
        mu, log_var = (h @ w[f"{name}.W"] + w[f"{name}.b"] for name in ("mu", "log_var"))
        misses = (decode(w, mu + spread(log_var) * eps) - x).flatten(2)
        kl = -(1 + log_var - mu * mu - T.exp(log_var)).sum(axis=-1) / 2
        return 50 * pixels(misses**2, axis=1) + weight(beta) * kl, mu

    return beta_vae


RIGHT = {
    "slide": [
        lambda p, k: signal.correlate2d(p, k, "valid"),
        lambda p, k: np.einsum("ijab,ab", sliding_window_view(p, k.shape), k),
        lambda p, k: [[np.vdot(v, k) for v in line] for line in sliding_window_view(p, k.shape)],
    ],
    "conv_decode": [
        decoder(),
        decoder(middle=lambda h: h * (h > 0)),
        decoder(last=lambda h: 1 / (1 + T.exp(-h))),
    ],
    "beta_vae": [
        model(),
        model(unit=lambda h: T.switch(h > 0, h, 0)),
        model(spread=lambda v: T.exp(0.5 * v), pixels=lambda e, axis: 768 * e.mean(axis=axis)),
    ],
    "link_gap": [
        lambda links: np.diff(np.sort(links))[:, -1].mean(),
        lambda links: sum(max(row) - sorted(row)[-2] for row in links) / len(links),
        lambda links: links.max(1).mean() - np.partition(links, -2)[:, -2].mean(),
    ],
}
WRONG = {
    "slide": [
        (lambda p, k: signal.convolve2d(p, k, "valid"), "flipped"),
        (lambda p, k: signal.correlate2d(p, k, "valid") / k.size, "mean of the products"),
        (lambda p, k: signal.correlate2d(p, k, "valid")[:-1, :-1], "last row and column"),
    ],
    "conv_decode": [
        (decoder(last=lambda h: h), "sigmoid is missing"),
        (decoder(middle=lambda h: h), "no ReLU"),
        (decoder(bias=0), "lost its bias"),
    ],
    "beta_vae": [
        (model(pixels=T.mean), "768 values"),
        (model(spread=T.exp), "scaled by the variance"),
        (model(weight=lambda beta: 1), "not used"),
    ],
    "link_gap": [
        (lambda links: links.max(axis=1).mean(), "strongest link alone"),
        (lambda links: np.ptp(links, axis=1).mean(), "weakest link"),
        (lambda links: np.diff(np.sort(links.T))[:, -1].mean(), "for each latent"),
    ],
}
