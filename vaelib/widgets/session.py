"""One run of the playground, with no widgets: its data, its past frames and what was changed."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import datasets
from ..model import VAE
from ..plots.dashboard import Scene, square_around
from ..training import DivergenceError, History, Run
from .scenes import scene_of
from .settings import DRAWN, N_POINTS, Settings, as_code

PAPER = ((0.0, 1.0), (0.0, 1.0))  # The limits of the picture that is drawn on.
MAX_EPOCHS_A_FRAME = 10


class Session:
    """A run of `settings`. For drawn data, `ink` has the places that the pen has passed.

    It keeps the history of the run that it comes `after`, if their scores can be compared.
    """

    def __init__(self, settings: Settings, ink: np.ndarray, after: "Session | None") -> None:
        self.settings = self._first_settings = settings
        self._source: tuple = (
            settings.dataset,
            settings.noise,
            settings.dataset == DRAWN and len(ink),
        )
        self.previous: History | None = None
        if after is not None and after._source == self._source:
            self.previous = after.run.history if after.epoch else after.previous
        self.ceiling: float | None = None
        if settings.dataset == DRAWN:
            rng = np.random.default_rng(settings.seed)
            self.x = rng.normal(rng.choice(ink, N_POINTS), settings.noise)
            self._view = PAPER
        else:
            self.x = datasets.SHAPES[settings.dataset](**settings.data)
            self._view = square_around(self.x)
            truth = datasets.true_log_density(settings.dataset, self.x, settings.noise)
            self.ceiling = float(truth.mean())
        self._vae = VAE(**settings.model)
        self.run: Run = Run(self._vae, self.x, **settings.training, progress=False)
        self.frames = {0: self._vae.copy()}  # The model at each epoch that was kept.
        self.divergence = ""
        self._changes: dict[int, dict[str, float]] = {}

    @property
    def epoch(self) -> int:
        return next(reversed(self.frames))

    @property
    def over(self) -> bool:
        return self.run.done or bool(self.divergence)

    @property
    def code(self) -> str:
        return as_code(self._first_settings, self._changes)

    def steer(self, **values: Any) -> None:
        """Change settings that act during a run. Epochs that have been trained stay trained."""
        if "epochs" in values:
            values["epochs"] = max(values["epochs"], self.epoch)
        values = {name: v for name, v in values.items() if v != getattr(self.settings, name)}
        for name, value in values.items():
            setattr(self.run, name, value)
        self.settings = replace(self.settings, **values)
        if values:
            self._changes.setdefault(self.epoch, {}).update(values)

    def advance(self, epochs: int | None = None) -> None:
        """Train for `epochs`, or for one frame: a single epoch at first, when most happens."""
        if self.over:
            return
        try:
            self.run.advance(epochs or min(1 + self.epoch // 60, MAX_EPOCHS_A_FRAME))
        except DivergenceError as error:
            self.divergence = str(error)
        finally:
            self.frames[self.run.epoch] = self._vae.copy()

    def scene(self, epoch: int) -> Scene:
        """The last frame that was kept at or before `epoch`."""
        epoch = max(kept for kept in self.frames if kept <= epoch)
        return scene_of(
            self.frames[epoch],
            self.x,
            view=self._view,
            epoch=epoch,
            epochs=self.settings.epochs,
            history=self.run.history,
            previous=self.previous,
            ceiling=self.ceiling,
        )
