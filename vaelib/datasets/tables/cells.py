"""What one cell means: a number in some spelling, a missing value, or text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse

UNITS = r"[kcmnµμ]?(?:[gml]|L)|m?s|min|h|[hk]?Pa|[kM]?(?:Hz|Wh?)|m?V|°[CF]?|pp[mb]|lbs?|ft"
_CURRENCY = (
    r"[A-Z]{0,3}[$£¥¢€₠-₿]|(?:kr\.?|zł|Kč|Rs\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|BRL"
    r"|CAD|NZD|AUD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|MXN|ZAR|KRW|TRY|RUB)(?!\d+$)"
)
# How statistical offices mark a value as provisional, estimated and so on. A billion is no flag.
_FLAG = r"(?!bn)[bcdefnpruz]{1,2}|[*†#]+"
# A currency stands before or after a number, a unit or a flag after it.
_AFFIX = re.compile(
    rf"(?=[^\d.,])(?:(?:^|(?<=^[-+−–(]))({_CURRENCY}|%)\s*"
    rf"|(?<=[-\d)])\s*({_CURRENCY}|%|{UNITS}|{_FLAG})(?=\)?$))"
)
_LABEL = re.compile(rf"\d+(?:[a-zA-Z]|(?:{_FLAG})(?<=[a-z]))")  # such as 5m, 3b or 2nd

# These mean "missing" in any column. The others do so only among numbers: "None" and "-" are
# ordinary answers in a column of text.
ALWAYS_MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>", "?"])
MISSING = re.compile(
    rf"|[-–—−?*._:]+|: ?(?:{_FLAG})|n[./]? ?[ad]\.?|k\. ?a\.|[-+]?nan|null|none|nil|missing|<na>"
    r"|\\n|#[a-z/0]+[!?]|#n/?[av]",  # a spreadsheet's errors, such as #DIV/0!
    re.IGNORECASE,
)
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋−–", "0123456789.,-+--")


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    mark = f"[{thousands} \u00a0\u202f\u2009'’]"
    grouped = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:,\d\d)+{mark}\d{{3}}"  # or Indian
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+])? ?(?=[{decimal}]?\d)"
        rf"(?P<whole>\d*|{grouped})(?P<part>[{decimal}]\d*)?"
        r"(?:(?:[eE]|[dD](?=[-+]))(?P<power>[-+]?\d+)|(?(sign)|(?P<trailing>-)))?(?(open)\))",
        re.ASCII,
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_PLAIN = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?|(?i:[-+]?inf(inity)?)", re.A) for mark in ".,"}
_EITHER = re.compile(r"-?\d+(?:[.,]\d+)?", re.ASCII)
_RULE = re.compile(r"|[-=+:_|]{3}[-=+:_| ]*")


def number(cell: str, decimal: str) -> str:
    """Spell `cell` as Python spells numbers, or as nothing if it is not one."""
    if _PLAIN[decimal].fullmatch(cell):
        return cell.replace(",", ".")
    bare = _AFFIX.sub("", cell if cell.isascii() else cell.translate(_FULL_WIDTH))
    if bare == "-" and re.search(_CURRENCY, cell):
        return "0"  # as accountants write it
    if not (match := _SPELLINGS[decimal].fullmatch(bare)) or _LABEL.fullmatch(cell):
        return ""
    return (
        ("-" if match["open"] or match["trailing"] or match["sign"] == "-" else "")
        + re.sub(r"\D", "", match["whole"])
        + (match["part"] or "").replace(",", ".")
        + (f"e{match['power']}" if match["power"] else "")
    )


def affixes(cells: Iterable[str]) -> tuple[list[str], list[str]]:
    """The currencies or units, and the flags, that stand beside the numbers in `cells`."""
    shapes = set("\0".join(cells).translate(str.maketrans("023456789", "1" * 9)).split("\0"))
    found = {"".join(groups) for shape in shapes for groups in _AFFIX.findall(shape)}
    flags = set(filter(re.compile(_FLAG).fullmatch, found))
    return sorted(found - flags), sorted(flags)


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    return bool(_EITHER.fullmatch(cell) or number(cell, ".") or number(cell, ","))


def is_text(cell: str) -> bool:
    return not is_number(cell) and not MISSING.fullmatch(cell)


def is_rule(cells: list[str]) -> bool:
    """Whether a record only draws a line, such as `-----` or Markdown's `|:--|---|`."""
    return all(map(_RULE.fullmatch, cells)) and sum(map(len, cells)) >= 5


def unusual(cells: Iterable[str]) -> Iterator[str]:
    """Pass over the plainest numbers quickly, and yield the cells that need a closer look."""
    return filterfalse(_EITHER.fullmatch, cells)


def mostly_numbers(cells: Sequence[str]) -> bool:
    odd = [*unusual(cells)]
    return len(cells) - len(odd) + sum(map(is_number, odd)) >= max(sum(map(is_text, odd)), 1)


def proven_marks(cells: list[str]) -> set[str]:
    """The decimal marks that some cell demands: 0.5 does, but 1.234, 12 and `2020,` do not."""
    return {
        mark
        for mark, other in (".,", ",.")
        if any(mark in c[:-1] and number(c, mark) and not number(c, other) for c in cells)
    }
