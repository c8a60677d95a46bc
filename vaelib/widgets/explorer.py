"""The slider-and-picture panel of the lessons."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .outer import column
from .panel import Panel


def explore(draw: Callable[..., Any], /, **sliders: ipywidgets.ValueWidget) -> "Explorer":
    """A panel that calls `draw(**values)` whenever a slider moves, and shows its picture.

        def draw(noise):
            return plots.points(datasets.semicircle(500, noise=noise))

        panel = explore(draw, noise=slider("Noise", 0.0, 0.3, 0.05))
        panel

    `draw` returns a figure, axes, an array of axes, or a tuple that starts with one of these.
    After `panel.set(noise=0.2)`, `panel.result` is what it returned and `panel.axes` lists the
    figure's axes.
    """
    for name, control in sliders.items():
        if not isinstance(control, ipywidgets.ValueWidget):
            raise TypeError(
                f"{name} must be a control, such as widgets.slider({name!r}, 0.0, 1.0), "
                f"not {control!r}."
            )
    return Explorer(draw, sliders)


class Explorer(Panel):
    """The panel that `explore` returns."""

    def __init__(
        self, draw: Callable[..., Any], sliders: dict[str, ipywidgets.ValueWidget]
    ) -> None:
        super().__init__(sliders)
        self._draw = draw
        row = ipywidgets.Box(
            list(sliders.values()), layout={"flex_flow": "row wrap", "grid_gap": "0 24px"}
        )
        self.widget = column(row, self._alert, self.image)
        self._notice()

    @property
    def axes(self) -> list[Axes]:
        return self.figure.axes

    def _update(self, changed: tuple[str, ...]) -> None:
        open_before = plt.get_fignums()
        self.image.add_class("vae-busy")  # Some controls train a whole model.
        try:
            result = self._draw(**self.values)
        finally:
            self.image.remove_class("vae-busy")
            # A figure left open would leak, and would appear again under the cell.
            for number in plt.get_fignums():
                if number not in open_before:
                    plt.close(number)
        figure = _figure_of(result)
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        self._show(np.asarray(canvas.buffer_rgba()))
        self.result, self.figure = result, figure


def _figure_of(drawn: Any) -> Figure:
    if isinstance(drawn, Figure):
        return drawn
    if isinstance(drawn, Axes):
        return drawn.figure.figure  # Axes may sit in a subfigure, whose own figure is the root.
    if isinstance(drawn, tuple | list | np.ndarray) and len(drawn):
        return _figure_of(drawn[0])
    raise TypeError(f"draw must return the axes or figure that it drew on, not {drawn!r}.")
