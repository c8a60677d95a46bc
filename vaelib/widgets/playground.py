"""A VAE to watch and steer while it learns."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..datasets import checks
from ..model import VAE
from ..plots.dashboard import Dashboard
from ..training import History
from .console import Console
from .pad import Pad
from .panel import Panel
from .scenes import DOT, PREPARING, blank_scene, status_line
from .session import PAPER, Session
from .settings import DRAWN, LIVE, Settings
from .ticker import Ticker

_NOTHING_DRAWN = "Draw in the dashed square, with the mouse or with Space and the arrow keys"


class Playground(Panel):
    """A live panel in which a VAE learns a shape. Nothing trains until it is asked to.

    Keywords set the controls, as `set` does later: `learning_rate`, `epochs` and `beta` act
    during a run; `dataset`, `noise`, `width`, `n_latent`, `prior`, `samples`, `optimizer` and
    `seed` start a new one; `epoch` looks back. Each button has a method. The outcome is `vae`,
    `history`, `x` and `code`.

    Where a front end shows no background updates, `background=False` makes Start play the whole
    run without listening for Pause. `finish` never needs the background.
    """

    def __init__(self, *, background: bool = True, **values: Any) -> None:
        self._console = console = Console()
        super().__init__(console.controls)
        self.buttons = console.buttons
        self._dashboard = Dashboard()
        self._pad = Pad(self.draw)
        self._ink = np.empty((0, 2))
        self._current: Session | None = None  # None while the paper is blank.
        self._tried: set[tuple] = set()  # The kinds of training step that have been compiled.
        self._ticker = Ticker(self._tick, self.pause, background)
        self.widget = console.around(self.image, self._pad, self._alert)
        for name, button in self.buttons.items():
            button.on_click(lambda _, name=name: getattr(self, name)())
        console.show_code.observe(lambda _: self._write_code(), "value")
        with self._quietly():
            self.set(**values)
        self.reset()

    @property
    def vae(self) -> VAE:
        """The model as trained so far. Training on in the panel does not change this copy."""
        return self._session.model(self._session.epoch)

    @property
    def history(self) -> History:
        return self._session.history

    @property
    def x(self) -> np.ndarray:
        return self._session.x

    @property
    def ceiling(self) -> float | None:
        """The true density's mean score on `x`. Drawn points have none."""
        return self._session.ceiling

    @property
    def code(self) -> str:
        """A few lines that make the model on screen, as `shown_vae`, and need nothing else."""
        return self._session.code(self.scene.epoch)

    @property
    def running(self) -> bool:
        return self._ticker.running

    def start(self) -> None:
        """Play the run, from the beginning if it is finished."""
        with self._acting():
            if self._session.finished:
                self._renew()
        self._ticker.start()

    def pause(self) -> None:
        with self._acting():
            self._ticker.stop()

    def step(self) -> None:
        """Pause, and train for one epoch."""
        with self._acting():
            self._ticker.stop()
            self._session.advance(1)

    def finish(self) -> None:
        """Train to the last epoch, and only then return."""
        with self._acting():
            self._ticker.stop()
            while not self._session.over:
                self._session.advance()

    def reset(self) -> None:
        """Go back to the untrained model. The run so far stays as a ghost."""
        with self._acting():
            self._ticker.stop()
            self._renew()

    def draw(self, points: ArrayLike) -> None:
        """Add a stroke through the unit square. The data are places on the strokes, plus noise."""
        with self._acting():
            stroke = checks.rows("points", points, 2)
            if not 0 <= stroke.min() <= stroke.max() <= 1:
                raise ValueError("Drawn points must lie between 0 and 1 in both directions.")
            self._ink = np.concatenate([self._ink, stroke])
            self._put(dataset=DRAWN)
            self._renew()

    def erase(self) -> None:
        """Remove every stroke."""
        self._ink = np.empty((0, 2))
        self.reset()

    @property
    def _session(self) -> Session:
        if self._current is None:
            raise ValueError("Nothing has been drawn yet, so there are no data to train on.")
        return self._current

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Do something, then show the latest epoch."""
        with self._reporting():
            try:
                yield
            except BaseException:
                self._ticker.stop()
                raise
            finally:
                self._refresh()

    def _update(self, changed: tuple[str, ...]) -> None:
        moved = {name: self.values[name] for name in changed if name != "epoch"}
        epoch = self.values["epoch"] if "epoch" in changed else None
        if epoch is not None:
            self._ticker.stop()
        try:
            # Before the first epoch there is no run to steer: every setting shapes its start.
            if self._current and self._current.epoch and set(moved) <= set(LIVE):
                self._current.steer(**moved)
            elif moved:
                self._renew()
        except BaseException:
            self._ticker.stop()
            if self._current:
                self._put(**asdict(self._current.settings))
            raise
        finally:
            self._refresh(epoch)

    def _renew(self) -> None:
        settings = Settings(**{name: v for name, v in self.values.items() if name != "epoch"})
        if settings.dataset == DRAWN and not len(self._ink):
            self._ticker.stop()
            self._current = None
        else:
            kind = settings.optimizer, settings.prior, settings.samples
            if kind not in self._tried:
                self._console.status.value = status_line(PREPARING)
            self._current = Session(settings, self._ink, after=self._current)
            self._tried.add(kind)

    def _tick(self) -> None:
        with self._acting():
            if self.running:  # Pause may have come from another thread a moment ago.
                self._session.advance()
                if self._session.over:
                    self._ticker.stop()

    def _refresh(self, epoch: int | None = None) -> None:
        """Bring the picture and every widget up to date, showing `epoch` or else the latest."""
        session, console = self._current, self._console
        if session is None:
            self.scene = blank_scene(PAPER, self.values["n_latent"], self.values["epochs"])
            status = status_line(_NOTHING_DRAWN)
        else:
            self.scene = session.scene(
                session.epoch if epoch is None else min(epoch, session.epoch)
            )
            status = status_line(self._state(session), self.scene)
            if self.values["epochs"] < self.scene.epochs:  # Training is never undone.
                status += f"{DOT}the next run has {self.values['epochs']} epochs"
            self._say_error(session.divergence)
        self._show(self._dashboard.draw(self.scene))
        console.status.value = status
        with self._quietly():
            self.controls["epoch"].max = self.scene.epochs
        self._put(epoch=self.scene.epoch)
        self.controls["epoch"].disabled = self.running or not (session and session.epoch)
        self._pad.active = self.values["dataset"] == DRAWN
        self.buttons["erase"].layout.display = None if self._pad.active else "none"
        for name, button in self.buttons.items():
            button.disabled = session is None
            button.button_style = "primary" * (name == ("pause" if self.running else "start"))
        self._write_code()
        self._pictured = self.values

    def _state(self, session: Session) -> str:
        if self.scene.epoch < session.epoch:
            return "Looking back"
        if session.over:
            return "Diverged" if session.divergence else "Finished"
        if self.running:
            return "Training"
        return "Paused" if session.epoch else "Ready"

    def _write_code(self) -> None:
        shown = self._console.show_code.value and self._current is not None
        self._console.code.value = f"<pre>{html.escape(self.code)}</pre>" if shown else ""
        self._console.code.layout.display = None if shown else "none"
