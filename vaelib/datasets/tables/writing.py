"""Write results as a CSV file that is safe to open in a spreadsheet."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..files import replacing

_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")
_EXACT = 2.0**53 - 1  # the largest float that stands for just one whole number


@dataclass(frozen=True)
class Written:
    """The file that `write_table` wrote. It can be opened as a path is."""

    path: Path
    guarded: int  # the names and cells that got an apostrophe, so as not to run as formulas

    def __fspath__(self) -> str:
        return str(self.path)


def write_table(
    table: pd.DataFrame, path: str | os.PathLike[str], *, overwrite: bool = False
) -> Written:
    """Write the columns of `table` as CSV, never over an existing file unless asked to.

    A name or a text that a spreadsheet would run as a formula, such as `=1+1`, gets an
    apostrophe in front. Text is quoted, and the encoding is UTF-8 with the mark that Excel needs.
    The index is written only if it has a name. A failed write leaves `path` as it was.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"write_table writes CSV, so end the name in .csv, not {path.suffix}.")
    table = pd.DataFrame(table)
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    safe = table.set_axis(range(table.shape[1]), axis=1)
    guarded = sum(bool(_FORMULA.match(str(name))) for name in table.columns)
    for position, column in safe.items():
        if column.dtype.kind == "O":
            guarded += sum(_inert(cell) is not cell for cell in column)
            safe[position] = pd.Series([*map(_inert, column)], column.index, object)
        elif column.dtype.kind == "f" and column.clip(-_EXACT, _EXACT).round().equals(column):
            safe[position] = column.astype("Int64")  # a gap had made it floats
    names = [_inert(str(name)) for name in table.columns]
    text = safe.to_csv(header=names, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    with replacing(path) as file:
        if not overwrite and os.path.lexists(path):
            raise FileExistsError("it already exists. Choose another name, or pass overwrite=True")
        file.write(text.encode("utf-8-sig"))
    return Written(path, guarded)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
