"""What every panel shares: named controls, one picture, plain errors and a stored snapshot."""

import base64
import html
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets
import numpy as np
from PIL import Image

from .controls import check_fits
from .outer import Shown

INTERRUPTED = "Interrupted. The controls are back at the settings of this picture."


def _png_base64(picture: Image.Image, compress_level: int) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, "png", compress_level=compress_level)
    return base64.b64encode(stream.getvalue())


class Panel(Shown):
    """Controls over a picture. A subclass lays out `widget` and says what a change does.

    A change is handled before its callback returns. The browser holds back a control's next
    message until then, and sends only the latest value, so dragging never builds a queue.
    """

    picture: Image.Image  # What `image` is showing.

    def __init__(self, controls: dict[str, ipywidgets.ValueWidget]) -> None:
        self.controls = controls
        # A browser shows a data URL at once. Raw bytes load later, and a busy one skips frames.
        self.image = ipywidgets.Image(format="url")
        self.error = ""
        self._alert = ipywidgets.HTML(layout={"display": "none"}).add_class("vae-alert")
        self._pictured = self.values  # The settings of the last update that was finished.
        self._listening = True
        # Some front ends deliver a control's changes on a thread of their own.
        self._lock = threading.RLock()
        for name, control in controls.items():
            control.observe(lambda _, name=name: self._notice(name), "value")

    @property
    def values(self) -> dict[str, Any]:
        """Each control's value as its readout shows it, by name."""
        return {name: control.get_interact_value() for name, control in self.controls.items()}

    def set(self, **values: Any) -> None:
        """Move controls from code. The panel is up to date on return, or its error is raised."""
        for name, value in values.items():
            if name not in self.controls:
                raise ValueError(f"No control is called {name!r}. Try {list(self.controls)}.")
            check_fits(name, self.controls[name], value)
        changed = [name for name, value in values.items() if value != self.controls[name].value]
        self._put(**{name: values[name] for name in changed})
        # Asking again for the settings that failed must fail again.
        if changed or self.error:
            self._notice(*(changed or values))

    def _update(self, changed: tuple[str, ...]) -> None:
        raise NotImplementedError

    def _notice(self, *changed: str) -> None:
        with self._lock:
            if not self._listening:
                return
            try:
                with self._reporting():
                    self._update(changed)
            except KeyboardInterrupt:
                self._put(**self._pictured)
                self._say_error(INTERRUPTED)
                raise
            self._pictured = self.values

    def _put(self, **values: Any) -> None:
        """Make controls show the values that are in use."""
        with self._quietly():
            for name, value in values.items():
                self.controls[name].value = value

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Move controls without reacting."""
        with self._lock:
            listening, self._listening = self._listening, False
            try:
                yield
            finally:
                self._listening = listening

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show any error in the panel, and still raise it for the cell or test that caused it."""
        with self._lock:
            self._say_error("")
            try:
                yield
            except Exception as error:
                self._say_error(f"That did not work. {type(error).__name__}: {error}")
                raise

    def _say_error(self, message: str) -> None:
        self.error = message
        self._alert.value = f'<div role="alert">{html.escape(message)}</div>' if message else ""
        self._alert.layout.display = None if message else "none"

    def _show(self, pixels: np.ndarray) -> None:
        """Replace the picture in place. Its box keeps its size, so nothing flickers or jumps."""
        self.picture = Image.fromarray(pixels).convert("RGB")
        with self.image.hold_sync():
            self.image.width, self.image.height = map(str, self.picture.size)
            self.image.value = b"data:image/png;base64," + _png_base64(self.picture, 1)

    def __repr__(self) -> str:
        return f"<Interactive panel: {', '.join(self.controls)}>"

    def _snapshot(self) -> str:
        return _png_base64(self.picture, 9).decode()
