"""The quick way through a long file: pandas parses the rows, once the other lines are cut out."""

import io
import re
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from .body import Body, sift
from .cells import ALWAYS_MISSING
from .header import Layout
from .records import SPACES, records
from .report import Report, TableError

ENDS = 30  # the lines at each end that are always checked, for their types and for a footer


def gather_quickly(
    text: str,
    sep: str,
    layout: Layout,
    skip: Collection[int],
    footer: int | None,
    proven: set[str],
    report: Report,
) -> Body | None:
    """Do what `gather` does, but give columns of plain numbers as numbers. None if it cannot.

    `proven` holds the decimal marks that the first rows demand.
    """
    if len(sep) > 1 or not sep.isascii():
        return None
    data = text.encode()
    ends = _line_ends(data)
    lines = np.arange(len(ends))
    wanted = lines >= layout.start
    wanted[[line for line in skip if 0 < line < len(ends)]] = False
    doubted = _doubted(data, ends, sep, layout)
    ordinary = lines[wanted & ~doubted]
    tail = ordinary[-ENDS - (footer or 0) :]
    doubted[ordinary[:ENDS]] = doubted[tail] = True
    checked = lines[doubted & wanted].tolist()
    sample = b"".join(data[ends[line - 1] + 1 : ends[line] + 1] for line in checked).decode()
    found = Report()
    try:
        cells = [row for _, row in records(sample, sep)]
        if len(cells) != len(checked):
            return None  # a quoted line break
        rows, kept = sift(zip(checked, cells, strict=True), layout, footer, sep == SPACES, found)
    except TableError:
        return None
    if (tail <= kept[-1]).sum() < 10:
        return None  # the footer may begin among the lines that were not checked
    wanted &= ~doubted
    wanted[kept] = True
    runs = ends[np.flatnonzero(np.diff(wanted, append=False))].reshape(-1, 2) + 1
    data = b"".join(memoryview(data)[start:stop] for start, stop in runs)
    columns = _parse(data, sep, rows[:ENDS], layout, proven)
    if columns is None or len(columns[0]) != wanted.sum():
        return None
    report.notes += found.notes
    report.doubts += found.doubts
    return columns, lines[wanted]


def _line_ends(data: bytes) -> np.ndarray:
    """The position of each line's line feed, by the line's number from 1."""
    return np.r_[-1, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))]


def _doubted(data: bytes, ends: np.ndarray, sep: str, layout: Layout) -> np.ndarray:
    """For each line, whether it could be anything other than a whole row of data."""
    doubted = np.zeros(len(ends), dtype=bool)
    if sep != SPACES:
        marks = data.translate(None, bytes(set(range(256)) - set(f'{sep}"\n'.encode())))
        if b'"' in marks:
            marks = re.sub(rb'"[^"\n]*"', b"", marks.replace(b'""', b""))
        doubted[1:] = np.diff(_line_ends(marks)) != layout.width
    name = re.escape(next(filter(None, layout.header or []), "#").split('"')[0])
    odd = rf'\n(?=[{re.escape(sep)} \t"]*+(?:[\n#%/]|[-=+:_|]{{3}}|{name}))'
    starts = [match.start() for match in re.finditer(odd.encode(), data)]
    doubted[np.searchsorted(ends, starts) + 1] = True
    return doubted


def _parse(
    data: bytes, sep: str, rows: list[list[str]], layout: Layout, proven: set[str]
) -> list[np.ndarray] | None:
    """Parse as numbers the columns that start plainly, and again as cells if they end otherwise."""
    mark = "," if proven == {","} and sep != "," else "."
    # Until some cell settles it, the mark may separate thousands.
    settled = proven == {mark} or (sep == "," and not proven) or mark.encode() not in data
    # pandas 2 reads 17 digits and counts leading zeros among them, so a tiny number becomes 0.
    tiny = f"{mark}00000000".encode()
    if tiny in data and re.search(re.escape(tiny) + rb"(?<![1-9].{9})0*+[1-9]", data):
        settled = False
    is_plain = re.compile(rf"(?!0\d)[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?").fullmatch
    plain = {
        column
        for column, cells in enumerate(zip(*rows, strict=True))
        if all(map(is_plain, set(cells) - ALWAYS_MISSING))
    }
    while True:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    io.BytesIO(data),
                    sep=r"\s+" if sep == SPACES else sep,
                    decimal=mark,
                    header=None,
                    dtype=dict.fromkeys(set(range(layout.width)) - plain, object),
                    na_values=dict.fromkeys(plain, ALWAYS_MISSING),
                    keep_default_na=False,
                    skipinitialspace=True,
                )
        except (ValueError, OverflowError):
            return None
        columns = [column.to_numpy() for _, column in frame.items()]
        if len(columns) != layout.width:
            return None
        if not (misread := _misread(data, sep, {c: columns[c] for c in plain}, settled)):
            break
        plain -= misread
    last = columns[-1]
    if sep == SPACES and (last == "" if last.dtype == object else np.isnan(last)).any():
        return None  # perhaps a short row
    return columns


def _misread(data: bytes, sep: str, columns: dict[int, np.ndarray], settled: bool) -> set[int]:
    """The columns whose numbers may not say all that their cells did."""
    misread, whole = set(), set()
    for index, column in columns.items():
        if column.dtype.kind not in "if" or np.isnan(column).all():
            misread.add(index)
        elif column.dtype.kind == "f" and not settled:
            misread.add(index)  # pandas cannot be trusted with its decimals
        elif not (column > np.floor(column)).any():
            whole.add(index)
            if np.nanmax(np.abs(column)) >= 2**53:
                misread.add(index)  # digits that a float cannot hold
    edge = re.escape(sep.encode()) + rb'\n\t "'
    padded = whole and re.search(rb"0(?<![^%s]0)\d+(?![^%s])" % (edge, edge), data)
    return misread | whole if padded else misread
