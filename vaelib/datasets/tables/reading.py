"""`read_table`: from a file, as people and spreadsheets save them, to a DataFrame."""

import io
import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import chardet
import numpy as np
import pandas as pd

from .body import gather
from .cells import proven_decimals
from .columns import Converter, name_columns
from .header import Header, Layout, find_layout
from .quick import gather_quickly
from .records import SPACES, WIDE_SPACES, Record, find_separator, records
from .report import MAX_BYTES, Report, TableError, TableWarning, check_size, on_lines, some
from .workbook import SIGNATURES, sheet_records

# A table has too few words to tell the old regional code pages apart: offered more of them, every
# detector tried takes short French or German headers for Polish, Russian or Chinese.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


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
) -> pd.DataFrame:
    """Read a CSV, TSV, space-separated or spreadsheet file, with numbers typed as numbers.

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
    skipped = {skip} if isinstance(skip, int) else set(skip)
    report = Report()
    if skipped:
        report.notes.append(f"Skipped as asked: {on_lines(sorted(skipped))}.")
    try:
        data = _read_bytes(path)
        text = None
        if data.startswith(SIGNATURES):
            sep = None
            rows: Iterable[Record] = sheet_records(data, sheet, report)
        else:
            text, sep = _prepare(_decode(data, encoding, report), sep, report)
            rows = records(text, sep)
        del data
        rest = (record for record in rows if record[0] not in skipped)
        head, whole = _take_head(rest, header)
        spaced = sep in (SPACES, WIDE_SPACES)
        layout = find_layout(head, header, spaced, report)
        check_size(columns=layout.width)
        body, proven = None, set()
        if text and sep and not whole:
            lines = text.count("\n")
            check_size(lines=lines, cells=lines * layout.width)
            proven = {decimal} if decimal else _proven(head, layout)
            body = gather_quickly(text, sep, layout, skipped, footer, proven, report)
        columns, row_lines = body or gather(chain(head, rest), layout, footer, spaced, report)
        named = _named(columns, layout.header, report)
        table = Converter(sep, decimal, missing, proven, row_lines, report).convert(named)
    except TableError as error:
        name = os.fspath(path) if isinstance(path, str | os.PathLike) else getattr(path, "name", "")
        raise TableError(f"Cannot read {name or 'the file'}: {error}") from None
    for doubt in report.doubts:
        warnings.warn(doubt, TableWarning, stacklevel=2)
    table.attrs["notes"] = Notes(report.notes + report.doubts)
    return table


class Notes(list[str]):
    """A list of sentences that a notebook shows one to a line."""

    def __repr__(self) -> str:
        return "\n".join(self)


def _read_bytes(path: str | os.PathLike[str] | BinaryIO) -> bytes:
    if isinstance(path, str | os.PathLike):
        with Path(path).expanduser().open("rb") as file:
            check_size(bytes=os.fstat(file.fileno()).st_size)
            return _read_bytes(file)
    data = path.read(MAX_BYTES + 1)
    if not isinstance(data, bytes):
        raise TypeError("read_table takes a path, or a file opened in binary mode ('rb').")
    check_size(bytes=len(data))
    return data


def _decode(data: bytes, encoding: str | None, report: Report) -> str:
    if encoding is None:
        found = chardet.detect(
            data, max_bytes=MAX_BYTES + 1, include_encodings=ENCODINGS, compat_names=False
        )
        encoding = found["encoding"]
    if encoding is None:
        raise TableError("it is neither text nor a spreadsheet. If it is compressed, unpack it.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TableError(
            f"line {line} is not {encoding} text. Pass its encoding, as in encoding='shift_jis'."
        ) from error
    if not text.isascii() and not encoding.lower().startswith("utf"):
        report.notes.append(f"Decoded as {encoding}. If letters look wrong, pass encoding=.")
    return text


def _prepare(text: str, sep: str | None, report: Report) -> tuple[str, str]:
    """End every line with a line feed, and settle the separator."""
    text = text.removeprefix("\ufeff")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise TableError(f"line {line} holds a zero byte: it is damaged, or needs encoding=.")
    if re.match(r'(?i)\s*(<!doctype html|<html|<\?xml|(\[\s*)?\{\s*"[^"]*"\s*:)', text):
        raise TableError("it is a web page, XML or JSON. Download or export the table as CSV.")
    if not text.endswith("\n"):
        text += "\n"
    if declared := re.match(r'"?sep=(.)"?\1*(?=\n)', text, re.IGNORECASE):  # a hint for Excel
        text, sep = text[declared.end() :], sep or declared[1]
    sep = sep or find_separator(text, report)
    shown = "spaces" if sep in (SPACES, WIDE_SPACES) else repr(sep)
    report.notes.append(f"Split cells at {shown}.")
    return text, sep


def _take_head(rows: Iterator[Record], header: Header) -> tuple[list[Record], bool]:
    """Take enough records to judge the layout by, and say whether that was all of them."""
    head, filled, cells = [], 0, 0
    for record in rows:
        head.append(record)
        cells += len(record[1])
        check_size(columns=len(record[1]), lines=len(head))
        above = isinstance(header, int) and record[0] <= header
        filled += any(record[1]) and not above and not record[1][0].startswith("#")
        if filled >= 300 or (filled >= 15 and cells > 20_000):
            return head, False
    return head, True


def _proven(head: list[Record], layout: Layout) -> set[str]:
    """The decimal marks that the numeric columns of the first rows demand."""
    rows = [cells for line, cells in head if line >= layout.start and len(cells) == layout.width]
    numeric = [column for column in layout.numeric if column < layout.width]
    return proven_decimals(list({cells[column] for cells in rows for column in numeric}))


def _named(
    columns: list[np.ndarray], header: list[str] | None, report: Report
) -> dict[str, np.ndarray]:
    """Name the columns, without the margins that have neither a name nor a value."""
    blank = [
        index
        for index, column in enumerate(columns)
        if not (header and header[index]) and column.dtype == object and not any(column)
    ]
    if blank:
        positions = some([index + 1 for index in blank])
        report.notes.append(f"Set aside as having no name and no values: column {positions}.")
    kept = sorted(set(range(len(columns))) - set(blank))
    names = name_columns(header and [header[index] for index in kept], len(kept), report)
    return {name: columns[index] for name, index in zip(names, kept, strict=True)}
