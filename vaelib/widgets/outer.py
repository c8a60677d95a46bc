"""The outermost box of every widget, and how it is put under a cell."""

from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
from IPython.display import display

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def asset(name: str) -> str:
    """The text of a script or a style sheet in this folder."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class _Keys(anywidget.AnyWidget):
    _esm = asset("keys.js")


class _Connection(anywidget.AnyWidget):
    _esm = asset("connection.js")


def column(*rows: ipywidgets.DOMWidget) -> ipywidgets.VBox:
    """A box that styles its rows, keeps keys from the notebook, and says when Python has gone."""
    unseen = {"display": "none"}
    rules = ipywidgets.HTML(f"<style>{asset('layout.css')}</style>", layout=unseen)
    box = ipywidgets.VBox([rules, _Connection(), *rows, _Keys(layout=unseen)])
    return box.add_class("vae-widget")


class Shown:
    """Shows `widget` while its kernel lives, and a snapshot to anyone who reads on without it."""

    widget: ipywidgets.Widget

    def _snapshot(self) -> str:
        """A PNG in base 64, or nothing."""
        return ""

    def _ipython_display_(self) -> None:
        png = self._snapshot()
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        bundle: dict[str, Any] = {WIDGET_VIEW: view, "text/plain": repr(self)}
        display(bundle | ({"image/png": png} if png else {}), raw=True)
        # Jupyter prefers a saved view to the picture beside it, even if the view's kernel is gone.
        picture = f'<img alt="A snapshot of the panel" src="data:image/png;base64,{png}">'
        stand_in = (
            f"<style>{asset('stand_in.css')}</style>"
            f'<div class="vae-stand-in" style="display: none">{picture if png else ""}'
            "<p><em>Run this cell to get the controls.</em></p></div>"
        )
        display({"text/html": stand_in}, raw=True, metadata={"stand_in": True})
