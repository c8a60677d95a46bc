"""Find, in a table's first records, the column names and where the data start."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Literal

import numpy as np

from .cells import UNITS, is_number, is_rule, is_text, mostly_numbers, number, proven_marks, unusual
from .records import Text, typical_width
from .report import Record, Report, TableError, check_size, shown

Header = int | Literal["infer"] | None

_COMMENT = ("#", "//", "%")
_UNIT = re.compile(rf"[(\[].*[)\]]|.*[/°%µμ²³$€£].*|[AJNK]|deg.*|(year|day|hour)s?|{UNITS}")


@dataclass
class Layout:
    width: int  # the cells in a row of data
    numeric: list[int]  # the columns that mostly hold numbers
    decimals: set[str] = field(default_factory=set)  # the marks that their first cells demand
    header: list[str] | None = None
    start: int = 1  # the first line of data

    def measured(self, cells: list[str]) -> list[str]:
        """A record's cells in the numeric columns."""
        return [cells[column] for column in self.numeric if column < len(cells)]

    def numbers(self, cells: list[str]) -> list[str]:
        return list(filter(is_number, self.measured(cells)))

    def words(self, cells: list[str]) -> list[str]:
        return list(filter(is_text, unusual(self.measured(cells))))

    def wordy(self, cells: list[str]) -> bool:
        """Whether a record has mostly words where numbers belong."""
        return bool(words := self.words(cells)) and len(words) > len(self.numbers(cells))

    def is_comment(self, cells: list[str]) -> bool:
        """Tell `# a remark` from a row that begins with `#N/A` or with a colour such as `#fff`."""
        if not (cells[0].startswith(_COMMENT) and is_text(cells[0])):
            return False
        spaced = cells[0].startswith("# ") and not any(cells[1:])
        return spaced or len(cells) != self.width or 0 in self.numeric or self.wordy(cells)


def find_layout(text: Text, header: Header, skip: set[int], report: Report) -> Layout:
    """Lay out a table from its first records."""
    line = header if isinstance(header, int) else 0
    head = _head(text, line, skip)
    if not head:
        raise TableError("it is empty.")
    layout = _measure([cells for at, cells in head if at > line] or [head[-1][1]])
    if header == "infer":
        line = _infer(head, layout, text.spaced, report)
    elif header:
        layout.header, layout.start = dict(head).get(line), line + 1
        if layout.header is None:
            raise TableError(f"header={header} points at no names. Lines count from 1.")
    above = [record for record in head if record[0] < (line or layout.start)]
    titles = [cells for _, cells in above if not layout.is_comment(cells)]
    fits = any(layout.numbers(row) or (len(row) == layout.width and not line) for row in titles)
    advice = "header=None, or another line, to keep more" if fits or layout.width == 1 else ""
    report.set_aside("above the table", above, advice)
    whole = [row for at, row in head if at >= layout.start and len(row) == layout.width]
    layout.decimals = proven_marks([cell for row in whole for cell in layout.measured(row)])
    if layout.header is None:
        report.notes.append("No header was read, so the columns are numbered.")
    else:
        _fit_header(layout.header, layout, whole, report)
    return layout


def _head(text: Text, header: int, skip: set[int]) -> list[Record]:
    """Enough records with something in them to judge the layout by."""
    head, rows = [], 0
    for line, cells in text.records():
        check_size(columns=len(cells))
        if any(cells) and not is_rule(cells) and line not in skip:
            head.append((line, cells))
            rows += line > header and not cells[0].startswith("#")
            if rows >= 300 or (rows >= 15 and rows * len(cells) > 20_000):
                break
    return head


def _measure(rows: list[list[str]]) -> Layout:
    """Describe the typical row, giving titles and comments no say."""
    rows = [row for row in rows if not row[0].startswith(_COMMENT)] or rows
    counted = [row for row in rows if any(map(is_number, row))] or rows
    columns = [*zip_longest(*counted[-50:], fillvalue="")][: typical_width(counted)]
    return Layout(typical_width(counted), [i for i, c in enumerate(columns) if mostly_numbers(c)])


