"""The controls and the look that the two training panels share."""

from pathlib import Path

import ipywidgets

from .controls import choice, log_slider, slider
from .keys import column

_STYLE = f"<style>{Path(__file__).with_name('layout.css').read_text(encoding='utf-8')}</style>"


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
    """A titled grid of controls for a row, with `label_width` pixels for each label."""
    for control in controls:
        control.layout.width = "auto"
        control.style.description_width = f"{label_width}px"
    grid = ipywidgets.GridBox(
        controls, layout={"grid_template_columns": f"repeat({columns}, minmax(0, 1fr))"}
    )
    heading = classed(ipywidgets.HTML(title), "heading")
    box = ipywidgets.VBox(
        [heading, grid], layout={"flex": f"1 1 {columns * (label_width + 170)}px"}
    )
    return classed(box, "group")


def frame(*rows: ipywidgets.DOMWidget) -> ipywidgets.VBox:
    """A whole panel, from top to bottom."""
    rules = ipywidgets.HTML(_STYLE, layout={"display": "none"})
    return classed(column(rules, *rows), "panel")
