"""The work that every contender is given. This file imports nothing but NumPy."""

from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    name: str
    task: str = "fit"  # fit, log_likelihood, elbo, encode, decode, sample or process
    data: str = "semicircle"  # semicircle, mnist or random
    rows: int = 1000
    features: int = 2
    hidden: tuple[int, ...] = (10, 10)
    latent: int = 1
    activation: str = "tanh"
    likelihood: str = "gaussian"
    optimizer: str = "adam"
    rate: float = 0.003
    batch: int = 100
    epochs: int = 500
    samples: int = 5000
    peers: tuple[str, ...] = ("jax",)
    learner: str = ""  # A loss in learners.py, which `minimise` trains in place of the stock model.
    channels: tuple[int, ...] = ()  # For a convolutional encoder and decoder.
    calls: int = 1  # One call comes after a pause, and so finds the processor's caches cold.


def _mnist(name: str, **changes: Any) -> Case:
    case = Case(name, "fit", "mnist", 60_000, 784, (500,), 20, "tanh", "bernoulli", "adam", 0.001)
    return case._replace(epochs=1, **changes)


def _table(name: str, **changes: Any) -> Case:
    return Case(name, "fit", "random", 10_000, 16, (32, 32), 4, epochs=10)._replace(**changes)


ALL = ("jax", "torch", "theano")
FULL_BATCH: Any = {"optimizer": "adagrad", "rate": 0.03, "batch": 1000, "epochs": 5000}
MAIN = [
    Case("Semicircle, 5,000 full-batch Adagrad steps", peers=ALL, **FULL_BATCH),
    Case("Semicircle, 5,000 Adam steps on batches of 100", peers=ALL),
    _mnist("An MNIST epoch, 784-500-20", peers=(*ALL, "products")),
    Case("A new process to a trained semicircle model", "process", **FULL_BATCH),
    Case("`log_likelihood`, semicircle, 1,000 rows", "log_likelihood"),
    _mnist("`log_likelihood`, MNIST, 100 rows", task="log_likelihood", rows=100),
    _mnist(
        "A convolutional VAE, 100 MNIST steps", channels=(32, 64), latent=32, activation="relu",
        rows=10_000, peers=("jax", "torch"),
    ),
    *(
        Case(f"`minimise`, {words}", learner=name, epochs=1000)
        for name, words in [
            ("lesson_3", "lesson 3's VAE"), ("importance", "five importance samples"),
            ("mixture", "a mixture prior"), ("flow", "a coupling flow"),
            ("gumbel", "a Gumbel-softmax code"),
        ]
    ),
    _mnist("`minimise`, a conditional VAE, an MNIST epoch", learner="conditional"),
]  # fmt: skip
WIDE = [
    Case("`fit`, 100 rows", rows=100, epochs=2000),
    Case("`fit`, a million rows", rows=1_000_000, epochs=1),
    Case("`fit`, batches of 1", batch=1, epochs=20, rate=0.001),
    Case("`fit`, one batch of 100,000", rows=100_000, batch=100_000, epochs=50),
    Case("`fit`, a last batch that is short", rows=1050),
    _table("`fit`, width 8", hidden=(8, 8)),
    _table("`fit`, width 128", hidden=(128, 128), epochs=4, rate=0.001),
    _table("`fit`, width 512", hidden=(512, 512), epochs=1, rate=0.0003),
    _table(
        "`fit`, width 512, batches of 1", hidden=(512, 512), rows=500, batch=1, epochs=1, rate=1e-5
    ),
    _table(
        "`fit`, width 512, batches of 2,000", hidden=(512, 512), batch=2000, epochs=2, rate=3e-4
    ),
    _table("`fit`, 3,072 features", features=3072, hidden=(256,), rows=5000, epochs=2, rate=3e-4),
    *(
        _table(f"`fit`, {f}", activation=f, rate=0.001, epochs=20)
        for f in ("tanh", "relu", "sigmoid", "softplus", "linear")
    ),
    *(
        case
        for task in ("encode", "decode", "sample", "elbo")
        for case in (
            Case(f"`{task}`, 100 rows, once", task, rows=100, samples=32),
            Case(f"`{task}`, 100 rows, 200 times", task, rows=100, samples=32, calls=200),
            _mnist(
                f"`{task}`, 10 MNIST images, 200 times", task=task, rows=10, samples=32, calls=200
            ),
            Case(f"`{task}`, a million rows", task, rows=1_000_000, samples=32),
            _mnist(f"`{task}`, 10,000 MNIST images", task=task, rows=10_000, samples=32),
        )
    ),
]


def read(path: str) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The data, some codes and the starting weights that speed.py wrote for a case."""
    arrays = dict(np.load(path))
    return arrays.pop("x"), arrays.pop("z"), arrays


def late_mean(losses: Any) -> float:
    """The mean of the last tenth of the epochs' losses: what the contenders must agree on."""
    return float(np.mean(np.asarray(losses)[-max(1, len(losses) // 10) :]))
