"""The experiment that this course grew from, faults and all, on the library's model and step."""

from dataclasses import dataclass

import numpy as np

from .. import datasets
from ..datasets import checks
from ..datasets.scaling import blocks
from ..engine import make_loop
from ..model import VAE, TrainingState
from ..training.fit_step import Recipe, fit_step
from ..training.step import empty_memory, steady_feeds


@dataclass(frozen=True)
class Replay:
    x: np.ndarray  # The data.
    costs: np.ndarray  # One value a step, from before that step's update.
    vae: VAE
    projected: np.ndarray  # The decoder's means for the data, through uniform noise.
    generated: np.ndarray  # The decoder's means for codes that are uniform on [-3, 3].


def replay(epochs: int = 5000, *, weight_decay: float = 0.0) -> Replay:
    """Full-batch Adagrad in float64, with the original's seeds and its uniform noise."""
    epochs, decay = checks.whole("epochs", epochs), checks.amount("weight_decay", weight_decay)
    x = datasets.semicircle(1000, seed=0)
    vae = VAE(
        2, 1, (10, 10), activation=("tanh", "linear"),
        scale=False, variance_floor=False, initial_log_var=0, dtype="float64",
    )  # fmt: skip
    vae.params = vae.new_params(np.random.RandomState(1234))
    memory = empty_memory(vae.params, "adagrad")

    loop = make_loop(fit_step(vae.form, Recipe("adagrad", decay_all=True)).step, {"x": x})
    held, noise, costs = vae.weights | memory, np.random.RandomState(232), []
    for some in blocks(epochs, len(x)):
        t = np.arange(some.start, some.stop) + 1
        feeds = steady_feeds(t, rate=0.1, decay=decay) | {"beta": np.ones(len(t))}
        feeds["x"] = np.tile(np.arange(len(x)), len(t))
        feeds["eps"] = noise.uniform(size=(len(t) * len(x), 1))  # It should have been Gaussian.
        updated, (reconstruction, kl), _ = loop.run(held, feeds, np.full(len(t), len(x)))
        held |= updated
        costs.append(kl - reconstruction)
    vae.params = {name: held[name] for name in vae.params}
    vae.progress = TrainingState(epochs, "adagrad", epochs, {name: held[name] for name in memory})

    mu, sd = vae.encode(x)
    projected = vae.decode(mu + sd * np.random.RandomState(2234).uniform(size=mu.shape))
    generated = vae.decode(6 * np.random.RandomState(25).uniform(size=mu.shape) - 3)
    return Replay(x, np.concatenate(costs), vae, projected, generated)
