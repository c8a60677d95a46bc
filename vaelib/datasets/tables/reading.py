"""`read_table`: from a file, as people and spreadsheets save them, to a DataFrame."""

import os
import warnings
from collections.abc import Collection, Sequence
from typing import BinaryIO

import pandas as pd

from .body import find_rows
from .columns import Converter, name_columns
from .header import Header, find_layout
from .parsing import parse
from .records import WIDE_SPACES, Text
from .report import Report, TableError, TableWarning, on_lines
from .sources import as_text, read_bytes
from .workbook import SIGNATURES, sheet_as_csv


def read_table(
    path: str | os.PathLike[str] | BinaryIO,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    header: Header = "infer",
    missing: Sequence[str | float] = (),
    skip: Collection[int] = (),
    footer: int | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    line_index: bool = False,
) -> pd.DataFrame:
    """Read delimited text, ARFF or a spreadsheet, with numbers typed as numbers.

    `table.attrs["notes"]` lists what was set aside or interpreted. A choice that could affect
    the data is also a `TableWarning`, and a file that cannot be settled raises `TableError`.
    Both name the argument to pass. Lines count from 1, as in an editor.

    sep: the character between cells; " " stands for any run of spaces and tabs.
    decimal: "." or ",". The other one may then separate thousands.
    header: the line with the column names, or None if there is none.
    missing: further marks for a missing value, such as ["unknown", -999].
    skip: lines to leave out.
    footer: how many lines at the end, not counting empty ones, are not data.
    encoding: needed for text that is neither Unicode nor Western European, such as "cp1251".
    sheet: a sheet's name, or its position from 0.
    line_index: label each row with its line in the file, in place of 0, 1, 2.
    """
    if sep is not None and (len(sep) != 1 or sep in '"\r\n') and sep != WIDE_SPACES:
        raise ValueError(f"sep must be one character, or ' ' for runs of spaces, not {sep!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if header not in ("infer", None) and (type(header) is not int or header < 1):
        raise ValueError(f"header must be a line counted from 1, or None, not {header!r}.")
    if footer is not None and footer < 0:
        raise ValueError(f"footer is a number of lines, so it cannot be {footer}.")
    missing = [missing] if isinstance(missing, str | int | float) else missing
    skipped: set[int] = {skip} if isinstance(skip, int) else set(skip)
    report = Report()
    if skipped:
        report.notes.append(f"Skipped as asked: {on_lines(sorted(skipped))}.")
    try:
        data = read_bytes(path)
        if is_sheet := data.startswith(SIGNATURES):
            text = Text(sheet_as_csv(data, sheet, report), ",")
        else:
            text = as_text(data, sep, encoding, report)
        del data
        layout = find_layout(text, header, skipped, report)
        wanted, lines = find_rows(text, layout, skipped, footer, report)
        layout.decimals = {decimal} if decimal else layout.decimals
        columns = parse(text, wanted, layout)
        if len(columns[0]) != len(lines):
            raise TableError("a stray quote joins some of its lines. Remove it, or pass sep=.")
        named = name_columns(columns, layout.header, report)
        sep = "" if is_sheet else text.sep
        convert = Converter(sep, decimal, layout.decimals, missing, lines, report)
        table = pd.DataFrame({name: convert(name, named[name]) for name in named}, copy=False)
    except TableError as error:
        name = os.fspath(path) if isinstance(path, str | os.PathLike) else getattr(path, "name", "")
        raise TableError(f"Cannot read {name or 'the file'}: {error}") from None
    if line_index:
        table.index = pd.Index(lines, name="line")
    for doubt in report.doubts:
        warnings.warn(doubt, TableWarning, stacklevel=2)
    table.attrs["notes"] = Notes(report.notes + report.doubts)
    return table


class Notes(list[str]):
    """A list of sentences that a notebook shows one to a line."""

    def __repr__(self) -> str:
        return "\n".join(self)
