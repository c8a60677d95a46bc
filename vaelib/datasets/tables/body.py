"""Gather the rows under the header into columns of cells."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from .cells import ALWAYS_MISSING, is_text, number, proven_decimals
from .header import Layout
from .records import SPACES, Record, records
from .report import Report, TableError, check_size, on_lines, quoted

Body = tuple[list[np.ndarray], Sequence[int]]  # the columns, and the line of each row

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|mean|average|avg|median|std|sd)\W*", re.IGNORECASE
)
_REMARK = re.compile(r"[*©(].+|\w[\w ]*: .+|\w+:|(\S+ ){4}.+")


def gather(
    rows: Iterable[Record], layout: Layout, footer: int | None, spaced: bool, report: Report
) -> Body:
    """Check every record, and account for each one that is not a whole row of data."""
    kept: list[list[str]] = []
    lines: list[int] = []
    aside = defaultdict(list)
    for line, cells in rows:
        if line < layout.start:
            continue
        if not any(cells):
            aside["empty"].append(line)
        elif layout.is_comment(cells):
            aside["comments"].append(line)
        elif cells == layout.header and layout.count(cells)[1]:
            aside["the header again"].append(line)
        else:
            kept.append(cells)
            lines.append(line)
    count = _count_footer(kept, lines, layout) if footer is None else min(footer, len(kept))
    if count:
        start = quoted(" ".join(kept[-count]).strip())
        message = f"Set aside as a footer: {on_lines(lines[-count:])}, starting {start}."
        if footer is None:
            report.doubts.append(f"{message} Pass footer=0 to keep every line.")
        else:
            report.notes.append(message)
        del kept[-count:], lines[-count:]
    if not kept:
        raise TableError("it has no rows of data.")
    for reason, found in aside.items():
        if found := [line for line in found if reason != "empty" or lines[0] < line < lines[-1]]:
            report.notes.append(f"Set aside as {reason}: {on_lines(found)}.")
    check_size(cells=len(kept) * layout.width)
    _make_regular(kept, lines, layout.width, spaced, report)
    return list(np.array(kept, dtype=object).T), lines


def _make_regular(
    rows: list[list[str]], lines: list[int], width: int, spaced: bool, report: Report
) -> None:
    short = []
    for line, cells in zip(lines, rows, strict=True):
        if len(cells) == width:
            continue
        if any(cells[width:]) or spaced:
            raise TableError(
                f"line {line}, {quoted(' '.join(cells))}, has {len(cells)} cells where the table "
                f"has {width}, so they cannot be matched with columns. Mend it, pass "
                f"skip=[{line}] to leave it out, or pass sep= if the separator was misjudged."
            )
        if len(cells) < width:
            short.append(line)
        cells[:] = (cells + [""] * width)[:width]
    if short:
        report.doubts.append(
            f"Fewer than {width} cells on {on_lines(short)}: the last ones count as missing. "
            "Pass skip= with line numbers to leave such rows out."
        )


def _count_footer(rows: list[list[str]], lines: list[int], layout: Layout) -> int:
    count = 0
    while count < len(rows) - 1 and _is_footer(rows[-1 - count], layout):
        count += 1
    # After an empty line, a last few lines without numbers are remarks, whatever they say.
    for index in range(len(rows) - count - 1, max(len(rows) - count - 10, 0), -1):
        if not layout.numeric or layout.count(rows[index])[0] or not is_text(rows[index][0]):
            break
        if lines[index] > lines[index - 1] + 1 and not any(rows[index][2:]):
            return len(rows) - index
    return count


def _is_footer(cells: list[str], layout: Layout) -> bool:
    first = next(filter(None, cells), "")
    if not layout.numeric or not is_text(first):
        return False
    if _SUMMARY.fullmatch(first):
        return True
    numbers, _ = layout.count(cells)
    misplaced = cells.index(first) in layout.numeric  # words where a number belongs
    remark = _REMARK.fullmatch(first) is not None
    if len(cells) != layout.width:
        return not numbers or misplaced or remark
    if layout.width > 1 and sum(map(bool, cells)) == 1:
        return misplaced or remark
    return misplaced and remark


def gather_quickly(
    text: str, sep: str, head: list[Record], layout: Layout, decimal: str | None
) -> Body | None:
    """Let pandas parse a long, regular table. Return None at any sign that it is not one.

    Columns of plain numbers come back as numbers, and the others as cells, just as from `gather`.
    """
    rows = [cells for line, cells in head if line >= layout.start]
    if len(sep) > 1 or not sep.isascii() or not layout.numeric:
        return None
    if any(len(cells) != layout.width for cells in rows):
        return None
    sample = {c: list({cells[c] for cells in rows}) for c in layout.numeric if c < layout.width}
    proven = {decimal} if decimal else set().union(*map(proven_decimals, sample.values()))
    mark = min(proven, default=".")
    if len(proven) > 1 or mark == sep:
        return None
    plain = [c for c, cells in sample.items() if all(_is_plain(cell, mark) for cell in cells)]
    offset = 0
    for _ in range(layout.start - 1):
        offset = text.index("\n", offset) + 1
    body = text[offset:].rstrip("\n").encode()
    try:
        with warnings.catch_warnings(action="error"):
            frame = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if sep == SPACES else sep,
                decimal=mark,
                header=None,
                dtype={c: object for c in range(layout.width) if c not in plain},
                na_values=dict.fromkeys(plain, ALWAYS_MISSING),
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
    except (ValueError, OverflowError, pd.errors.DtypeWarning):
        return None
    columns = [frame[c].to_numpy() for c in frame]
    if len(columns) != layout.width or any(columns[c].dtype.kind not in "if" for c in plain):
        return None
    _, last = next(records(body[body.rfind(b"\n") + 1 :].replace(b'"', b"").decode() + "\n", sep))
    if _is_footer(last, layout) or _irregular(body, sep, columns, plain, bool(proven)):
        return None
    return columns, range(layout.start, layout.start + len(frame))


def _is_plain(cell: str, decimal: str) -> bool:
    spelled = cell.lstrip("+").lower().replace("," if decimal == "," else ".", ".")
    plain = number(cell, decimal) == spelled and not re.match(r"0\d", cell)
    return plain or cell in ALWAYS_MISSING


def _irregular(
    body: bytes, sep: str, columns: list[np.ndarray], plain: list[int], proven: bool
) -> bool:
    """Look for what pandas passes over in silence."""
    if not plain or (b'"' in body and body.count(b"\n") + 1 != len(columns[0])):
        return True  # a quoted line break, or a stray quote
    numbers = [columns[c] for c in plain]
    if np.logical_and.reduce([np.isnan(column) for column in numbers[:50]]).any():
        return True  # perhaps an empty row or a comment
    last = columns[-1]
    gaps = (last == "").any() if last.dtype == object else np.isnan(last).any()
    if gaps and body.count(sep.encode()) != len(last) * (len(columns) - 1):
        return True  # a short row
    if b"#" in body and re.search(rb"\n#", body):
        return True
    whole = [c for c in numbers if not (c[:1000] > np.floor(c[:1000])).any()]
    if any(np.nanmax(np.abs(column), initial=0) >= 2**53 for column in whole):
        return True  # digits that a float cannot hold
    if not proven and any((column > np.floor(column)).any() for column in numbers):
        return True  # the first decimal mark comes late, and may separate thousands
    return bool(whole) and _has_leading_zero(body, sep)


def _has_leading_zero(body: bytes, sep: str) -> bool:
    edge = re.escape(sep.encode()) + rb'\n\t "'
    return re.search(rb"0(?<![^%s]0)\d+(?![^%s])" % (edge, edge), body) is not None
