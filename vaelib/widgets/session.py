"""One run of the playground, with no widgets: its data, its past weights and what was changed."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from .. import datasets
from ..model import VAE
from ..plots.dashboard import Scene, square_around
from ..training import DivergenceError, History, Run
from .scenes import scene_of
from .script import Changes, as_code
from .settings import DRAWN, LIVE, N_POINTS, Settings, drawn_points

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
            self.previous = after.history if after.epoch else after.previous
        # Few and short enough to be written out in the code.
        kept = np.linspace(0, len(ink) - 1, min(len(ink), N_POINTS)).round().astype(int)
        self._ink = ink[kept].astype(float).round(3)
        self.ceiling: float | None = None
        if settings.dataset == DRAWN:
            self.x, self._view = drawn_points(self._ink, settings), PAPER
        else:
            self.x = datasets.SHAPES[settings.dataset](**settings.data)
            self._view = square_around(self.x)
            truth = datasets.true_log_density(settings.dataset, self.x, settings.noise)
            self.ceiling = float(truth.mean())
        self.run = self._repeat({}, 0)
        self.divergence = ""
        self._changes: dict[int, dict[str, float]] = {}
        self._weights = [deepcopy(self.run.vae.params)]  # After each epoch, from 0.

    @property
    def epoch(self) -> int:
        return len(self._weights) - 1

    @property
    def history(self) -> History:
        return self.run.history

    @property
    def finished(self) -> bool:
        return self.epoch >= self.settings.epochs

    @property
    def over(self) -> bool:
        return self.finished or bool(self.divergence)

    def model(self, epoch: int) -> VAE:
        """A copy of the model, with the weights that it had after `epoch`."""
        vae = self.run.vae.copy()
        vae.params = deepcopy(self._weights[epoch])
        return vae

    def code(self, epoch: int) -> str:
        return as_code(self._first_settings, self._ink, self._changes, epoch)

    def steer(self, **values: Any) -> None:
        """Change settings that act during a run. Epochs that have been trained stay trained."""
        if "epochs" in values:
            values["epochs"] = max(values["epochs"], self.epoch)
        if values:
            self.settings, self.divergence = replace(self.settings, **values), ""

    def advance(self, epochs: int | None = None) -> None:
        """Train for `epochs`, or for one frame: a single epoch at first, when most happens."""
        for _ in range(epochs or min(1 + self.epoch // 60, MAX_EPOCHS_A_FRAME)):
            if self.over:
                return
            self._train()

    def scene(self, epoch: int) -> Scene:
        return scene_of(
            self.model(epoch),
            self.x,
            view=self._view,
            epoch=epoch,
            epochs=self.settings.epochs,
            history=self.history,
            previous=self.previous,
            ceiling=self.ceiling,
        )

    def _train(self) -> None:
        """One epoch. Settings are recorded only here, when they are really used."""
        for name in LIVE:
            if (value := getattr(self.settings, name)) != getattr(self.run, name):
                self._changes.setdefault(self.epoch, {})[name] = value
                setattr(self.run, name, value)
        try:
            self.run.advance(1)
        except DivergenceError:
            self._retreat()
        finally:
            if self.run.epoch > self.epoch:
                self._weights.append(deepcopy(self.run.vae.params))

    def _retreat(self) -> None:
        """Undo all that the fatal rate did. It ruins weights well before they are infinite."""
        failed, back, rate = self.epoch + 1, 0, self._first_settings.learning_rate
        for epoch, change in self._changes.items():
            if change.get("learning_rate", rate) > rate:
                back = epoch
            rate = change.get("learning_rate", rate)
        changes = {epoch: change for epoch, change in self._changes.items() if epoch < back}
        run = self._repeat(changes, back)
        self.run, self._changes, self._weights = run, changes, self._weights[: back + 1]
        where = f"epoch {back}, before the learning rate was raised" if back else "the start"
        self.divergence = (
            f"Training diverged in epoch {failed}: the numbers became infinite. The model is back "
            f"at {where}. Choose a learning rate below {rate:g}, and go on."
        )

    def _repeat(self, changes: Changes, epoch: int) -> Run:
        first = self._first_settings
        run = Run(VAE(**first.model), self.x, **first.training, progress=False)
        for at, change in changes.items():
            run.advance(at - run.epoch)
            for name, value in change.items():
                setattr(run, name, value)
        run.advance(epoch - run.epoch)
        return run