def _infer(head: list[Record], layout: Layout, spaced: bool, report: Report) -> int:
    """Fill in the layout's header and start, and return the header's line, or 0.

    The names are words above the first clean row of numbers, or a first row unlike the others.
    """
    used = min(sorted(_filled(cells) for _, cells in head)[len(head) * 3 // 4], layout.width)

    def spans(cells: list[str]) -> bool:
        if spaced:
            return len(cells) == layout.width or (len(cells) == layout.width - 1 and used > 2)
        return 2 * _filled(cells) >= used + (_filled(cells) < 2 and bool(cells[0]))

    rows = [record for record in head if not layout.is_comment(record[1])]
    wide = [record for record in rows if spans(record[1])]
    clean = (line for line, cells in wide if not layout.words(cells) and layout.numbers(cells))
    end = next(clean, head[-1][0] + 1)
    named = [(line, cells) for line, cells in wide if line < end and layout.wordy(cells)]
    chosen = _best_names(named, layout) if layout.numeric else next(iter(wide), None)
    if not chosen or 2 * len(layout.words(chosen[1])) <= len(layout.numeric):
        counted = (r for r in wide if layout.numbers(r[1]) and not layout.wordy(r[1]))
        chosen = _numbers_as_names([*islice(counted, 50)], layout, report) or chosen
    if not chosen and (above := [record for record in head if record[0] < end]):
        line, (mark, *rest) = above[-1]  # as numpy.savetxt writes it, or a column named "#"
        bare = mark if not spaced and mark.startswith(("%", "# of ")) else mark.lstrip("#%/ ")
        names = rest if spaced and not bare else [bare or mark, *rest]
        chosen = (line, names) if len(names) == layout.width and layout.wordy(names) else None
    if not chosen:
        # A title has words where numbers belong, or fills one cell; a row with gaps does not.
        data = (r for r in rows if layout.numbers(r[1]) or _filled(r[1]) >= min(layout.width, 2))
        layout.start = next((line for line, cells in data if not layout.wordy(cells)), 1)
        return 0
    layout.header, layout.start = chosen[1], chosen[0] + 1
    if chosen not in rows or layout.start not in dict(head):  # a comment, or set apart
        report.notes.append(f"Took line {chosen[0]} as the names. Pass skip= if it is a title.")
    for line, cells in (record for record in rows if record[0] > chosen[0]):
        if _is_units(cells, layout):
            report.set_aside("as units", [(line, cells)])
        elif _is_subheading(cells, layout):
            advice = f"header={chosen[0]} if it is data, or header={line} if it holds the names"
            report.set_aside("under the names", [(line, cells)], advice)
        else:
            break
        layout.start = line + 1
    return chosen[0]


def _best_names(named: list[Record], layout: Layout) -> Record | None:
    """Of the lowest block of rows with the most different words, the first that is no title."""
    named = named[:1] + [record for record in named[1:] if not _is_units(record[1], layout)]
    variety = [len(set(layout.words(cells))) for _, cells in named]
    best = [record for record, count in zip(named, variety, strict=True) if count == max(variety)]
    block = [r for back, r in enumerate(best[::-1]) if r[0] + back == best[-1][0]]
    terse = [r for r in block if len(r[1]) > 3 or len(" ".join(r[1]).split()) <= len(r[1]) + 2]
    return terse[-1] if terse and layout.width > 1 else next(iter(block), None)


def _is_units(cells: list[str], layout: Layout) -> bool:
    """Whether a record is mostly units, or nothing but dashes in their place."""
    found = [bool(_UNIT.fullmatch(cell)) and len(cell) < 12 for cell in cells if is_text(cell)]
    dashes = set(cells) <= {"", "-", "–", "—"} and len(cells) > 1
    units = (2 * sum(found) > len(found) and layout.words(cells)) or (dashes and layout.numeric)
    return bool(units) and not layout.numbers(cells)


def _is_subheading(cells: list[str], layout: Layout) -> bool:
    """Tell a survey's questions from a row such as `Ada,absent,absent`."""
    words = layout.words(cells)
    misshapen = len(cells) != layout.width or (not cells[0] and 0 not in layout.numeric)
    return layout.wordy(cells) and (misshapen or 2 * len(set(words)) > max(len(words), 2))


def _numbers_as_names(rows: list[Record], layout: Layout, report: Report) -> Record | None:
    """Take a first row of years, wavelengths or 0, 1, 2, if the other rows are no such series."""
    if len(rows) < 2:
        return None
    (line, first), (_, second) = rows[:2]
    top, *below = (
        np.array([number(cell, ".") or number(cell, ",") for cell in layout.numbers(cells)], float)
        for _, cells in rows
    )

    def stands_out(trait: Callable[[np.ndarray], bool]) -> bool:
        """The longer a series, the less it matters that some rows share its trait by chance."""
        chance = min((len(top) - 1) / 8, 0.4)
        return trait(top) and sum(map(trait, below)) <= chance * len(below)

    def ordered(row: np.ndarray) -> bool:
        return all(row[1:] > row[:-1]) or all(row[1:] < row[:-1])

    def even(row: np.ndarray) -> bool:
        return len(row) > 2 and ordered(row) and np.allclose(np.diff(row, 2), 0)

    whole = not re.search("[.,]", "".join(layout.numbers(first)))
    years = whole and all(abs(top - 1950) <= 250)
    series = even(top) or top.tolist() == [0, 1]
    largest = max(abs(row[1:]).max(initial=0) for row in below)
    cornered, took = not first[0] and second[0], f"Took line {line}, {shown(first)}, as"
    if named := (
        (whole and any(word[0].isalpha() for word in layout.words(first)))
        or (years and stands_out(lambda row: all(abs(row - 1950) <= 250) and ordered(row)))
        or (series and (cornered or (whole and stands_out(lambda row: all(row == row.round())))))
        or (len(top) > 2 and len(below) > 2 and ordered(top) and 2 * largest < min(top))
        or stands_out(lambda row: (len(row) > 5 and even(row)) or (len(row) > 11 and ordered(row)))
    ):
        report.doubts.append(f"{took} the names. Pass header=None if these numbers are data.")
    elif stands_out(even) or top[:3].tolist() == [0, 1, 2]:
        report.doubts.append(f"{took} data. Pass header={line} if it holds the names.")
    return rows[0] if named else None


def _fit_header(header: list[str], layout: Layout, rows: list[list[str]], report: Report) -> None:
    """Make the header as wide as the table. R writes no name above its row names."""
    if any(any(row[len(header) :]) for row in rows):
        labels = {row[0] for row in rows if row[0].isdecimal() or is_text(row[0])}
        if len(header) != layout.width - 1 or len(labels) < len(rows):
            raise TableError(
                f"the header {shown(header)} has {len(header)} names, but the rows from "
                f"line {layout.start} have {layout.width} cells. If decimal commas or spaces "
                "split cells, quote them or pass sep=. To leave the header out, pass header=None "
                "and skip= with its line."
            )
        report.notes.append("The header is one name short, so the first column is row names.")
        header.insert(0, "")
    while len(header) > layout.width and not header[-1]:
        header.pop()  # only the header ends in a separator
    layout.width = len(header)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
