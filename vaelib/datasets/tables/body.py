"""Decide which lines under the header are rows of data, and account for the others."""

import re
from collections import defaultdict

import numpy as np

from .cells import is_rule, is_text
from .header import Layout
from .records import Text
from .report import Record, Report, TableError, check_size, on_lines, shown

_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|mean|average|avg|median)\W*")
# These count only below a summary: SD is also South Dakota, and Max a name.
_STATISTIC = re.compile(r"(?i)(sd|std?\.? ?(dev)?|sem?|var|min(imum)?|max(imum)?|count|n)\W*")
_REMARK = re.compile(r"[*©(].+|\w[\w ]*: .+|\w+:|(\S+ ){4}.+")


def find_rows(
    text: Text, layout: Layout, skip: set[int], footer: int | None, report: Report
) -> tuple[np.ndarray, np.ndarray]:
    """For each line, whether it is part of a row; and the line on which each row starts.

    Only the last lines, and those that could be something other than a row, are taken apart.
    """
    check_size(cells=(len(text.ends) - layout.start) * layout.width)
    wanted = np.arange(len(text.ends)) >= layout.start
    doubted = _doubted(text, layout) & wanted
    wanted[[line for line in skip if 0 < line < len(wanted)]] = False
    tail = np.flatnonzero(wanted & ~doubted)[-(footer or 0) - 30 - 1000 // layout.width :]
    doubted[tail] = True
    rows, aside = [], defaultdict(list)
    for line, cells in text.records(np.flatnonzero(doubted).tolist()):
        if wanted[line] and (reason := _not_a_row(cells, layout)):
            aside[reason].append(line)
            wanted[line] = False
        elif wanted[line]:
            rows.append((line, cells))
    last = [row for row in rows if not len(tail) or row[0] >= tail[0]]
    if count := _count_footer(last, layout) if footer is None else min(footer, len(rows)):
        rows, below = rows[:-count], rows[-count:]
        wanted[below[0][0] :] = False
        report.set_aside("as a footer", below, "footer=0 to keep every line" * (footer is None))
    for line in sorted(text.continued):
        wanted[line] = wanted[line - 1]
    lines = np.flatnonzero(wanted)
    lines = lines[~np.isin(lines, list(text.continued))]
    if not len(lines):
        raise TableError("it has no rows of data.")
    for reason, found in aside.items():
        if found := [line for line in found if reason != "empty" or lines[0] < line < lines[-1]]:
            report.notes.append(f"Set aside as {reason}: {on_lines(found)}.")
    _check_widths(rows, layout, text.spaced, report)
    return wanted, lines


def _doubted(text: Text, layout: Layout) -> np.ndarray:
    """For each line, whether it could be anything other than a whole row of data."""
    doubted = text.widths() != layout.width
    name = re.escape(next(filter(None, layout.header or []), "#").split('"')[0] or "#")
    odd = rf'\n(?=[{re.escape(text.sep)} \t"]*+(?:[\n#%/]|[-=+:_|]{{3}}|{name}))'
    starts = [match.end() for match in re.finditer(odd.encode(), text.data)]
    doubted[1] = doubted[np.searchsorted(text.ends, starts) + 1] = True
    return doubted


def _not_a_row(cells: list[str], layout: Layout) -> str | None:
    if not any(cells):
        return "empty"
    if layout.is_comment(cells):
        return "comments"
    if is_rule(cells):
        return "ruled lines"
    return "the header again" if cells == layout.header and layout.words(cells) else None


def _count_footer(rows: list[Record], layout: Layout) -> int:
    """A footer starts with a summary or a remark, and no measurement comes after it."""
    count = 0
    for back in range(1, len(rows) if layout.numeric else 0):
        line, cells = rows[-back]
        first = next(filter(None, cells))
        numbers, words = layout.numbers(cells), layout.words(cells)
        signs = (  # of which a row of data may well show two
            (not numbers or bool(words))
            + bool(words)
            + (2 if len(cells) != layout.width else sum(map(bool, cells)) == 1 < layout.width)
            + bool(_REMARK.fullmatch(first))
            + (line > rows[-back - 1][0] + 1 and not numbers)
        )
        if is_text(first) and (signs > 2 or _SUMMARY.fullmatch(first)):
            count = back
        elif numbers and not _STATISTIC.fullmatch(first):
            break
    return count


def _check_widths(rows: list[Record], layout: Layout, spaced: bool, report: Report) -> None:
    """Let a row end early, or in a remark after its last number, and refuse any other misfit."""
    width, short, remarks = layout.width, [], []
    for line, cells in rows:
        extra = cells[width:]
        if extra and is_text(extra[0]) and width - 1 in layout.numeric and not layout.words(cells):
            remarks.append((line, extra))
        elif any(extra) or (spaced and len(cells) != width):
            raise TableError(
                f"line {line}, {shown(cells)}, has {len(cells)} cells where the table "
                f"has {width}, so they cannot be matched with columns. Mend it, pass "
                f"skip=[{line}] to leave it out, or pass sep= if the separator was misjudged."
            )
        elif len(cells) < width:
            short.append(line)
    advice = "skip= with line numbers to leave such rows out"
    report.set_aside("as remarks after the last column", remarks, advice)
    if short:
        report.doubts.append(
            f"Fewer than {width} cells on {on_lines(short)}: the last ones count as missing. "
            f"Pass {advice}."
        )
