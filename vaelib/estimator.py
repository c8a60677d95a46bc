"""The table model as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .datasets import screen_columns
from .evaluation.scores import log_likelihood
from .model import VAE
from .tabular.inference import mean_codes
from .training import fit


class VAEEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """`VAE.for_table` and `fit`, for arrays and DataFrames with gaps and categories.

    `n_latent`, `hidden` and `kinds` go to `VAE.for_table`, and `epochs`, `batch_size`,
    `learning_rate` and `weight_decay` to `fit`. None keeps a default, which suits the table.
    A score takes `samples` codes a row. Once fitted, `vae_` is the model and `history_` its record.
    """

    def __init__(
        self,
        n_latent: int | None = None,
        *,
        hidden: Sequence[int] | None = None,
        kinds: Mapping[Any, str] | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        samples: int = 1000,
        random_state: Any = None,
    ) -> None:
        self.n_latent = n_latent
        self.hidden = hidden
        self.kinds = kinds
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.samples = samples
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new model on the rows of `X`."""
        table, seed = self._table(X, reset=True), _seed(self.random_state)
        self._gives_frames, kinds = isinstance(X, pd.DataFrame), dict(self.kinds or {})
        if not self._gives_frames:  # An array's numbers are all features, even if they count up.
            kinds = dict.fromkeys(screen_columns(table.select_dtypes("number")), "number") | kinds
        vae = VAE.for_table(
            table, kinds=kinds, n_latent=self.n_latent, hidden=self.hidden, seed=seed
        )
        names = "epochs", "batch_size", "learning_rate", "weight_decay"
        settings = {name: value for name in names if (value := getattr(self, name)) is not None}
        self.history_ = fit(vae, table, seed=seed, progress=False, **settings)
        self.vae_, self._n_features_out = vae, vae.n_latent
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each row's mean code."""
        table = self._table(X)
        return mean_codes(self.vae_, self.vae_.check(table)).astype(float)

    def score_samples(self, X: Any) -> np.ndarray:
        """Each row's log-likelihood, in nats, of the cells that it has."""
        table = self._table(X)
        return log_likelihood(self.vae_, table, samples=self.samples)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood a row, which a grid search raises."""
        return float(self.score_samples(X).mean())

    def sample(
        self, n_samples: int = 1, *, given: Mapping | None = None, random_state: Any = None
    ) -> pd.DataFrame | np.ndarray:
        """New rows: a DataFrame if it was fitted to one, and otherwise an array."""
        check_is_fitted(self)
        rows = self.vae_.sample(n_samples, given=given, seed=_seed(random_state))
        return rows if self._gives_frames else rows.to_numpy()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "vae_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any, *, reset: bool = False) -> pd.DataFrame:
        """`X` as a DataFrame, under scikit-learn's rules for its shape and its columns' names."""
        if not reset:
            check_is_fitted(self)
        table = X if isinstance(X, pd.DataFrame) else _from_array(X)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return table if reset else table.set_axis([*self.vae_.schema.dtypes], axis=1)


def _from_array(X: Any) -> pd.DataFrame:
    # NumPy would turn every number into text in a list that also holds words.
    dtype = object if isinstance(X, list | tuple) else None
    table = pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False)).infer_objects()
    for name, cells in table.items():
        if cells.dtype == object and not any(isinstance(cell, str) for cell in cells):
            table[name] = cells.mask(cells.isna(), np.nan).astype(float)
    return table


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))
