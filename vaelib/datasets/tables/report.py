"""What the reader tells the learner: errors, warnings, notes and its limits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

Record = tuple[int, list[str]]  # the line that it starts on, counted from 1, and its cells

MAX_BYTES = 500_000_000  # of a file, and of a workbook once unpacked


class TableError(ValueError):
    """The file cannot be read as a table, or can be read in more than one way."""


class TableWarning(UserWarning):
    """The file was read, but one choice made on the way deserves a look."""


@dataclass
class Report:
    """Every choice that the reader made. `doubts` are those that could affect the data."""

    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def set_aside(self, how: str, records: list[Record], advice: str = "") -> None:
        """Account for lines that are left out. With the argument to pass, it is a doubt."""
        if records:
            lines = on_lines([line for line, _ in records])
            message = f"Set aside {how}: {lines}, starting {shown(records[0][1])}."
            if advice:
                self.doubts.append(f"{message} Pass {advice}.")
            else:
                self.notes.append(message)


def check_size(**sizes: int) -> None:
    """Refuse a table with too many `bytes`, `lines`, `columns` or `cells`."""
    limits = {"bytes": MAX_BYTES, "lines": 10_000_000, "columns": 20_000, "cells": 60_000_000}
    for unit, size in sizes.items():
        if size > limits[unit]:
            raise TableError(
                f"it has more than {limits[unit]:,} {unit}, which is the limit. "
                "Save a part of it as a new file."
            )


def quoted(text: str) -> str:
    """The start of a cell or a line, fit for a message."""
    return repr(text if len(text) <= 50 else text[:50] + "…")


def shown(cells: list[str]) -> str:
    return quoted(" ".join(filter(None, cells)))


def some(items: Sequence[object], limit: int = 5) -> str:
    """List the first few items and count the rest."""
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + more


def listed(names: Iterable[object], limit: int = 5) -> str:
    return some([quoted(str(name)) for name in names], limit)


def on_lines(lines: Sequence[int]) -> str:
    return ("line " if len(lines) == 1 else "lines ") + some(lines)
