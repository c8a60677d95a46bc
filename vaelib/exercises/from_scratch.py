"""Lesson 12: a whole VAE for digits, its optimiser, and its starting weights."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..engine import T, Tensor, function, grad, shared
from . import exercise, same_distribution
from ._run import evaluate


def _one_layer(attempt: Callable, n_in: int, n_out: int, rng: Generator) -> object:
    """All the weights as one column of draws, which should have a spread of 1."""
    W, b = evaluate(attempt(n_in, n_out, rng))
    if (np.shape(W), np.shape(b)) != ((n_in, n_out), (n_out,)):
        return f"W of shape {np.shape(W)} and b of shape {np.shape(b)}"
    return "biases that are not 0" if np.any(b) else np.reshape(W, (-1, 1)) * np.sqrt(n_in)


@exercise(
    inputs=lambda rng: (400, 100, rng),
    call=_one_layer,
    subject="For 400 inputs and 100 outputs, your `W` times √400",
    same=same_distribution,
    trials=1,
    hints=[
        "`rng.standard_normal(shape)` has a spread of 1. Divide it to get another spread.",
        "`W` has the shape `(n_in, n_out)`, and `b` is `np.zeros(n_out)`.",
    ],
    also_right=[{"standard_normal(": "uniform(-(3**0.5), 3**0.5, "}],
    mistakes={
        "Those weights have a spread of 1. Divide them by `np.sqrt(n_in)`.": {
            " / np.sqrt(n_in)": ""
        },
        "1 / `n_in` is the variance. The standard deviation is its root.": {
            "np.sqrt(n_in)": "n_in"
        },
        "A unit adds up its *inputs*, so divide by the root of `n_in`, not of `n_out`.": {
            "np.sqrt(n_in)": "np.sqrt(n_out)"
        },
        "`rng.random` is never negative. Use `rng.standard_normal`.": {"standard_normal": "random"},
        "`W` is transposed. `T.dot(x, W)` needs the shape `(n_in, n_out)`.": {
            "((n_in, n_out))": "((n_out, n_in))"
        },
        "There is one bias for each *output*.": {"zeros(n_out)": "zeros(n_in)"},
        "The biases should start at 0.": {"zeros": "ones"},
    },
)
def random_layer(n_in: int, n_out: int, rng: Generator) -> tuple:
    W = rng.standard_normal((n_in, n_out)) / np.sqrt(n_in)
    return W, np.zeros(n_out)


def small_digit_model(rng: Generator) -> tuple:
    """Weights, rows and noise for seven pixels, six hidden units and three latents."""
    shapes = {"encoder.0": (7, 6), "encoder.mu": (6, 3), "encoder.log_var": (6, 3)}
    shapes |= {"decoder.0": (3, 6), "decoder.logits": (6, 7)}
    w = {f"{name}.W": rng.normal(0, 0.4, shape) for name, shape in shapes.items()}
    w |= {f"{name}.b": rng.normal(0, 0.4, shape[1]) for name, shape in shapes.items()}
    return w, 1.0 * rng.integers(2, size=(5, 7)), rng.normal(size=(5, 3))


@exercise(
    inputs=small_digit_model,
    gradients=True,
    trials=2,
    hints=[
        "Start with a helper, `layer(name, h)`, which returns "
        '`T.dot(h, w[name + ".W"]) + w[name + ".b"]`. You will call it five times.',
        "Follow the table from the top: `h`, then `mu` and `log_var`, then `z`, a second `h`, "
        "and `logits`. Only the two hidden layers get `T.maximum(..., 0)`.",
        "Each term is a `T.sum(..., axis=1)`. Return `kl - reconstruction`.",
    ],
    mistakes={
        "That is the bound. The loss is its negative: KL minus reconstruction.": {
            "kl - reconstruction": "reconstruction - kl"
        },
        "The KL term is missing.": {"kl - reconstruction": "-reconstruction"},
        "The KL term has the wrong sign. It is a price, so it raises the loss.": {
            "kl - reconstruction": "-kl - reconstruction"
        },
        "The reconstruction term has the wrong sign. A higher one lowers the loss.": {
            "kl - reconstruction": "kl + reconstruction"
        },
        "Return one loss for each row. The mean over the batch is taken later.": {
            "kl - reconstruction": "T.mean(kl - reconstruction)"
        },
        "The biases are missing: a layer is `T.dot(h, W) + b`.": {' + w[name + ".b"]': ""},
        "The encoder's hidden layer has no ReLU.": {
            'T.maximum(layer("encoder.0", x), 0)': 'layer("encoder.0", x)'
        },
        "The decoder's hidden layer has no ReLU.": {
            'T.maximum(layer("decoder.0", z), 0)': 'layer("decoder.0", z)'
        },
        "This model's hidden layers use ReLU, not `tanh`.": {
            'T.maximum(layer("encoder.0", x), 0)': 'T.tanh(layer("encoder.0", x))',
            'T.maximum(layer("decoder.0", z), 0)': 'T.tanh(layer("decoder.0", z))',
        },
        "`mu` and `log_var` can be negative, so they get no ReLU.": {
            'layer("encoder.mu", h)': 'T.maximum(layer("encoder.mu", h), 0)',
            'layer("encoder.log_var", h)': 'T.maximum(layer("encoder.log_var", h), 0)',
        },
        "The logits can be negative, so they get no ReLU.": {
            'layer("decoder.logits", h)': 'T.maximum(layer("decoder.logits", h), 0)'
        },
        "The formula takes the logits themselves, with no sigmoid before it.": {
            'layer("decoder.logits", h)': 'T.sigmoid(layer("decoder.logits", h))'
        },
        "The code has no noise: you decode `mu` itself.": {" + T.exp(0.5 * log_var) * eps": ""},
        "You scale `eps` by the variance. It needs the spread, `T.exp(0.5 * log_var)`.": {
            "0.5 * log_var": "log_var"
        },
        "You took the mean over the pixels. Their log-probabilities add up.": {
            "T.sum(x * logits": "T.mean(x * logits"
        },
        "You took the mean over the latents. Their KL terms add up.": {"T.sum(mu": "T.mean(mu"},
        "The KL term lacks its factor of ½.": {"0.5 * T.": "T."},
        "The KL term lacks its − 1.": {" - 1 - ": " - "},
        "That estimates the KL term from one code. It would train, but use the closed form.": {
            "mu**2 + T.exp(log_var) - 1 - log_var": "z**2 - eps**2 - log_var"
        },
    },
)
def digit_loss(w: dict, x: Tensor, eps: Tensor) -> Tensor:
    def layer(name: str, h: Tensor) -> Tensor:
        return T.dot(h, w[name + ".W"]) + w[name + ".b"]

    h = T.maximum(layer("encoder.0", x), 0)
    mu, log_var = layer("encoder.mu", h), layer("encoder.log_var", h)
    z = mu + T.exp(0.5 * log_var) * eps
    h = T.maximum(layer("decoder.0", z), 0)
    logits = layer("decoder.logits", h)

    reconstruction = T.sum(x * logits - T.softplus(logits), axis=1)
    kl = 0.5 * T.sum(mu**2 + T.exp(log_var) - 1 - log_var, axis=1)
    return kl - reconstruction


def _six_steps(attempt: Callable, W: np.ndarray, b: np.ndarray, learning_rate: float) -> np.ndarray:
    """The weights after each step. The first row of W has no gradient, like a blank pixel's."""
    params = [shared(W), shared(b)]
    cost = T.sum((params[0] * np.arange(len(W))[:, None]) ** 2) + T.sum(3 * params[1] ** 4)
    updates = attempt(cost, params, learning_rate)
    if updates is None or updates is ...:
        return evaluate(updates)
    step, path = function([], cost, updates=updates), []
    for _ in range(6):
        step()
        path.append(np.concatenate([param.get_value().ravel() for param in params]))
    return np.array(path)


