"""Lesson 15: a conditional VAE, a change of label, and learning from few labels."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..distributions import gaussian_log_density, kl_from_prior, reparameterise
from ..engine import T, Tensor
from ..model import VAE
from ..parts import layer, new_layers
from . import exercise


def _model(rng: Generator, n_x: int, n_y: int, n_z: int) -> tuple:
    w = new_layers(
        rng, encoder=(n_x + n_y, 5), mu=(5, n_z), log_var=(5, n_z),
        decoder=(n_z + n_y, 5), x_mu=(5, n_x), x_log_var=(5, n_x),
    )  # fmt: skip
    w = {name: rng.normal(0, 0.5, value.shape) for name, value in w.items()}
    return w, *(rng.normal(size=(7, n)) for n in (n_x, n_y, n_z))


@exercise(
    inputs=[lambda rng: _model(rng, 4, 3, 2), lambda rng: _model(rng, 2, 1, 1)],
    gradients=True,
    trials=2,
    hints=[
        'The encoder begins `h = layer(w, "encoder", T.concatenate([x, y], axis=1), "tanh")`.',
        "Its heads give `mu` and `log_var`, and `reparameterise` turns those and `eps` into `z`.",
        "The decoder is built alike, on `[z, y]`. Score `x` under its heads, and subtract the KL.",
    ],
    mistakes={
        "The encoder's columns are in the wrong order. Put `x` first, and then `y`.": {
            "[x, y]": "[y, x]"
        },
        "The decoder's columns are in the wrong order. Put `z` first, and then `y`.": {
            "[z, y]": "[y, z]"
        },
        "The decoder is given `mu`, with no noise. Draw `z` with `reparameterise`.": {
            "reparameterise(mu, log_var, eps)": "mu"
        },
        "The noise is scaled by the variance. It needs the root of that, `exp(log_var / 2)`.": {
            "reparameterise(mu, log_var, eps)": "mu + T.exp(log_var) * eps"
        },
        'The encoder\'s hidden layer is linear. Give `layer` the activation `"tanh"`.': {
            'seen, "tanh"': "seen"
        },
        'The decoder\'s hidden layer is linear. Give `layer` the activation `"tanh"`.': {
            'told, "tanh"': "told"
        },
        "The KL term is missing.": {" - kl_from_prior(mu, log_var)": ""},
        "The KL term is a price, so subtract it.": {"- kl_from_prior": "+ kl_from_prior"},
        "The KL term is of the decoder's Gaussian. It belongs to the encoder's.": {
            "kl_from_prior(mu, log_var)": "kl_from_prior(x_mu, x_log_var)"
        },
    },
)
def conditional_bound(w: dict, x: Tensor, y: Tensor, eps: Tensor) -> Tensor:
    seen = T.concatenate([x, y], axis=1)
    h = layer(w, "encoder", seen, "tanh")
    mu = layer(w, "mu", h)
    log_var = layer(w, "log_var", h)
    z = reparameterise(mu, log_var, eps)

    told = T.concatenate([z, y], axis=1)
    h = layer(w, "decoder", told, "tanh")
    x_mu = layer(w, "x_mu", h)
    x_log_var = layer(w, "x_log_var", h)
    return gaussian_log_density(x, x_mu, x_log_var) - kl_from_prior(mu, log_var)


def _writer(rng: Generator) -> tuple:
    """A real conditional `VAE`, so that it accepts and refuses just what the lesson's will."""
    vae = VAE(6, 3, hidden=(8,), likelihood="bernoulli", n_given=10, dtype="float64", seed=0)
    for name, value in list(vae.params.items()):
        if name.endswith((".W", ".b")):
            vae.params[name] = rng.normal(0, 0.8, value.shape)
    return vae, rng.random(6), int(rng.integers(1, 10))


def _ten_times(row: np.ndarray) -> np.ndarray:
    return np.tile(row, (10, 1))


@exercise(
    inputs=_writer,
    trials=2,
    hints=[
        "Encode once, with the picture's own label: `given=np.eye(10)[[label]]`.",
        "Make ten copies of `mu` with `np.tile`, and decode them with `given=np.eye(10)`.",
    ],
    mistakes={
        "You told the encoder each new label too, so its codes try to undo the change. "
        "Encode with the picture's true label.": (
            lambda vae, picture, label: vae.reconstruct(_ten_times(picture), given=np.eye(10))
        ),
        "All ten are decoded with the picture's own label. Give each row a different one.": {
            "given=one_hot)": "given=one_hot[[label]])"
        },
        "The encoder is always told that the picture is a 0. Give it `label`.": {
            "[[label]]": "[[0]]"
        },
        "You decoded the standard deviation. `encode` returns the mean first.": {"mu, _": "_, mu"},
        "Those are decoded from a code of zeros. Use the picture's code.": {"(mu,": "(0 * mu,"},
    },
)
def same_hand(vae: VAE, picture: np.ndarray, label: int) -> np.ndarray:
    one_hot = np.eye(10)
    mu, _ = vae.encode([picture], given=one_hot[[label]])
    return vae.decode(np.tile(mu, (10, 1)), given=one_hot)


