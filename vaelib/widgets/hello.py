"""The welcome lesson's proof that widgets work: a click goes to Python, and its answer returns."""

from typing import Any

import ipywidgets

from .panel import WIDGET_VIEW


class Hello:
    def __init__(self) -> None:
        self.clicks = 0
        self.button = ipywidgets.Button(description="Click me", button_style="primary")
        self.reply = ipywidgets.Label("Python has not heard a click yet.")
        self.widget = ipywidgets.HBox([self.button, self.reply], layout={"grid_gap": "12px"})
        self.button.on_click(self._answer)

    def _answer(self, _: ipywidgets.Button) -> None:
        self.clicks += 1
        self.button.button_style = "success"
        self.reply.value = f"✓ Widgets work. Python heard click number {self.clicks}."

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {
            WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id},
            "text/plain": "A button takes the place of this line when you run the cell.",
        }
