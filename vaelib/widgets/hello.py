"""The welcome lesson's proof that widgets work: a click goes to Python, and its answer returns."""

import ipywidgets

from .outer import Shown, column


class Hello(Shown):
    def __init__(self) -> None:
        self.clicks = 0
        self.button = ipywidgets.Button(description="Click me", button_style="primary")
        self.reply = ipywidgets.Label("Python has not heard a click yet.")
        row = ipywidgets.HBox([self.button, self.reply], layout={"grid_gap": "12px"})
        self.widget = column(row)
        self.button.on_click(self._answer)

    def _answer(self, _: ipywidgets.Button) -> None:
        self.clicks += 1
        self.button.button_style = "success"
        self.reply.value = f"✓ Widgets work. Python heard click number {self.clicks}."

    def __repr__(self) -> str:
        return "A button takes the place of this line when you run the cell."