def _guesses(rng: Generator) -> tuple:
    return rng.normal(-5, 2, (7, 10)), np.log(rng.dirichlet(np.full(10, 2), 7))


@exercise(
    inputs=_guesses,
    gradients=True,
    # These chances add up to 1, so the prior may stand outside the sum. Only the slope in
    # directions that no classifier can take is then different.
    also_right=[{" + np.log(1 / 10) -": " -", "axis=1)": "axis=1) - np.log(10)"}],
    hints=[
        "`T.exp(log_q)` is the weight of each label, and `log p(y)` is `np.log(1 / 10)`.",
        "Weight `bounds + log p(y) - log_q`, and add along each row with `axis=1`.",
    ],
    mistakes={
        "`- log q(y|x)` is missing. Without it nothing stops the classifier from being sure.": {
            " - log_q": ""
        },
        "`log q(y|x)` is added. Subtract it.": {"- log_q": "+ log_q"},
        "The prior is missing. Each label has `log p(y) = np.log(1 / 10)`.": {
            " + np.log(1 / 10)": ""
        },
        "You weighted by `log q`. The weights are the chances themselves, `T.exp(log_q)`.": {
            "T.exp(log_q)": "log_q"
        },
        "Every label counts alike. Weight each by its chance, `T.exp(log_q)`.": {
            "T.exp(log_q)": "0.1"
        },
        "The weights already add up to 1, so take a sum over the labels and not a mean.": {
            "T.sum": "T.mean"
        },
    },
)
def unlabelled_bound(bounds: Tensor, log_q: Tensor) -> Tensor:
    each = bounds + np.log(1 / 10) - log_q
    return T.sum(T.exp(log_q) * each, axis=1)


def _few_labels(rng: Generator) -> tuple:
    """Stand-ins for the two networks, in which every label makes a difference."""
    centres, slopes = rng.normal(size=(10, 3)), rng.normal(size=(3, 10))

    def bound(x: Tensor, y: Tensor) -> Tensor:
        if np.ndim(y) != 2:
            raise ValueError("`bound` needs a matrix `y`, with a one-hot row for each row of `x`.")
        return -T.sum((x - T.dot(y, centres)) ** 2, axis=1)

    def classify(x: Tensor) -> Tensor:
        logits = T.dot(x, slopes)
        return logits - T.logsumexp(logits, axis=1, keepdims=True)

    x, known_x = rng.normal(size=(2, 7, 3))
    return bound, classify, x, known_x, np.eye(10)[rng.integers(10, size=7)]


@exercise(
    inputs=_few_labels,
    gradients=True,
    trials=1,
    hints=[
        "Loop over the rows of `np.eye(10)`. Collect `bound(x, T.zeros_like(known_y) + label)`.",
        "`T.stack(columns, axis=1)` sets those side by side, ready for `unlabelled_bound`.",
        "`T.sum(known_y * classify(known_x), axis=1)` picks out the log-chance of the true label.",
    ],
    mistakes={
        "That is the score to raise. A loss is its negative.": {"return -": "return "},
        "The unlabelled rows count for nothing. Add `unlabelled_bound`.": {"(unlabelled + ": "("},
        "The labelled rows' bound is missing. It ties each label to its own digits.": {
            "bound(known_x, known_y)": "0"
        },
        "The classifier is never shown a label. Add the log-chance of the true one.": {
            " + 2 * named": ""
        },
        "The classifier's term needs its weight of 2.": {"2 * named": "named"},
        "The labelled rows' bound needs its weight of 0.3.": {"0.3 * labelled": "labelled"},
        "`known_y` holds the labels of `known_x`, but you score the classifier on `x`.": {
            "classify(known_x)": "classify(x)"
        },
        "`known_y` holds the labels of `known_x`, but you pair it with `x` in the bound.": {
            "bound(known_x,": "bound(x,"
        },
        "The ten bounds are for `x`, so their weights must come from `classify(x)`.": {
            "bounds, classify(x)": "bounds, classify(known_x)"
        },
        "Only the true label's log-chance counts. Take a sum along the row, not a mean.": {
            "T.sum": "T.mean"
        },
    },
)
def few_label_loss(
    bound: Callable, classify: Callable, x: Tensor, known_x: Tensor, known_y: Tensor
) -> Tensor:
    columns = []
    for label in np.eye(10):
        y = T.zeros_like(known_y) + label
        columns.append(bound(x, y))
    bounds = T.stack(columns, axis=1)
    unlabelled = unlabelled_bound(bounds, classify(x))

    labelled = bound(known_x, known_y)
    named = T.sum(known_y * classify(known_x), axis=1)
    return -(unlabelled + 0.3 * labelled + 2 * named)