@exercise(
    inputs=lambda rng: (rng.uniform(0.5, 1.5, (3, 2)), -rng.uniform(0.5, 1.5, 2), 0.2),
    call=_six_steps,
    subject="The path of eight weights over six steps",
    trials=1,
    hints=[
        "Make `t = shared(0.0)` once. In a loop over `zip(params, grad(cost, params))`, make two "
        "more shared variables from `np.zeros_like(param.get_value())`.",
        "All updates happen at once, from the old values. So name the new ones, such as "
        "`new_m = 0.9 * m + 0.1 * g`, and build the step from those and from `t + 1`.",
        "The list holds `(t, t + 1)` once, and three pairs for each param.",
    ],
    mistakes={
        "That walks uphill. Subtract the step.": {"param - learning_rate": "param + learning_rate"},
        "Neither average is corrected for starting at 0. Divide by 1 − 0.9ᵗ and 1 − 0.999ᵗ.": {
            " / (1 - 0.9 ** (t + 1))": "",
            " / (1 - 0.999 ** (t + 1))": "",
        },
        "`m` is not corrected for starting at 0.": {" / (1 - 0.9 ** (t + 1))": ""},
        "`v` is not corrected for starting at 0.": {" / (1 - 0.999 ** (t + 1))": ""},
        "The first step divides by 1 − 0.9⁰, which is 0. Count the steps from 1.": {
            "0.9 ** (t + 1)": "0.9**t",
            "0.999 ** (t + 1)": "0.999**t",
        },
        "Your first step has t = 2. It should have t = 1.": {"shared(0.0)": "shared(1.0)"},
        "`t` never changes. It must be a shared variable, with an update of its own.": {
            "[(t, t + 1)]": "[]"
        },
        "The averages are forgotten after each step. `m` and `v` need updates too.": {
            "(m, new_m), (v, new_v), ": ""
        },
        "The step uses the old averages, so the first one goes nowhere. Use the new ones.": {
            "= new_m /": "= m /",
            "= new_v /": "= v /",
        },
        "The root is missing: divide by `T.sqrt` of the mean square.": {"T.sqrt(v_hat)": "v_hat"},
        "`v` averages the *square* of the gradient.": {"g**2": "g"},
        "A weight with no gradient, such as a blank pixel's, gets 0 / 0. Add 1e-8 to the root.": {
            " + 1e-8": ""
        },
    },
)
def adam_updates(cost: Tensor, params: list, learning_rate: float) -> list:
    t = shared(0.0)  # steps taken so far
    updates = [(t, t + 1)]
    for param, g in zip(params, grad(cost, params), strict=True):
        m = shared(np.zeros_like(param.get_value()))
        v = shared(np.zeros_like(param.get_value()))
        new_m = 0.9 * m + 0.1 * g
        new_v = 0.999 * v + 0.001 * g**2
        m_hat = new_m / (1 - 0.9 ** (t + 1))
        v_hat = new_v / (1 - 0.999 ** (t + 1))
        new_param = param - learning_rate * m_hat / (T.sqrt(v_hat) + 1e-8)
        updates += [(m, new_m), (v, new_v), (param, new_param)]
    return updates


@exercise(
    inputs=lambda rng: (1.0 * (rng.random((9, 6)) < np.linspace(0, 1, 6)),),
    hints=[
        "Each column is a pixel, so count its ink with `x.sum(axis=0)`.",
        "With `p` from the formula, the logit is `np.log(p / (1 - p))`.",
    ],
    mistakes={
        "Those are the chances. Turn each into a logit, log(p / (1 − p)).": {
            "np.log(p / (1 - p))": "p"
        },
        "That is log p. The logit is log(p / (1 − p)).": {"p / (1 - p)": "p"},
        "The ratio is upside down: a pixel that is seldom inked needs a negative logit.": {
            "p / (1 - p)": "(1 - p) / p"
        },
        "A pixel that is never inked gets −∞. Add 1 to its count, and 2 to the rows.": {
            " + 1) / (len(x) + 2)": ") / len(x)"
        },
        "You added along each digit. Count each pixel's ink with `axis=0`.": {"axis=0": "axis=1"},
    },
)
def average_logits(x: np.ndarray) -> np.ndarray:
    p = (x.sum(axis=0) + 1) / (len(x) + 2)
    return np.log(p / (1 - p))
