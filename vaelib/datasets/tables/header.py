"""Find, in a table's first records, the column names and where the data start."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Literal

from .cells import UNITS, is_number, is_rule, is_text, number
from .records import COMMENT, Record
from .report import Report, TableError, on_lines, quoted

Header = int | Literal["infer"] | None

_UNIT = re.compile(rf"[(\[].*[)\]]|.*[/°%µμ²³$€£].*|[AJNK]|years?|days?|{UNITS}")


@dataclass
class Layout:
    width: int  # the cells in a row of data
    numeric: list[int]  # the columns that mostly hold numbers
    header: list[str] | None = None
    start: int = 1  # the first line of data

    def count(self, cells: list[str]) -> tuple[int, int]:
        """How many numbers, and how many words, a record has in the numeric columns."""
        found = [cells[column] for column in self.numeric if column < len(cells)]
        return sum(map(is_number, found)), sum(map(is_text, found))

    def is_comment(self, cells: list[str]) -> bool:
        """Tell `# a remark` from a row that begins with `#N/A` or with a colour such as `#fff`."""
        if not (cells and cells[0].startswith(COMMENT) and (cells[0] == "//" or is_text(cells[0]))):
            return False
        numbers, words = self.count(cells)
        spaced = cells[0].startswith("# ") and not any(cells[1:])
        return spaced or len(cells) != self.width or 0 in self.numeric or words > numbers


def find_layout(head: list[Record], header: Header, spaced: bool, report: Report) -> Layout:
    """Lay out a table from its first records. `spaced` says that spaces separate its cells."""
    head = [record for record in head if any(record[1]) and not is_rule(record[1])]
    if not head:
        raise TableError("it is empty.")
    if isinstance(header, int):
        names = dict(head).get(header)
        if names is None:
            raise TableError(f"header={header} points at no names. Lines count from 1.")
        layout = _measure([cells for line, cells in head if line > header] or [names])
        layout.header, layout.start = names, header + 1
    else:
        layout = _measure([cells for _, cells in head])
        if header == "infer":
            header = _infer(head, layout, spaced, report)
    above = [record for record in head if record[0] < (header or layout.start)]
    if above:
        lines = on_lines([line for line, _ in above])
        message = f"Set aside above the table: {lines}, starting {quoted(_join(above[0][1]))}."
        if any(layout.count(cells)[0] and not layout.is_comment(cells) for _, cells in above):
            report.doubts.append(f"{message} Pass header=None, or another line, to keep more.")
        else:
            report.notes.append(message)
    if layout.header is None:
        report.notes.append("No header was read, so the columns are numbered.")
    else:
        _fit_header(layout, [cells for line, cells in head if line >= layout.start], report)
    return layout


def _measure(rows: list[list[str]]) -> Layout:
    """Describe the typical row, giving titles and comments no say."""
    rows = [row for row in rows if not row[0].startswith(COMMENT)] or rows
    counted = [row for row in rows if any(map(is_number, row))] or rows
    width = Counter(map(len, counted[len(counted) // 3 :])).most_common(1)[0][0]
    columns = zip_longest(*(row[:width] for row in counted[-50:]), fillvalue="")
    numeric = [
        index
        for index, column in enumerate(columns)
        if sum(map(is_number, column)) >= max(sum(map(is_text, column)), 1)
    ]
    return Layout(width, numeric)


def _infer(head: list[Record], layout: Layout, spaced: bool, report: Report) -> int | None:
    """Fill in the layout's header and start, and return the header's line."""
    used = sorted(_filled(cells) for _, cells in head)[len(head) * 3 // 4]

    def spans(cells: list[str]) -> bool:
        if spaced:
            return len(cells) == layout.width or (len(cells) == layout.width - 1 and used > 2)
        corner = not cells[0] and len(cells) == layout.width == 2
        return 2 * _filled(cells) > min(used, layout.width) or corner

    def is_data(cells: list[str]) -> bool:
        numbers, words = layout.count(cells)
        return spans(cells) and numbers >= words and numbers > 0 and not layout.is_comment(cells)

    def is_names(cells: list[str]) -> bool:
        numbers, words = layout.count(cells)
        return (words > numbers or not layout.numeric) and spans(cells)

    first = next((i for i, (_, cells) in enumerate(head) if is_data(cells)), len(head))
    first = _after_settings(head, first, layout)
    above = [(line, cells) for line, cells in head[:first] if not layout.is_comment(cells)]
    named = [record for record in above if is_names(record[1])]
    chosen = None
    if named:
        units = [r for r in above if r[0] > named[0][0] and _is_units(r[1], layout)]
        chosen = _choose_names([r for r in named if r not in units], units, layout, report)
    elif above and not spaced and _filled(above[-1][1]) > 1 and all(map(is_text, above[-1][1])):
        chosen = above[-1]  # too few names, which is reported below
    elif comments := [record for record in head[:first] if layout.is_comment(record[1])]:
        line, (mark, *rest) = comments[-1]  # as numpy.savetxt writes it, or a column named "#"
        bare = mark.lstrip("#%/ ")
        if not spaced and mark.startswith(("%", "# of ")):
            bare = mark  # part of the name, as in "% fat"
        names = rest if spaced and not bare else [bare or mark, *rest]
        if len(names) == layout.width and is_names(names):
            chosen = line, names
    if chosen is None and first < len(head) and _numbers_are_names(head[first:], layout, report):
        chosen = head[first]
    if chosen is None:
        rows = (line for line, cells in above if _could_be_row(cells, layout))
        layout.start = next(rows, head[min(first, len(head) - 1)][0])
        return None
    layout.header, layout.start = chosen[1], max(layout.start, chosen[0] + 1)
    return chosen[0]


def _could_be_row(cells: list[str], layout: Layout) -> bool:
    """Above a table without names, tell a row with gaps from a title."""
    numbers, words = layout.count(cells)
    if numbers:
        return numbers >= words or len(cells) == layout.width
    return len(cells) == layout.width and not words and (_filled(cells) > 1 or layout.width == 1)


def _after_settings(head: list[Record], first: int, layout: Layout) -> int:
    """Step over lines such as `Gain,20`, which an instrument writes above the header."""
    for index in range(first, min(len(head) - 1, 100)):
        numbers, words = layout.count(head[index][1])
        if words > 1 and not numbers and not layout.is_comment(head[index][1]):
            if _filled(head[index][1]) >= _filled(head[index + 1][1]):
                clean = (i for i in range(index, len(head)) if layout.count(head[i][1])[0])
                return next(clean, first)
        elif numbers and (not words or _filled(head[index][1]) > 3):
            break
    return first


def _choose_names(
    named: list[Record], units: list[Record], layout: Layout, report: Report
) -> Record:
    """Pick the names among rows of words: titles come before them, and units after."""
    if not layout.numeric:
        return named[0]
    if len(layout.numeric) == 1 and layout.width > 1:  # "Ada,unknown" is a row of data
        named = [b for a, b in pairwise([(-1, [""]), *named]) if b[0] > a[0] + 1]
    chosen = named[-1]
    rivals = [chosen]  # rows of words, one above another, that could each be the names
    for back, (line, cells) in enumerate(reversed([] if units else named[:-1]), 1):
        prose = len(cells) < 4 and len(" ".join(cells).split()) > len(cells) + 2
        if line + back != chosen[0]:
            break
        if not prose and len(set(cells) - {""}) >= len(set(chosen[1]) - {""}):
            rivals.insert(0, (line, cells))
    if len(rivals) > 1:
        chosen = rivals[0 if layout.width > 1 else -1]
        others = [record for record in named if record[0] >= rivals[0][0] and record != chosen]
        report.doubts.append(
            f"Took the names from line {chosen[0]}, and set aside "
            f"{on_lines([line for line, _ in others])}, starting {quoted(_join(others[0][1]))}. "
            "Pass header= with a line number to choose."
        )
    for line, cells in units:
        if line > chosen[0]:
            report.notes.append(f"Set aside as units: line {line}, {quoted(_join(cells))}.")
    layout.start = max(line for line, _ in named + units) + 1
    return chosen


def _is_units(cells: list[str], layout: Layout) -> bool:
    found = [bool(_UNIT.fullmatch(cell)) and len(cell) < 12 for cell in cells if is_text(cell)]
    return 2 * sum(found) > len(found) and not layout.count(cells)[0]


def _numbers_are_names(rows: list[Record], layout: Layout, report: Report) -> bool:
    """Decide whether a first row with numbers in it, such as years or 0, 1, 2, is the header."""
    (line, first), others = rows[0], [cells for _, cells in rows[1:50]]
    if not others:
        return False
    columns = [c for c in layout.numeric if c < len(first) and is_number(first[c])]
    values = _values(first, columns)
    below = [_values(cells, columns) for cells in others]
    words = [first[c] for c in layout.numeric if c < len(first) and is_text(first[c])]
    worded = any(word[0].isalpha() for word in words) and all(v.is_integer() for v in values)
    steps = {round(b - a, 9) for a, b in pairwise(values)}
    years = all(v.is_integer() and 1700 <= v <= 2200 for v in values) and 0 not in steps
    even = len(steps) == 1 and min(steps) > 0 and (len(values) > 2 or values == [0, 1])
    if years:
        unusual = not any(1700 <= v <= 2200 for row in below for v in row[:1] + row[-1:])
    elif even:
        whole = all(v.is_integer() for v in values) and not re.search("[.,]", "".join(first))
        fractional = sum(not v.is_integer() for row in below for v in row)
        apart = len(values) > 3 and all(v < values[0] for row in below for v in row)
        unusual = apart or (whole and 2 * fractional > len(below) * len(values))
    else:
        unusual = False
    if len(values) > 2 and len(below) > 2 and _is_ordered(values):  # wavelengths, doses, times
        above = all(2 * abs(v) < min(values) for row in below for v in row[-len(values) + 1 :])
        unusual |= above or (len(values) >= 12 and not any(map(_is_ordered, below)))
    shown = quoted(_join(first))
    if worded or unusual or (even and not first[0] and others[0][0]):
        report.doubts.append(
            f"Took line {line}, {shown}, as the names, though it holds numbers. "
            "Pass header=None if it is data."
        )
        return True
    if even and values[:3] == [0, 1, 2]:
        report.doubts.append(
            f"Took line {line}, {shown}, as data. Pass header={line} if it holds the names."
        )
    return False


def _is_ordered(values: list[float]) -> bool:
    rising = sorted(set(values))
    return values in (rising, rising[::-1])


def _values(cells: list[str], columns: list[int]) -> list[float]:
    spelled = (number(cells[c], ".") or number(cells[c], ",") for c in columns if c < len(cells))
    return [float(text) for text in spelled if text]


def _fit_header(layout: Layout, rows: list[list[str]], report: Report) -> None:
    """Make the header as wide as the table. R writes no name above its row names."""
    assert layout.header is not None
    header = layout.header
    typical = [row for row in rows if len(row) == layout.width]
    if len(header) < layout.width and any(any(row[len(header) :]) for row in typical):
        labels = [row[0] for row in typical]
        row_names = len(set(labels)) == len(labels) and all(map(_is_label, labels))
        if len(header) != layout.width - 1 or not row_names:
            raise TableError(
                f"the header {quoted(_join(header))} has {len(header)} names, but the rows from "
                f"line {layout.start} have {layout.width} cells. If decimal commas or spaces "
                "split cells, quote them or pass sep=. To leave the header out, pass header=None "
                "and skip= with its line."
            )
        report.notes.append("The header is one name short, so the first column is row names.")
        layout.header = ["", *header]
        return
    while len(header) > layout.width and not header[-1]:
        header.pop()  # only the header ends in a separator
    layout.width = len(header)


def _is_label(cell: str) -> bool:
    return cell.isdecimal() or is_text(cell)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _join(cells: list[str]) -> str:
    return " ".join(filter(None, cells))
