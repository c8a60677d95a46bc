"""The training lesson's panel: let go of a slider, and see a whole new training."""

from typing import Any

import ipywidgets
from numpy.typing import ArrayLike

from ..datasets import checks
from ..model import VAE
from ..plots.dashboard import Dashboard, square_around
from ..training import DivergenceError, History, Run, fit
from .layout import classed, frame, group, training_controls
from .panel import Panel
from .scenes import PREPARING, scene_of, status_line


class TrainingPanel(Panel):
    """Trains a new model on the two columns of `x` whenever a control is released.

    The controls are `learning_rate`, `epochs` and `optimizer`. Every run begins from the same
    weights, `start`, so runs differ by their settings alone. After `panel.set(epochs=50)`,
    `panel.vae` and `panel.history` are the outcome. Divergence is an outcome too: `panel.error`
    then has its message. `ceiling` is the true density's score, where that is known.
    """

    def __init__(
        self,
        x: ArrayLike,
        *,
        learning_rate: float = 0.01,
        epochs: int = 300,
        optimizer: str = "adam",
        ceiling: float | None = None,
        seed: int = 0,
    ) -> None:
        self.x = checks.rows("x", x, 2)
        super().__init__(training_controls(learning_rate, epochs, optimizer))
        self._ceiling, self._seed = ceiling, seed
        self.start = VAE(n_features=2, n_latent=1, seed=seed)
        Run(self.start, self.x, epochs=300, sketch=False, seed=seed)  # This picks the weights.
        self.history: History | None = None
        self._dashboard = Dashboard()
        self._status = classed(ipywidgets.HTML(), "status")
        self._tried: set[str] = set()
        controls = group("Let go of a control to train a new model", [*self.controls.values()], 3)
        row = classed(ipywidgets.Box([controls]), "row")
        self.widget = frame(row, self._status, self.image, self._alert)
        self._notice()

    def _update(self, changed: tuple[str, ...]) -> None:
        values, before = self.values, self._status.value
        self._status.value = status_line(
            "Training…" if values["optimizer"] in self._tried else PREPARING
        )
        try:
            self._train(values)
        except BaseException:
            self._status.value = before
            raise

    def _train(self, values: dict[str, Any]) -> None:
        vae, divergence = self.start.copy(), ""
        try:
            history = fit(vae, self.x, **values, starts=1, seed=self._seed, progress=False)
        except DivergenceError as error:
            history, divergence = error.history, str(error)
        self._tried.add(values["optimizer"])
        self.scene = scene_of(
            vae,
            self.x,
            view=square_around(self.x),
            epoch=len(history),
            epochs=values["epochs"],
            history=history,
            previous=self.history,
            ceiling=self._ceiling,
        )
        self._show(self._dashboard.draw(self.scene))
        self.history, self.vae = history, vae
        self._status.value = status_line("Diverged" if divergence else "Finished", self.scene)
        self._say_error(divergence)
