"""Split text into records of cells, and find the separator that does so."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from statistics import multimode

import numpy as np

from .cells import is_number, is_text, mostly_numbers, unusual
from .report import Record, Report, TableError, check_size

SPACES = " "  # any run of spaces and tabs
WIDE_SPACES = "  "  # two or more, so that cells may hold single ones
# A number or a quote beside what could be a separator. A single space counts only among numbers.
_JOINED = re.compile(r'[\d"]( *[\t;|,]|  )|([\t;|,] *|  )[-."]?\d|^[-\d.,]+ [-\d., ]+$|" | "')
_PAIR = re.compile(r"(^| )[-\d.,]*\d -?[\d.,]+( |$)")  # of numbers, with one space between


class Text:
    """UTF-8 lines that each end in a line feed, with one separator between their cells.

    A carriage return stands for a line break within a sheet's cell, so that a row is one line.
    """

    def __init__(self, data: bytes, sep: str) -> None:
        self.spaced = sep in (SPACES, WIDE_SPACES)
        if self.spaced and b"\xa0" in data:  # copied from a web page; one alone may join digits
            data = re.sub(rb"(?:\xc2\xa0| ){2,}", b"  ", data)
        if sep == SPACES:
            data = data.replace(b"\t", b" ")
        elif sep == WIDE_SPACES:
            data = b"\n".join(map(bytes.strip, data.split(b"\n")))
        if len(sep.encode()) > 1:  # pandas is quick only with a separator of one byte
            gap = rb"[ \t]{2,}|\t" if self.spaced else sep.encode()
            data, sep = re.sub(rb'("[^"\n]*")|' + gap, lambda m: m[1] or b"\t", data), "\t"
        self.data, self.sep = data, sep
        feeds = np.frombuffer(data, np.uint8) == ord("\n")
        check_size(lines=int(np.count_nonzero(feeds)))
        self.ends = np.r_[0, np.flatnonzero(feeds) + 1]  # the position after each line, from 1
        self.continued: set[int] = set()  # the lines found to start inside a quoted cell

    def records(self, starts: Iterable[int] | None = None) -> Iterator[Record]:
        """Yield the records that start on these lines, or else all of them."""
        for start in range(1, len(self.ends)) if starts is None else starts:
            if start in self.continued:
                continue
            try:
                reader = csv.reader(self._lines(start), delimiter=self.sep, skipinitialspace=True)
                cells = next(reader)
                if reader.line_num > 1 or (cells and cells[-1].endswith("\n")):
                    # Left unchecked, one stray quote would swallow the rows after it.
                    next(csv.reader(self._lines(start), reader.dialect, strict=True))
                    self.continued.update(range(start + 1, start + reader.line_num))
            except csv.Error as error:
                raise TableError(
                    f"line {start} opens a quote that is never closed properly, or holds a cell "
                    f"of over {csv.field_size_limit():,} characters. Mend that line."
                ) from error
            yield start, list(map(str.strip, cells))

    def _lines(self, start: int) -> Iterator[str]:
        for index in range(start, len(self.ends)):
            line = self.data[self.ends[index - 1] : self.ends[index]].decode().replace("\r", "\n")
            if index == start and line.startswith("# ") and line.count('"') % 2:
                line = line.replace('"', "")  # a comment's stray quote opens no cell
            yield line.strip() + "\n" if self.sep == SPACES else line

    def widths(self) -> np.ndarray:
        """Count the cells of all lines at once. A line with an unpaired quote gets 0."""
        codes = np.frombuffer(self.data, np.uint8)
        gaps, paired = codes == ord(self.sep), np.ones(1, bool)
        first = ~gaps[self.ends[:-1]] | (self.sep != SPACES)  # leading spaces end no cell
        if self.sep == SPACES:
            gaps[:-1] &= codes[1:] > ord(" ")
        if b'"' in self.data:  # separators between a pair of quotes do not count
            quotes = np.flatnonzero(codes == ord('"'))
            counts = np.diff(np.searchsorted(quotes, self.ends))
            paired = counts & 1 == 0
            quotes = quotes if paired.all() else quotes[paired.repeat(counts)]
            runs = np.diff(np.r_[0, quotes, len(codes)])
            gaps &= np.tile([True, False], len(runs))[: len(runs)].repeat(runs)
        widths = np.add.reduceat(gaps.view(np.uint8), self.ends[:-1], dtype=np.uint32) + first
        return np.r_[0, widths * paired]

    def only(self, wanted: np.ndarray, heading: str) -> bytes:
        """A heading, and the lines for which `wanted`, indexed by a line's number, is true."""
        runs = self.ends[np.flatnonzero(np.diff(wanted, append=False))].reshape(-1, 2)
        parts = (memoryview(self.data)[start:stop] for start, stop in runs)
        return b"".join([f"{heading}\n".encode(), *parts])


