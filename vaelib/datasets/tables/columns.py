"""Name the columns, and turn each column of cells into numbers where that loses nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest

import numpy as np
import pandas as pd

from .cells import ALWAYS_MISSING, MISSING, affixes, is_text, mostly_numbers, number, unusual
from .report import Report, TableError, listed, quoted

SENTINELS = (-9999, -999, -999.9, -99.99)  # which some sources write for "not measured"


def name_columns(
    columns: list[np.ndarray], header: list[str] | None, report: Report
) -> dict[str, np.ndarray]:
    """Give every column a name of its own, and drop margins with neither a name nor a value."""
    named: dict[str, np.ndarray] = {}
    taken, seen = set(header or ()), Counter[str]()
    for position, (given, column) in enumerate(zip_longest(header or (), columns), 1):
        if not given and column.dtype == object and not any(map(str.strip, column)):
            report.notes.append(f"Set aside as having no name and no values: column {position}.")
            continue
        name = base = given or f"column {len(named) + 1}"
        while name in named or (name != given and name in taken):
            seen[base] += 1
            name = f"{base} ({seen[base] + 1})"
        named[name] = column
    if header and (changed := [name for name in named if name not in taken]):
        report.notes.append(f"Empty or repeated names became {listed(changed)}.")
    return named


@dataclass
class Converter:
    """Types the columns of one table, which share a separator and usually a decimal mark."""

    sep: str  # empty for a sheet
    decimal: str | None
    likely: set[str]  # the decimal marks that the first rows demand
    missing: Sequence[str | float]
    lines: np.ndarray
    report: Report

    def __call__(self, name: str, column: np.ndarray) -> pd.Series | np.ndarray:
        self.label = f"Column {quoted(name)}"
        if column.dtype != object:
            clear = not self.missing and np.nanmin(column) > max(SENTINELS)
            return column if clear else self._without_sentinels(pd.Series(column, copy=False))
        self.codes, distinct = pd.factorize(column)  # so that a cell is looked at once
        marks = set(map(str, self.missing))
        self.cells = ["" if c in marks else c.replace("\r", "\n") for c in map(str.strip, distinct)]
        if (numbers := self._numbers()) is not None:
            return self._without_sentinels(pd.Series(numbers.array.take(self.codes)))
        codes = all(len(cell) in (0, 2) and cell == cell.upper() for cell in self.cells)
        gaps = ALWAYS_MISSING - {"NA"} if codes else ALWAYS_MISSING  # Namibia, or North America
        text = pd.Series([np.nan if cell in gaps else cell for cell in self.cells])
        return pd.Series(text.array.take(self.codes))

    def _where(self, cell: str) -> str:
        row = np.argmax(self.codes == self.cells.index(cell))
        return f"{quoted(cell)} on line {self.lines[row]}"

    def _note(self, text: str) -> None:
        self.report.notes.append(f"{self.label} {text}.")

    def _doubt(self, text: str) -> None:
        self.report.doubts.append(f"{self.label} {text}.")

    def _numbers(self) -> pd.Series | None:
        """The numbers that the cells spell, or None if they must stay text."""
        if word := next(filter(is_text, unusual(self.cells)), None):
            if mostly_numbers([self.cells[i] for i in self.codes[:: len(self.codes) // 200 + 1]]):
                advice = f"missing=[{quoted(word)}] to read that as missing, or skip= to drop lines"
                self._doubt(f"stays text because of {self._where(word)}. Pass {advice}")
            return None
        odd = set(unusual(self.cells))
        marks = set(filter(MISSING.fullmatch, odd))
        present = [cell for cell in self.cells if cell not in marks]
        units, flags = affixes(odd - marks)
        if not present and marks - ALWAYS_MISSING:
            return None  # "None" and "-" alone are answers
        if padded := next((c for c in present if c[0] == "0" and c[1:].isdecimal()), None):
            self._note(f"stays text, to keep the leading zero of {self._where(padded)}")
            return None
        if len(units) > 1:
            self._doubt(f"stays text: it mixes {listed(units)}")
            return None
        spelled = self._spell(present)
        for what, found in ("unit", units), ("flags", flags), ("marks for missing values", marks):
            if found := sorted(set(found) - ALWAYS_MISSING):
                self._note(f"was read without its {what}, {listed(found)}")
        values = np.full(len(self.cells), "nan", dtype=object)
        values[[cell not in marks for cell in self.cells]] = np.array(spelled, dtype=object)
        floats = values.astype(float)
        whole = present and all(text.lstrip("-").isdecimal() for text in spelled)
        if not whole or (marks and np.nanmax(abs(floats)) < 2.0**53):
            return pd.Series(floats)
        if np.nanmax(abs(floats)) >= 2.0**63:
            self._note("stays text, as a number would lose digits")
            return None
        integers = [None if text == "nan" else int(text) for text in values]
        return pd.Series(integers, dtype="Int64" if marks else "int64")

    def _spell(self, cells: list[str]) -> list[str]:
        """Spell the numbers in Python's way, settling what their points and commas mean."""
        decimal, likely, sep = self.decimal, self.likely, self.sep
        tries = {m: [*takewhile(bool, (number(c, m) for c in cells))] for m in decimal or ".,"}
        readings = {mark: found for mark, found in tries.items() if len(found) == len(cells)}
        if not readings:
            misfits = " and ".join(self._where(cells[len(found)]) for found in tries.values())
            fault = f"decimal={decimal!r} rules out" if decimal else "mix decimal marks"
            advice = "Mend that, or pass skip= with the lines to leave out"
            raise TableError(f"{self.label} has {misfits}, which {fault}. {advice}.")
        if len(readings) == 1 or readings["."] == readings[","]:
            return readings.popitem()[1]
        if len(likely) == 1:
            return readings[min(likely)]
        cell = next(cell for cell in cells if number(cell, ".") != number(cell, ","))
        doubt = f"has {self._where(cell)}, whose mark could start decimals or separate thousands"
        usual = "," if sep == ";" else "."
        if usual not in cell and sep != ",":
            raise TableError(f"{self.label} {doubt}. Pass decimal='.' or decimal=','.")
        if "," in cell or sep not in ("", ","):
            advice = f"It was read as {number(cell, usual)}; pass decimal= to choose"
            self._doubt(f"{doubt}. {advice}")
        return readings[usual]

    def _without_sentinels(self, column: pd.Series) -> pd.Series:
        """Blank the numbers listed in `missing`, and point out one that perhaps should be."""
        if numbers := [float(text) for mark in self.missing if (text := number(str(mark), "."))]:
            column = column.mask(column.isin(numbers))
        lowest = column.min()
        if lowest in SENTINELS and not column.between(lowest, lowest / 2, "right").any():
            advice = f"Pass missing=[{lowest:g}] if that marks a missing value"
            self._doubt(f"holds {lowest:g}, far below its other values. {advice}")
        return column
