"""Where a new model's training begins: in the data's units, and from one of several guesses."""

import warnings
import zlib
from collections.abc import Iterator

import numpy as np

from ..datasets.scaling import Scaling
from ..model import VAE


def adapted(vae: VAE, x: np.ndarray, columns: tuple[str, ...] | None) -> VAE:
    """A copy of a new model that has taken its units and column names from its first data."""
    vae = vae.copy()
    vae.columns = vae.columns or columns
    if vae.likelihood == "bernoulli":
        # Begin by predicting each pixel's mean, unless someone has set these biases already.
        if not vae.params["decoder.logits.b"].any():
            p = (x.sum(axis=0, dtype=np.float64) + 0.5) / (len(x) + 1)
            vae.params["decoder.logits.b"] = np.log(p / (1 - p)).astype(vae.dtype)
        return vae
    shared = vae.networks.variance == "shared"
    vae.scaling = Scaling.measure(x, scale=vae.scale, floor=vae.variance_floor, shared=shared)
    # Weights that read a constant get no gradient, so they would stay random for ever.
    constant = (x[0] == x).all(axis=0)
    for name in _readers(vae):
        vae.params[name][constant] = 0
    return vae


def check_units(vae: VAE, x: np.ndarray, is_new: bool) -> None:
    """Speak up if the rows `x`, in the model's units, do not suit those units."""
    if vae.likelihood == "bernoulli" or not vae.scale:
        return
    squares = np.einsum("ij,ij->j", x, x)
    j = int(squares.argmax())
    names = vae.columns or range(vae.n_features)
    if squares[j] > 100**2 * len(x):
        raise ValueError(
            f"Column {names[j]} lies far outside the values that this model was first fitted to, "
            "and the model keeps that first scaling. Make a new model for these data."
        )
    if is_new and len(x) >= 100 and max(x.max(), -x.min()) ** 2 > 0.75 * len(x):
        row, column = np.unravel_index(abs(x).argmax(), x.shape)
        warnings.warn(
            f"Row {row} alone makes most of the spread of column {names[column]}, and the model "
            "will stretch to cover it. If it is a mistake or stands for a missing value, drop it.",
            stacklevel=4,
        )


def guesses(vae: VAE, count: int) -> Iterator[dict[str, np.ndarray]]:
    """The model's own weights, then others whose encoder at first reads the data along one line.

    A curve is learnt well when the code starts by running along it. Each column is tried as
    that line, up to half of the guesses, and then random directions.
    """
    yield vae.params
    rng = np.random.default_rng(zlib.crc32(vae.params["encoder.mu.W"].tobytes()))
    live = vae.params[_readers(vae)[0]].any(axis=1)
    columns = rng.permutation(np.flatnonzero(live))[: count // 2]
    for k in range(count - 1):
        lines = rng.standard_normal((vae.n_features, vae.n_latent)) * live[:, None]
        if k < len(columns):
            lines[:, 0] = np.arange(vae.n_features) == columns[k]
        lines = np.linalg.qr(lines)[0]
        params = vae.new_params(rng)
        for name in _readers(vae):
            params[name] = (lines @ (lines.T @ params[name]) * live[:, None]).astype(vae.dtype)
        yield params


def _readers(vae: VAE) -> list[str]:
    """The weights that multiply the data."""
    return ["encoder.0.W"] if vae.hidden else ["encoder.mu.W", "encoder.log_var.W"]
