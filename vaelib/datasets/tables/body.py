"""Gather the rows under the header into columns of cells."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from .cells import is_rule, is_text
from .header import Layout
from .records import Record
from .report import Report, TableError, check_size, on_lines, quoted

Body = tuple[list[np.ndarray], np.ndarray]  # the columns, and the line of each row

_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|mean|average|avg|median)\W*")
# These count only below a summary: SD is also South Dakota, and Max a name.
_STATISTIC = re.compile(r"(?i)(sd|std?\.? ?(dev)?|sem?|var|min(imum)?|max(imum)?|count|n)\W*")
_REMARK = re.compile(r"[*©(].+|\w[\w ]*: .+|\w+:|(\S+ ){4}.+")


def gather(
    rows: Iterable[Record], layout: Layout, footer: int | None, spaced: bool, report: Report
) -> Body:
    """Take every record apart, cell by cell."""
    kept, lines = sift(rows, layout, footer, spaced, report)
    return list(np.array(kept, dtype=object).T), np.array(lines)


def sift(
    rows: Iterable[Record], layout: Layout, footer: int | None, spaced: bool, report: Report
) -> tuple[list[list[str]], list[int]]:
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
        elif is_rule(cells):
            aside["ruled lines"].append(line)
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
    return kept, lines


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
    for back in range(1, len(rows)):
        if _is_footer(rows[-back], layout):
            count = back
        elif back > count + 6 or not _STATISTIC.fullmatch(next(filter(None, rows[-back]))):
            break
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
