"""Split text into records of cells, and find the separator that does so."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .cells import is_missing, is_number
from .report import Report, TableError

Record = tuple[int, list[str]]  # the line that it starts on, counted from 1, and its cells

SPACES = " "  # any run of spaces and tabs
WIDE_SPACES = "  "  # two or more, so that cells may hold single ones
COMMENT = ("#", "//", "%")


def records(text: str, sep: str) -> Iterator[Record]:
    """Yield the records of `text`, whose lines end in a line feed."""
    lines: Iterator[str] = (match[0] for match in re.finditer(r".*\n", text))
    if sep == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif sep == WIDE_SPACES:
        lines = (re.sub(r"[ \t]{2,}|\t", "\t", line.strip()) + "\n" for line in lines)
    delimiter = "\t" if sep == WIDE_SPACES else sep
    taken: list[str] = []

    def remember(line: str) -> str:
        if not taken and line.startswith("# ") and line.count('"') % 2:
            line = line.replace('"', "")  # a comment's stray quote opens no cell
        taken.append(line)
        return line

    start = 1
    try:
        for cells in csv.reader(map(remember, lines), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
                # Left unchecked, one stray quote would swallow the rows after it.
                next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield start, [cell.strip() for cell in cells]
            start += len(taken)
            taken.clear()
    except csv.Error as error:
        raise TableError(
            f"line {start} opens a quote that is never closed properly, or holds a cell of over "
            f"{csv.field_size_limit():,} characters. Mend that line."
        ) from error


class _Trial(NamedTuple):
    """How well one separator splits the start of a file."""

    sep: str
    regular: int  # records with the commonest number of cells
    numbers: int  # cells of those records that are numbers
    share: float  # the same, as a share of the filled cells in rows with numbers


def find_separator(text: str, report: Report) -> str:
    """Choose the separator that gives regular rows with the most numbers in them."""
    lines = (match[0] for match in re.finditer(r".+\n", text))
    lines = (line for line in lines if line.strip() and not line.startswith(("# ", "##")))
    head, size = [], 0
    for line in islice(lines, 300):
        head.append(line)
        size += len(line)
        if size > 50_000 and len(head) > 20:
            break
    sample = "".join(head)[:1_000_000] + "\n"
    trials = [trial for sep in "\t;|," if (trial := _try(sample, sep))]
    best = max(trials, key=lambda trial: trial.numbers, default=None)
    if best and not best.numbers:
        best = max(trials, key=lambda trial: trial.regular)
    for sep in SPACES, WIDE_SPACES:
        spaced = _try(sample, sep)
        if spaced and spaced.numbers and (best is None or _beats(spaced, best)):
            best = spaced
    if best is None:  # one column, so any separator that the file lacks will do
        return next((sep for sep in ";\t|" if sep not in sample), ",")
    cells = [line.strip() for line in head[1:]]
    one_column = "," not in head[0] and all(is_number(c) or is_missing(c) for c in cells)
    if best.sep == "," and one_column:
        report.doubts.append(
            "Read as one column of numbers with commas in them, as the first line has no comma. "
            "Pass sep=',' if the commas separate columns."
        )
        return ";"
    return best.sep


def _beats(spaced: _Trial, best: _Trial) -> bool:
    """Spaces also occur inside cells, so they need the better evidence."""
    if spaced.regular == best.regular:
        return spaced.share > best.share and (best.sep == "," or not best.numbers)
    return spaced.regular > best.regular and spaced.share >= best.share


def _try(sample: str, sep: str) -> _Trial | None:
    if sep != WIDE_SPACES and sep not in sample:
        return None
    rows = []
    try:
        for _, cells in records(sample, sep):
            if cells:
                rows.append(cells)
    except TableError:
        pass  # the sample may end inside a quoted cell
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return None
    width = widths.most_common(1)[0][0]
    single = [row[0] for row in rows if len(row) == 1]
    if sum(map(is_number, single)) > widths.total():
        return None  # one column of numbers, under a name with this character in it
    regular = [row for row in rows if len(row) == width and any(map(is_number, row))]
    cells = [cell for row in regular for cell in row if cell]
    numbers = sum(map(is_number, cells))
    if not numbers and len(single) > widths.total():
        return None
    return _Trial(sep, widths[width], numbers, numbers / max(len(cells), 1))
