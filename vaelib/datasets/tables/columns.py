"""Name the columns, and turn each column of cells into numbers where that loses nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .cells import (
    ALWAYS_MISSING,
    is_missing,
    is_number,
    is_text,
    number,
    proven_decimals,
    symbols,
    unusual,
)
from .report import Report, TableError, quoted, some

SENTINELS = (-9999, -999, -999.9, -99.99)  # which some sources write for "not measured"


def name_columns(header: list[str] | None, width: int, report: Report) -> list[str]:
    """Give every column a name of its own."""
    given = header or [""] * width
    taken, seen, names, changed = set(given), Counter[str](), [], []
    for position, original in enumerate(given, 1):
        name = base = original or f"column {position}"
        seen[base] += 1
        if seen[base] > 1 or not original:
            while name in taken:
                name = f"{base} ({max(seen[base], 2)})"
                seen[base] += name in taken
            taken.add(name)
            changed.append(quoted(name))
        names.append(name)
    if header and changed:
        report.notes.append(f"Empty or repeated names became {some(changed)}.")
    return names


def _are_numbers(cells: list[str]) -> bool:
    """Whether a column is numbers and gaps. One that holds only "None" and "-" is text."""
    if any(map(is_text, unusual(cells))):
        return False
    return any(map(is_number, cells)) or ALWAYS_MISSING.issuperset(cells)


@dataclass
class Converter:
    """Converts the columns of one table, which share a separator and usually a decimal mark."""

    sep: str | None  # None for a workbook
    decimal: str | None
    missing: Sequence[str | float]
    proven: set[str]  # the decimal marks that the first rows demand
    lines: np.ndarray
    report: Report

    def convert(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        distinct = {name: self._distinct(c) for name, c in columns.items() if c.dtype == object}
        numeric = {name for name, (_, cells) in distinct.items() if _are_numbers(cells)}
        proofs = {name: proven_decimals(distinct[name][1][:300]) for name in numeric}
        usual = self.proven.union(*proofs.values())
        converted = {}
        for name, column in columns.items():
            if name in distinct:
                codes, cells = distinct[name]
                values = None
                if name in numeric:
                    values = self._numbers(name, codes, cells, proofs[name] or usual)
                else:
                    self._mention_stray_text(name, codes, cells)
                column = (self._text(cells) if values is None else values)[codes]
            converted[name] = self._without_sentinels(name, pd.Series(column, copy=False))
        return pd.DataFrame(converted, copy=False)

    def _distinct(self, column: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Each distinct cell once, and for every row the position of its cell among them."""
        codes, cells = pd.factorize(column)
        marks = set(map(str, self.missing))
        return codes, ["" if cell in marks else cell for cell in map(str.strip, cells)]

    def _where(self, codes: np.ndarray, cells: list[str], cell: str) -> str:
        return f"{quoted(cell)} on line {self.lines[int(np.argmax(codes == cells.index(cell)))]}"

    def _numbers(
        self, name: str, codes: np.ndarray, cells: list[str], likely: set[str]
    ) -> np.ndarray | pd.api.extensions.ExtensionArray | None:
        """The numbers that `cells` spell, or None if they must stay text."""
        label = f"Column {quoted(name)}"
        odd = list(unusual(cells))
        marks = set(filter(is_missing, odd))
        present = [cell for cell in cells if cell not in marks]
        if padded := next((c for c in present if c[0] == "0" and c[1:].isdecimal()), None):
            where = self._where(codes, cells, padded)
            self.report.notes.append(f"{label} stays text, to keep the leading zero of {where}.")
            return None
        if len(signs := symbols([cell for cell in odd if cell not in marks])) > 1:
            self.report.doubts.append(f"{label} stays text: it mixes {some(sorted(signs))}.")
            return None
        spelled = self._spell(label, codes, cells, present, likely)
        if signs:
            self.report.notes.append(f"{label} was read without its unit, {signs.pop()}.")
        if rare := [quoted(mark) for mark in sorted(marks - ALWAYS_MISSING)]:
            self.report.notes.append(f"{label}: read {some(rare)} as missing.")
        values = np.full(len(cells), "nan", dtype=object)
        values[[cell not in marks for cell in cells]] = np.array(spelled, dtype=object)
        floats = values.astype(float)
        if not present or not all(text.lstrip("-").isdecimal() for text in spelled):
            return floats
        largest = np.nanmax(np.abs(floats))
        if largest >= 2.0**63:
            self.report.notes.append(f"{label} stays text, as a number would lose digits.")
            return None
        if len(present) == len(cells):
            return values.astype(np.int64)
        if largest < 2.0**53:
            return floats
        return pd.array([None if text == "nan" else int(text) for text in values], dtype="Int64")

    def _spell(
        self, label: str, codes: np.ndarray, cells: list[str], present: list[str], likely: set[str]
    ) -> list[str]:
        """Spell a column's numbers in Python's way, settling what its points and commas mean."""
        readings, misfits = {}, []
        for mark in self.decimal or ".,":
            reading = []
            for cell in present:
                if (spelled := number(cell, mark)) is None:
                    misfits.append(self._where(codes, cells, cell))
                    break
                reading.append(spelled)
            else:
                readings[mark] = reading
        if not readings and self.decimal:
            raise TableError(f"{label} has {misfits[0]}, which decimal={self.decimal!r} rules out.")
        if not readings:
            raise TableError(
                f"{label} mixes decimal marks: it has {' and '.join(misfits)}. Mend one of them, "
                "or pass skip= with the lines to leave out."
            )
        if len(readings) == 1 or readings["."] == readings[","]:
            return next(iter(readings.values()))
        if len(likely) == 1:
            return readings[min(likely)]
        cell = next(cell for cell in present if re.search("[.,]", cell))
        where = self._where(codes, cells, cell)
        doubt = f"{label} has {where}, whose mark could start decimals or separate thousands"
        usual = {",": ".", ";": ","}.get(self.sep or "", "." if "." in cell else None)
        if usual is None or (usual == "," and "." in cell):
            raise TableError(f"{doubt}. Pass decimal='.' or decimal=','.")
        if "," in cell:
            self.report.doubts.append(
                f"{doubt}. It was read as {number(cell, usual)}; pass decimal= to choose."
            )
        return readings[usual]

    def _text(self, cells: list[str]) -> np.ndarray:
        marks = ALWAYS_MISSING
        if "NA" in cells and all(len(cell) in (0, 2) and cell == cell.upper() for cell in cells):
            marks = marks - {"NA"}  # among two-letter codes it is Namibia, or North America
        return np.array([np.nan if cell in marks else cell for cell in cells], dtype=object)

    def _mention_stray_text(self, name: str, codes: np.ndarray, cells: list[str]) -> None:
        """Say why a column that is mostly numbers is not numeric."""
        sample = [cells[code] for code in codes[:: len(codes) // 200 + 1]]
        if sum(map(is_number, sample)) >= max(sum(map(is_text, sample)), 1):
            word = next(filter(is_text, cells))
            self.report.doubts.append(
                f"Column {quoted(name)} is mostly numbers, but stays text because of "
                f"{self._where(codes, cells, word)}. Pass missing=[{quoted(word)}] to read that "
                "as missing, or skip= with the lines to leave out."
            )

    def _without_sentinels(self, name: str, column: pd.Series) -> pd.Series:
        """Blank the numbers listed in `missing`, and point out one that perhaps should be."""
        if column.dtype.kind not in "if":
            return column
        if listed := [float(s) for mark in self.missing if (s := number(str(mark), "."))]:
            column = column.mask(column.isin(listed))
        lowest = column.min()
        if lowest in SENTINELS and not column.between(lowest, lowest / 2, "right").any():
            self.report.doubts.append(
                f"Column {quoted(name)} holds {lowest:g}, far below its other values. "
                f"Pass missing=[{lowest:g}] if that marks a missing value."
            )
        return column