def typical_width(rows: list[list[str]]) -> int:
    """The commonest number of cells, away from the titles at the top."""
    widths = list(map(len, rows))
    return max(multimode(widths[len(rows) // 3 :]), key=widths.count, default=0)


def find_separator(data: bytes, report: Report) -> str:
    """Choose the separator that gives regular rows, and leaves no numbers joined together."""
    lines = (match[0] for match in re.finditer(rb"(?m)^(?!#[ #]|[ \t]*$).+\n", data))
    head = list(islice(lines, 20))
    head += islice(lines, min(280, 1_000_000 // sum(map(len, head), 1)))
    sample = b"".join(head)
    splits = {sep: _regular_rows(sample, sep) for sep in (*"\t;|,", SPACES, WIDE_SPACES)}
    best = max(splits, key=lambda sep: len(splits[sep]) * (1.01 - _share(_JOINED, splits[sep])))
    if not splits[best]:  # one column, so any separator that the file lacks will do
        return next((sep for sep in "\t;|" if sep.encode() not in sample), ",")
    # Wide gaps that suit as many rows outrank single spaces, unless those stand between numbers.
    wide = max("\t", WIDE_SPACES, key=lambda sep: len(splits[sep]))
    rows, finer = splits[wide], splits[SPACES]
    if best == SPACES and len(rows) >= len(finer) and rows != finer and not _share(_PAIR, rows):
        if len(rows) == len(finer) and wide == WIDE_SPACES:
            report.doubts.append("Single spaces were kept in cells. Pass sep=' ' to split at them.")
        return wide
    if best == SPACES and splits["\t"] == finer[1:] != [] and any(map(is_number, finer[0])):
        report.doubts.append("Only the first row has no tabs. If it is a title, pass sep='\\t'.")
    # Lines such as `12,5` are two columns or one, unless a line such as `x,y` tells.
    top = data[:5000].decode(errors="ignore").split("\n")
    tells = (re.search(",[^ ]", line) and is_text(line) for line in top)
    if best == "," and not any(tells) and mostly_numbers(top):
        above = [b",", *takewhile(lambda line: not is_number(line.decode().strip()), head)]
        best, other = (",", ";") if b"," in above[-1] else (";", ",")
        read = "several numbers, not one" if best == "," else "one number, not several"
        report.doubts.append(f"Read each line as {read}. If that is wrong, pass sep={other!r}.")
    return best


def _regular_rows(sample: bytes, sep: str) -> list[list[str]]:
    """The rows of the typical width, or none if `sep` does not divide the sample into columns."""
    rows: list[list[str]] = []
    if sep.encode() in sample or (sep == WIDE_SPACES and re.search(rb"[\t\xa0]", sample)):
        with suppress(TableError):  # the sample may end inside a quoted cell
            rows.extend(cells for _, cells in Text(sample, sep).records())
    width = typical_width([row for row in rows if re.search(r"\d", "".join(row))] or rows)
    regular = [row for row in rows if len(row) == width > 1]
    numeric = any(is_number(cell) for row in regular[-30:] for cell in row[:100])
    return regular if numeric or sep[0] != " " else []


def _share(joined: re.Pattern[str], rows: list[list[str]]) -> float:
    """The share of the last rows' cells that seem to be several, joined together."""
    cells = [cell for row in rows[-30:] for cell in row[:100]] or [""]
    return sum(not is_number(cell) for cell in filter(joined.search, unusual(cells))) / len(cells)
