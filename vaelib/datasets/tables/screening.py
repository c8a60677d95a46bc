"""Tell the columns that only name, count, date or describe rows from those that measure them."""

import re
from collections.abc import Hashable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .cells import is_text
from .report import listed

_IDENTIFIER = re.compile(
    r"index|idx|id .+|(.+ )?(identifier|zip|(zip|post|postal) ?code|phone"
    r"|(uu?|gu|p|user|customer|patient|subject|student|sample|record|item|movie)?id(num)?)"
)
_NUMBERED = re.compile(r"(.+ )?(no|nr|num|number|code|row|key|index|idx)")  # or a measurement
_DATED = re.compile(r"(?<!to )\b(date|datum|fecha|dob|datetime|timestamp)\b")
_DAY_COUNTS = (1e4, 8e4), (1.8e7, 2.2e7), (5e8, 4e9), (5e11, 4e12)  # Excel, 20240131, Unix s, ms
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|\d{{4}}-\d\d|(\d\d?\.?[- ])?{_MONTH}[- ][\d, ]+)"
    r"([T ,]+\d\d?:\d\d.*)?|\d\d?:\d\d:\d\d[.\d]*"
)


class Finding(NamedTuple):
    kind: Literal["row numbers", "identifiers", "dates", "free text"]
    why: str


def screen_columns(table: pd.DataFrame) -> dict[Hashable, Finding]:
    """Find the row numbers, identifiers, dates and free text among a DataFrame's columns."""
    findings: dict[Hashable, Finding | None] = {}
    for position, (name, column) in enumerate(table.items()):
        spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", str(name)).lower()
        words, present = " ".join(re.findall(r"[^\W_]+", spaced)), column.dropna()
        if column.dtype.kind in "mM":
            findings[name] = Finding("dates", "it holds times")
        elif column.dtype.kind in "iuf":
            findings[name] = _screen_numbers(words, present.to_numpy(float), first=position == 0)
        elif len(present):
            findings[name] = _screen_text(words, present.astype(str))
    return {name: found for name, found in findings.items() if found}


def _screen_text(words: str, cells: pd.Series) -> Finding | None:
    distinct = cells.unique()
    sample = distinct[:200]
    if sum(bool(_DATE.fullmatch(cell)) for cell in sample) >= 0.8 * len(sample):
        return Finding("dates", "its values are written as dates or times")
    if _IDENTIFIER.fullmatch(words):
        return Finding("identifiers", "its name says so")
    if len(cells) < 10 or 2 * len(distinct) <= len(cells):
        return None
    if 0 < 2 * len(texts := [*filter(is_text, sample)]) < len(sample):
        return Finding("free text", f"it is mostly numbers, but also holds {listed(texts, 3)}")
    wordy = np.median([len(cell.split()) for cell in sample]) > 3
    why = f"it has {len(distinct):,} different values in {len(cells):,} rows"
    return Finding("free text" if wordy else "identifiers", why)


def _screen_numbers(words: str, values: np.ndarray, first: bool) -> Finding | None:
    if not len(values := values[np.isfinite(values)]):
        return None
    if _DATED.search(words) and any(a <= np.median(values) <= b for a, b in _DAY_COUNTS):
        return Finding("dates", "its name and its size suit dates written as numbers")
    if (values != np.round(values)).any():
        return None
    steps, numbered = np.diff(values), _NUMBERED.fullmatch(words)
    if len(values) >= 5 and (steps == 1).all():
        return Finding("row numbers", "it counts up by one")
    if _IDENTIFIER.fullmatch(words):
        return Finding("identifiers", "its name says so")
    if len(values) >= 5 and numbered and np.mean(steps == 1) >= 0.6 and np.ptp(values) > 1:
        return Finding("row numbers", "it counts up by one, with gaps or fresh starts")
    distinct = len(pd.unique(values)) / len(values)
    unnamed = re.fullmatch(r"(column |unnamed )?\d*", words)
    if len(values) >= 20 and distinct == 1:  # fewer measurements often differ by chance
        steady = unnamed or np.median(steps) == steps.min()  # unlike a sorted measurement
        if (steps > 0).all() and (numbered or (first and steady)):
            return Finding("row numbers", "it always rises")
        if numbered or np.ptp(values) == len(values) - 1:
            return Finding("identifiers", "it numbers the rows, out of order")
    if first and unnamed and distinct > 0.9 and np.median(values) >= 100_000:
        return Finding("identifiers", "it comes first, unnamed, with large and varied numbers")
    return None
