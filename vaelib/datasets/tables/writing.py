"""Write results as a CSV file that is safe to open in a spreadsheet."""

import csv
import os
import re
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")


def write_table(
    table: pd.DataFrame, path: str | os.PathLike[str], *, overwrite: bool = False
) -> Path:
    """Write the columns of `table` as CSV, never over an existing file unless asked to.

    A name or a text that a spreadsheet would run as a formula, such as `=1+1`, gets an
    apostrophe in front. Text is quoted, and the encoding is UTF-8 with the mark that Excel needs.
    """
    safe = table.set_axis(range(table.shape[1]), axis=1)
    for position, column in safe.items():
        if column.dtype.kind == "O":
            safe[position] = column.astype(object).map(_inert)
    names = [_inert(str(name)) for name in table.columns]
    text = safe.to_csv(header=names, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    data = text.encode("utf-8-sig")  # before the file is opened, so that a failure spoils nothing
    path = Path(path).expanduser()
    try:
        with path.open("wb" if overwrite else "xb") as file:
            file.write(data)
    except FileExistsError:
        raise FileExistsError(
            f"{path} already exists. Choose another name, or pass overwrite=True."
        ) from None
    return path


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
