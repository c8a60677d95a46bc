"""A sheet over the data's picture that reports strokes of the mouse, a finger or the keyboard."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from ..plots.dashboard import DATA_AREA
from .outer import asset


class Pad(anywidget.AnyWidget):
    """Calls `on_stroke` with each stroke's points, from (0, 0) at bottom left to (1, 1)."""

    _esm = asset("pad.js")
    area = traitlets.List(list(DATA_AREA)).tag(sync=True)
    active = traitlets.Bool(False).tag(sync=True)

    def __init__(self, on_stroke: Callable[[Any], None]) -> None:
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: on_stroke(message["points"]))
