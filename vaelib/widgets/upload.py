"""A button that takes a table from the learner's computer."""

import html
import io
from collections import Counter
from typing import Any

import anywidget
import ipywidgets
from IPython import get_ipython

from ..datasets.tables.report import MAX_BYTES
from .outer import Shown, asset, column


class Upload(Shown):
    """Holds the last file chosen, in memory, for `datasets.read_table(upload.file)`.

    Running its cell again keeps that file.
    """

    def __init__(self) -> None:
        self._inbox = _inbox_of_this_cell()
        self.widget = self._inbox.widget

    @property
    def file(self) -> io.BytesIO | None:
        """The chosen file, open at its start, or None if none is chosen.

        A file that was chosen but is not here raises ValueError, so no other is taken for it.
        """
        inbox = self._inbox
        if inbox.trouble:
            raise ValueError(inbox.trouble)
        if not inbox.name:
            return None
        file = io.BytesIO(inbox.content.getvalue())
        file.name = inbox.name
        return file

    def __repr__(self) -> str:
        return "<Button: choose a table to upload>"


class _Chooser(anywidget.AnyWidget):
    _esm = asset("upload.js")


class _Inbox:
    """Asks the browser for a file piece by piece, and says how that goes."""

    def __init__(self) -> None:
        self.chooser, self.status = _Chooser(), ipywidgets.HTML()
        self.forget = ipywidgets.Button(description="Forget it", layout={"width": "auto"})
        look = {"flex_flow": "row wrap", "grid_gap": "0 12px"}
        self.widget = column(ipywidgets.Box([self.chooser, self.forget, self.status], layout=look))
        self.chooser.on_msg(lambda _, about, pieces: self._receive(about, b"".join(pieces or [])))
        self.forget.on_click(lambda _: self._clear())
        self._clear()

    def _clear(self) -> None:
        self._id, self.name, self.content, self.trouble = None, "", io.BytesIO(), ""
        self._say("No file chosen.")

    def _receive(self, about: dict[str, Any], piece: bytes) -> None:
        name, size = about["name"], about["size"]
        if about["offset"] == 0:
            self._id, self.name, self.content = about["id"], name, io.BytesIO()
        elif about["id"] != self._id:
            return
        self.content.write(piece)
        got = self.content.tell()
        if size > MAX_BYTES:
            self.trouble = (
                f"{name} was refused: it has {size:,} bytes, and the limit is "
                f"{MAX_BYTES // 10**6} MB. Save a part of it as a new file."
            )
        elif about.get("unreadable") or (got < size and not piece):
            self.trouble = f"The browser could not read {name}. Choose it again."
        elif got < size:
            self.trouble = (
                f"Only {100 * got // size}% of {name} has arrived. Wait for the rest, "
                "or choose it again if that stays so."
            )
            self.chooser.send({"id": self._id, "offset": got})
        else:
            self.trouble = ""
        self._say(self.trouble or f"Got {name}, {size:,} bytes. Run the cells below.")

    def _say(self, text: str) -> None:
        self.status.value = f'<span role="status">{html.escape(text)}</span>'
        self.forget.layout.display = None if self.name else "none"


_inboxes: dict[tuple[str, int], _Inbox] = {}
_made: Counter[str] = Counter()  # How many uploads each running of a cell has made.


def _inbox_of_this_cell() -> _Inbox:
    """The one that the running cell made last time. Outside a notebook, a new one."""
    request = getattr(get_ipython(), "parent_header", {})
    # A front end that gives no id leaves the cell to be known by its text.
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code")
    if not cell:
        return _Inbox()
    _made[request["msg_id"]] += 1
    key = cell, _made[request["msg_id"]]
    if key not in _inboxes:
        _inboxes[key] = _Inbox()
    return _inboxes[key]
