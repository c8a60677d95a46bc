"""The controls and the look that the two training panels share."""

import ipywidgets

from .controls import choice, log_slider, slider
from .outer import column


def training_controls(
    learning_rate: float, epochs: int, optimizer: str
) -> dict[str, ipywidgets.ValueWidget]:
    return {
        "learning_rate": log_slider("Learning rate", 1e-4, 10, learning_rate, live=False),
        "epochs": slider("Epochs", 10, 1000, epochs, step=10, live=False),
        "optimizer": choice("Optimiser", {"Adam": "adam", "Adagrad": "adagrad"}, optimizer),
    }


def classed(widget: ipywidgets.DOMWidget, name: str) -> ipywidgets.DOMWidget:
    """`widget`, styled by the rules for `vae-name` in layout.css."""
    return widget.add_class(f"vae-{name}")


def group(
    title: str, controls: list[ipywidgets.DOMWidget], columns: int, label_width: int = 96
) -> ipywidgets.VBox:
    """A titled grid of controls for a row, with `label_width` pixels for each label.

    It has `columns` where they fit, and fewer in a narrow window.
    """
    for control in controls:
        control.layout.width = "auto"
        control.style.description_width = f"{label_width}px"
    least = label_width + 150
    tracks = f"repeat(auto-fit, minmax(min({least}px, 100%), 1fr))"
    grid = ipywidgets.GridBox(controls, layout={"grid_template_columns": tracks})
    heading = classed(ipywidgets.HTML(title), "heading")
    box = ipywidgets.VBox([heading, grid], layout={"flex": f"1 1 {columns * (least + 20)}px"})
    return classed(box, "group")


def frame(*rows: ipywidgets.DOMWidget) -> ipywidgets.VBox:
    """A whole panel, from top to bottom."""
    return classed(column(*rows), "panel")
