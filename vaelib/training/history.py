"""The record of one training run."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class History:
    """One value an epoch: the mean over its batches, in nats a row and in the data's own units."""

    epoch: np.ndarray  # Counted from 1, over the model's whole life.
    reconstruction: np.ndarray  # E[log p(x|z)]
    kl: np.ndarray  # KL(q(z|x) || p(z))
    beta: np.ndarray  # The weight that training gave to the KL term.
    iwae: np.ndarray | None = None  # With several `samples`, the importance-weighted bound.
    validation: np.ndarray | None = None  # The bound on the validation rows, after the epoch.

    @property
    def elbo(self) -> np.ndarray:
        """The bound on log p(x). It weighs the KL term by 1, whatever beta was."""
        return self.reconstruction - self.kl

    def __len__(self) -> int:
        return len(self.epoch)

    def __repr__(self) -> str:
        if not len(self):
            return "History(0 epochs)"
        kept = ""
        if self.validation is not None:
            best = self.validation.argmax()
            kept = f"; kept epoch {self.epoch[best]}, validation {self.validation[best]:.2f}"
        return (
            f"History({len(self)} epochs; last bound {self.elbo[-1]:.2f} nats"
            f" = reconstruction {self.reconstruction[-1]:.2f} - KL {self.kl[-1]:.2f}{kept})"
        )


@dataclass(frozen=True)
class LossHistory:
    """One value an epoch, the mean over its rows: `loss`, and each named term under its name."""

    epoch: np.ndarray
    terms: dict[str, np.ndarray]

    def __getattr__(self, name: str) -> np.ndarray:
        terms = vars(self).get("terms", {})
        if name not in terms:
            raise AttributeError(f"This history has {', '.join(terms)}, but no {name}.")
        return terms[name]

    def __len__(self) -> int:
        return len(self.epoch)

    def __repr__(self) -> str:
        last = ", ".join(f"{name} {v[-1]:.4g}" for name, v in self.terms.items() if len(v))
        return f"History({len(self)} epochs{last and '; last '}{last})"
