"""Gradient descent: `minimise` for any loss, and `fit` for a VAE. Both are one `Trainer`."""

from .fitting import Run, fit
from .history import History, LossHistory
from .minimising import minimise
from .trainer import DivergenceError

__all__ = ["DivergenceError", "History", "LossHistory", "Run", "fit", "minimise"]
