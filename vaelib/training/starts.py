"""Where a new model's training begins: in the data's units, and from one of several guesses."""

import copy
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..datasets import checks
from ..datasets.scaling import Scaling
from ..datasets.strays import refuse_strays
from ..model import VAE
from ..objectives import PREFIXES, view
from ..parts import Dense, GaussianPosterior


def adapted(vae: VAE, rows: np.ndarray, x: Any, given: Any) -> VAE:
    """A copy of a new model that has taken its units and column names from its first data.

    `rows` is `x`, checked.
    """
    # The parts stay their owner's own objects, so that a later edit to one takes effect.
    vae, likelihood = copy.copy(vae), vae.networks.likelihood
    vae.params = {name: np.array(param, vae.dtype) for name, param in vae.params.items()}
    untouched = vae.untouched
    vae.columns = vae.columns or checks.column_names(x)
    conditions = checks.given(given, vae.n_given, len(rows), vae.given_columns)
    if conditions is not None:
        vae.given_columns = vae.given_columns or checks.column_names(given)
        if vae.scale:
            refuse_strays("given", conditions, given, vae.given_columns)
            vae.given_scaling = Scaling.of_given(conditions)
    if vae.continuous:
        # One variance for all the columns needs one unit for all.
        shared = vae.shapes.get("decoder.log_var.b") == ()
        vae.scaling = Scaling.measure(
            rows, scale=vae.scale, floor=vae.variance_floor, shared=shared
        )
        # Weights that read a constant get no gradient, so they would stay random for ever.
        for name in _readers(vae) if untouched else ():
            vae.params[name][np.flatnonzero((rows[0] == rows).all(axis=0))] = 0
    if hasattr(likelihood, "start"):
        seen = vae.scaling.to_model(rows, vae.dtype)
        for name, value in likelihood.start(view(vae.params, "likelihood"), seen).items():
            vae.params[PREFIXES["likelihood"] + name] = np.array(value, vae.dtype)
    vae.first_weights = vae.fingerprint() if untouched else None
    return vae


def check_units(vae: VAE, rows: np.ndarray, x: np.ndarray, table: Any) -> None:
    """Refuse data that do not suit the model's units.

    They come three ways: the user's `table`, its checked `rows`, and `x` in the model's units.
    """
    if not vae.continuous:
        return
    squares = np.zeros(vae.n_features)
    if vae.scale:
        refuse_strays("x", rows, table, vae.columns)
        squares += np.einsum("ij,ij->j", x, x)
    squares[vae.scaling.fixed[vae.scaling.changed(rows).any(axis=0)]] = np.inf
    j = int(squares.argmax())
    names = vae.columns or range(vae.n_features)
    if squares[j] > 100**2 * len(x):
        raise ValueError(
            f"Column {names[j]} lies far outside the values that this model was first fitted to, "
            "and the model keeps that first scaling. Make a new model for these data."
        )


def guesses(vae: VAE, count: int) -> Iterator[dict[str, np.ndarray]]:
    """The model's own weights, then others whose encoder at first reads the data along one line.

    A curve is learnt well when the code starts by running along it. Each column is tried as
    that line, up to half of the guesses, and then random directions.
    """
    yield vae.params
    own = vae.params.get("encoder.mu.W", next(iter(vae.params.values())))
    rng = np.random.default_rng(zlib.crc32(own.tobytes()))
    if not _readers(vae):
        yield from (vae.new_params(rng) for _ in range(count - 1))
        return
    live = vae.params[_readers(vae)[0]].any(axis=1)
    columns = rng.permutation(np.flatnonzero(live))[: count // 2]
    for k in range(count - 1):
        lines = rng.standard_normal((len(live), vae.n_latent)) * live[:, None]
        if k < len(columns):
            lines[:, 0] = np.arange(len(live)) == columns[k]
        lines = np.linalg.qr(lines)[0]
        params = vae.new_params(rng)
        for name in _readers(vae):
            params[name] = (lines @ (lines.T @ params[name]) * live[:, None]).astype(vae.dtype)
        yield params


def _readers(vae: VAE) -> list[str]:
    """The weights that multiply the data, where the encoder is the library's."""
    encoder, posterior = vae.networks.encoder, vae.networks.posterior
    if type(encoder) is not Dense or hasattr(vae.networks.likelihood, "inputs"):
        return []
    if encoder.hidden:
        return ["encoder.0.W"]
    return ["encoder.mu.W", "encoder.log_var.W"] if type(posterior) is GaussianPosterior else []
