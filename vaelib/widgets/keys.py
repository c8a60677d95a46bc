"""Makes a panel usable by keyboard inside a notebook."""

from pathlib import Path

import anywidget
import ipywidgets


class _Keys(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("keys.js").read_text(encoding="utf-8")


def column(*rows: ipywidgets.DOMWidget) -> ipywidgets.VBox:
    """The outermost box of a panel. Keys pressed in it work its controls, not the notebook."""
    return ipywidgets.VBox([*rows, _Keys(layout={"display": "none"})]).add_class("vae-keys")
