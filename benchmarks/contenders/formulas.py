"""The peers' model, written once for any library that has NumPy's operators."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from cases import Case


class Model:
    def __init__(
        self,
        case: Case,
        exp: Callable,
        softplus: Callable,
        activation: Callable,
        dense: Callable | None = None,
        convolve: Callable | None = None,
    ) -> None:
        self.case, self.exp, self.softplus, self.activation = case, exp, softplus, activation
        self.dense = dense or (lambda h, W, b: h @ W + b)
        self.convolve = convolve  # Halves or doubles pictures of (rows, height, width, channels).

    def network(self, w: dict, name: str, h: Any, heads: tuple[str, ...]) -> list:
        if self.case.channels and name == "decoder":
            h = self.activation(self.dense(h, w["decoder.dense.W"], w["decoder.dense.b"]))
            h = self.convolve(h.reshape(len(h), 7, 7, -1), w["decoder.0.W"], w["decoder.0.b"], True)
            h = self.convolve(self.activation(h), w["decoder.logits.W"], 0, True)
            return [h.reshape(len(h), -1) + w["decoder.logits.b"]]
        if self.case.channels:
            h = h.reshape(-1, 28, 28, 1)
            for i in range(2):
                h = self.activation(self.convolve(h, w[f"{name}.{i}.W"], w[f"{name}.{i}.b"], False))
            h = h.reshape(len(h), -1)
        for i in range(0 if self.case.channels else len(self.case.hidden)):
            h = self.activation(self.dense(h, w[f"{name}.{i}.W"], w[f"{name}.{i}.b"]))
        return [self.dense(h, w[f"{name}.{head}.W"], w[f"{name}.{head}.b"]) for head in heads]

    def encode(self, w: dict, x: Any) -> list:
        return self.network(w, "encoder", x, ("mu", "log_var"))

    def decode(self, w: dict, z: Any) -> list:
        heads = ("logits",) if self.case.likelihood == "bernoulli" else ("mu", "log_var")
        return self.network(w, "decoder", z, heads)

    def log_density(self, w: dict, x: Any, z: Any) -> Any:
        if self.case.likelihood == "bernoulli":
            [logits] = self.decode(w, z)
            return (x * logits - self.softplus(logits)).sum(1)
        mu, log_var = self.decode(w, z)
        return -0.5 * (log_var + (x - mu) ** 2 * self.exp(-log_var)).sum(1) - self.constant

    @property
    def constant(self) -> Any:
        return np.float32(0.5 * self.case.features * math.log(2 * math.pi)).item()

    def kl(self, mu: Any, log_var: Any) -> Any:
        return 0.5 * (mu**2 + self.exp(log_var) - 1 - log_var).sum(1)

    def loss(self, w: dict, x: Any, eps: Any) -> Any:
        mu, log_var = self.encode(w, x)
        z = mu + self.exp(0.5 * log_var) * eps
        return (self.kl(mu, log_var) - self.log_density(w, x, z)).mean()
