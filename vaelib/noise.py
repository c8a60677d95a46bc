"""Randomness for graphs. Noise is always an input, so a seed decides it on any device."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from .engine import Tensor, symbol


class Draw(NamedTuple):
    """A graph input, and the call of NumPy's generator that fills it."""

    symbol: Tensor
    method: str
    arguments: tuple
    shape: tuple[int | str, ...]  # Of one row. A name stands for one of the model's sizes.

    def fill(
        self, sizes: Mapping[str, int], rng: np.random.Generator, rows: int, dtype: str = "float32"
    ) -> np.ndarray:
        shape = (rows, *(sizes[n] if isinstance(n, str) else n for n in self.shape))
        quick = {"dtype": dtype} if self.method in ("standard_normal", "random") else {}
        return getattr(rng, self.method)(*self.arguments, size=shape, **quick)


@dataclass(frozen=True)
class Noise:
    """NumPy's generator, for graphs: `noise.standard_normal()`, `noise.random()` and the rest.

    Each call gives an expression with a fresh value for every cell of the thing being drawn, or
    with `size` values a row. Only a likelihood's `sample`, which needs no gradient, may pass
    expressions as arguments, as in `noise.poisson(rate)`.
    """

    dtype: str
    training: bool = False  # Networks get noise, for dropout and the like, only in training.
    cells: int | str = "latent"
    copies: int = 1  # The rows have been repeated this many times, one whole batch after another.
    draws: dict[str, Draw] = field(default_factory=dict)  # Shared by all that `of` derives.

    def of(self, cells: int | str, copies: int | None = None) -> "Noise":
        """The same source, for a thing of another width."""
        return replace(self, cells=cells, copies=copies or self.copies)

    def __getattr__(self, method: str) -> Callable[..., Tensor]:
        if method.startswith("_") or not hasattr(np.random.Generator, method):
            raise AttributeError(f"noise has the methods of NumPy's generator, and no {method}.")

        def draw(*arguments: Any, size: Any = None) -> Tensor:
            shape = tuple(size) if isinstance(size, tuple | list) else (size or self.cells,)
            shape = (self.copies, *shape) if self.copies > 1 else shape
            name = f"eps{len(self.draws) or ''}"
            eps = symbol(name, 1 + len(shape), self.dtype)
            self.draws[name] = Draw(eps, method, arguments, shape)
            if self.copies > 1:
                row = range(2, eps.ndim)
                eps = eps.dimshuffle(1, 0, *row).reshape((-1, *(eps.shape[k] for k in row)))
            return eps.sum(axis=1, keepdims=True) if size == 1 else eps  # So that it broadcasts.

        return draw

    def independent(self) -> dict[str, Draw]:
        """The draws, for a graph that has to be given all its noise in advance."""
        for draw in self.draws.values():
            if any(hasattr(argument, "owner") for argument in draw.arguments):
                raise ValueError(
                    f"noise.{draw.method} was given an expression, and no gradient can pass "
                    "through that. Draw plain noise and transform it, as in mu + sd * eps."
                )
        return self.draws


class Drawn:
    """Standard normal noise that the caller has drawn already."""

    training = False

    def __init__(self, eps: Tensor) -> None:
        self.eps = eps

    def standard_normal(self) -> Tensor:
        return self.eps
