"""The training lesson's panel: let go of a slider, and see a whole new training."""

import ipywidgets
from numpy.typing import ArrayLike

from ..datasets import checks
from ..model import VAE
from ..plots.dashboard import Dashboard, square_around
from ..training import DivergenceError, History, fit
from .layout import classed, frame, group, training_controls
from .panel import Panel
from .scenes import PREPARING, scene_of, status_line


class TrainingPanel(Panel):
    """Trains a new model on the two columns of `x` whenever a control is released.

    The controls are `learning_rate`, `epochs` and `optimizer`. After `panel.set(epochs=50)`,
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
        self.history: History | None = None
        self._dashboard = Dashboard()
        self._status = classed(ipywidgets.HTML(), "status")
        self._tried: set[str] = set()
        controls = group("Let go of a control to train a new model", [*self.controls.values()], 3)
        row = classed(ipywidgets.Box([controls]), "row")
        self.widget = frame(row, self._status, self.image, self._alert)
        self._notice()

    def _update(self, changed: tuple[str, ...]) -> None:
        values = self.values
        self._status.value = status_line(
            "Training…" if values["optimizer"] in self._tried else PREPARING
        )
        vae, divergence = VAE(n_features=2, n_latent=1, seed=self._seed), ""
        try:
            history = fit(vae, self.x, **values, seed=self._seed, sketch=False, progress=False)
        except DivergenceError as error:
            history, divergence = error.history, str(error)
        self._tried.add(values["optimizer"])
        previous, self.history, self.vae = self.history, history, vae
        scene = scene_of(
            vae,
            self.x,
            view=square_around(self.x),
            epoch=len(history),
            epochs=values["epochs"],
            history=history,
            previous=previous,
            ceiling=self._ceiling,
        )
        self._show(self._dashboard.draw(scene))
        self._status.value = status_line("Diverged" if divergence else "Finished", scene)
        self._say_error(divergence)
