"""A button that takes a table from the learner's computer."""

import html
import io
from typing import Any

import ipywidgets

from .panel import WIDGET_VIEW


class Upload:
    """Holds the last file chosen, in memory, for `datasets.read_table(upload.file)`."""

    def __init__(self) -> None:
        self.button = ipywidgets.FileUpload(description="Choose a table", layout={"width": "200px"})
        self.status = ipywidgets.HTML("No file chosen.")
        self.widget = ipywidgets.HBox([self.button, self.status], layout={"grid_gap": "12px"})
        self._chosen: tuple[str, bytes] | None = None
        self.button.observe(lambda change: self._receive(change["new"]), "value")

    @property
    def file(self) -> io.BytesIO | None:
        """The chosen file, open at its start, or None if there is none yet."""
        if self._chosen is None:
            return None
        file = io.BytesIO(self._chosen[1])
        file.name = self._chosen[0]
        return file

    def _receive(self, value: Any) -> None:
        # ipywidgets 7 gives a dictionary by name, and 8 a tuple.
        files = value.items() if isinstance(value, dict) else [(f["name"], f) for f in value]
        for name, file in files:
            self._chosen = name, bytes(file["content"])
            size = len(self._chosen[1])
            self.status.value = f"Got {html.escape(name)}, {size:,} bytes. Run the cells below."

    def __repr__(self) -> str:
        return "<Button: choose a table to upload>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        return {WIDGET_VIEW: view, "text/plain": repr(self)}
