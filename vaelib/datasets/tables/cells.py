"""What one cell means: a number in some spelling, a missing value, or text."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

# These mean "missing" in any column. The others do so only among numbers: "None" and "-" are
# ordinary answers in a column of text.
ALWAYS_MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>", "?"])
_MARKS = re.compile(
    r"|[-–—−?*._:]+|n[./]? ?[ad]\.?|k\. ?a\.|[-+]?nan|null|none|nil|missing|<na>|\\n"
    r"|#[a-z/0]+[!?]|#n/?[av]",  # a spreadsheet's errors, such as #DIV/0!
    re.IGNORECASE,
)
UNITS = r"[kcmnµμ]?(?:[gml]|L)|m?s|min|h|[hk]?Pa|[kM]?(?:Hz|Wh?)|m?V|°[CF]?|pp[mb]|lbs?|ft|EUR|USD"
_SYMBOL = r"[$€£¥₹%]"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋", "0123456789.,-+")
_SPACES = " \u00a0\u202f\u2009'’"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    mark = f"[{thousands}{_SPACES}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:,\d\d)+{mark}\d{{3}}"  # or Indian
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+−–])?(?P<before>{_SYMBOL})?\s?(?P<inner>(?(sign)|-?))"
        rf"(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})(?P<part>[{decimal}]\d*)?"
        rf"(?:(?:[eE]|[dD](?=[-+]))(?P<power>[-+]?\d+))?"
        r"(?P<trailing>(?(sign)|(?(power)|-?)))[ \u00a0\u202f]?"
        rf"(?P<after>(?(before)|(?:{_SYMBOL}|(?:{UNITS})(?<!\d[a-zA-Z]))?))(?(open)\))",  # not 5m
        re.ASCII,
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_PLAIN = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?", re.ASCII) for mark in ".,"}
_EITHER = re.compile(r"-?\d+(?:[.,]\d+)?", re.ASCII)
_RULE = re.compile(r"|[-=+:_|]{3}[-=+:_| ]*")
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)


def is_missing(cell: str) -> bool:
    return _MARKS.fullmatch(cell) is not None


def number(cell: str, decimal: str) -> str | None:
    """Spell `cell` as Python spells numbers, or return None if it is not one."""
    if _PLAIN[decimal].fullmatch(cell) or _INFINITY.fullmatch(cell):
        return cell.replace(",", ".")
    if not (
        match := _SPELLINGS[decimal].fullmatch(
            cell if cell.isascii() else cell.translate(_FULL_WIDTH)
        )
    ):
        return None
    negative = any(match.group("open", "inner", "trailing")) or match["sign"] not in (None, "+")
    return (
        ("-" if negative else "")
        + re.sub(r"\D", "", match["whole"])
        + (match["part"] or "").replace(",", ".")
        + (f"e{match['power']}" if match["power"] else "")
    )


def is_number(cell: str) -> bool:
    return bool(_EITHER.fullmatch(cell) or number(cell, ".") or number(cell, ","))


def unusual(cells: Iterable[str]) -> Iterator[str]:
    """Pass over the plainest numbers quickly, and yield the cells that need a closer look."""
    return filterfalse(_EITHER.fullmatch, cells)


def is_rule(cells: list[str]) -> bool:
    """Whether a record only draws a line, such as `-----` or Markdown's `|:--|---|`."""
    return all(map(_RULE.fullmatch, cells)) and sum(map(len, cells)) >= 5


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def symbols(cells: list[str]) -> set[str]:
    """The currencies, per cent signs and units among `cells`, which are numbers."""
    return set(re.findall(rf"{_SYMBOL}|(?:{UNITS})$", "\n".join(cells), re.MULTILINE))


def proven_decimals(cells: list[str]) -> set[str]:
    """The decimal marks that some cell demands: 0.5 demands a point, but 1.234 and 12 do not."""
    proven = set()
    for mark, other in ".,", ",.":
        if any(number(cell, other) is None and number(cell, mark) for cell in cells):
            proven.add(mark)
    return proven
