"""A playground's settings, and the few lines of code that mean the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

DRAWN = "drawn"
N_POINTS = 1000
LIVE = ("learning_rate", "epochs", "beta")  # These act during a run. The rest start a new one.


@dataclass(frozen=True)
class Settings:
    dataset: str = "semicircle"
    noise: float = 0.05
    width: int = 16
    n_latent: int = 1
    optimizer: str = "adam"
    seed: int = 0
    learning_rate: float = 0.005
    epochs: int = 400
    beta: float = 1.0

    @property
    def data(self) -> dict[str, Any]:
        """The keywords for the data set's function."""
        return {"n": N_POINTS, "noise": self.noise, "seed": self.seed}

    @property
    def model(self) -> dict[str, Any]:
        """The keywords for `VAE`."""
        hidden = (self.width, self.width)
        return {"n_features": 2, "n_latent": self.n_latent, "hidden": hidden, "seed": self.seed}

    @property
    def training(self) -> dict[str, Any]:
        """The keywords for `fit` or `Run`.

        On a constant schedule the slider's rate is in use. A sketch would leave little to watch.
        """
        live = {name: getattr(self, name) for name in LIVE}
        fixed = {"schedule": "constant", "sketch": False, "seed": self.seed}
        return live | {"optimizer": self.optimizer} | fixed


def as_code(settings: Settings, changes: Mapping[int, Mapping[str, float]]) -> str:
    """Code that repeats a run that began with `settings` and had `changes` made, by epoch."""
    drawn = settings.dataset == DRAWN
    names = ["VAE", *([] if drawn else ["datasets"]), *([] if changes else ["fit"])]
    lines = [f"from vaelib import {', '.join(names)}"]
    if changes:
        lines.append("from vaelib.training import Run")
    lines.append("")
    if drawn:
        lines.append("# You drew these points, so they have to come from the panel itself.")
        lines.append("x = panel.x")
    else:
        lines.append(f"x = datasets.{settings.dataset}({_keywords(settings.data)})")
    lines.append(f"vae = VAE({_keywords(settings.model)})")
    arguments = f"(\n    vae, x, {_keywords(settings.training, break_after='beta')},\n)"
    if not changes:
        return "\n".join([*lines, f"history = fit{arguments}"])

    lines.append("# You changed settings during the run, so this trains in the same stages.")
    lines.append(f"run = Run{arguments}")
    reached = 0
    for epoch, change in changes.items():
        lines.append(f"run.advance({epoch - reached})")
        lines += [f"run.{name} = {value!r}" for name, value in change.items()]
        reached = epoch
    return "\n".join([*lines, "run.advance(run.epochs - run.epoch)", "history = run.history"])


def _keywords(values: Mapping[str, Any], break_after: str = "") -> str:
    pairs = (
        f"{name}={value!r}," + ("\n    " if name == break_after else " ")
        for name, value in values.items()
    )
    return "".join(pairs).rstrip(", ").replace("'", '"')
