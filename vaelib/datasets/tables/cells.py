"""What one cell means: a number in some spelling, a missing value, or text."""

import re

# These mean "missing" in any column. The others do so only among numbers: "None" and "-" are
# ordinary answers in a column of text.
ALWAYS_MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>", "?"])
_MARKS = re.compile(
    r"|[-–—−?*._:]+|n[./]? ?[ad]\.?|k\. ?a\.|[-+]?nan|null|none|nil|missing|<na>|\\n"
    r"|#[a-z/0]+[!?]|#n/?[av]",  # a spreadsheet's errors, such as #DIV/0!
    re.IGNORECASE,
)
_SYMBOL = r"[$€£¥₹%]"
_SPACES = " \u00a0\u202f\u2009'’"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    mark = f"[{thousands}{_SPACES}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:,\d\d)+{mark}\d{{3}}"  # or Indian
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+−–])?(?P<before>{_SYMBOL})?\s?(?P<inner>(?(sign)|-?))"
        rf"(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})(?P<part>[{decimal}]\d*)?"
        rf"(?:(?:[eE]|[dD](?=[-+]))(?P<power>[-+]?\d+))?"
        rf"[ \u00a0\u202f]?(?P<after>(?(before)|{_SYMBOL}?))(?(open)\))",
        re.ASCII,
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_PLAIN = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?", re.ASCII) for mark in ".,"}
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)


def is_missing(cell: str) -> bool:
    return _MARKS.fullmatch(cell) is not None


def number(cell: str, decimal: str) -> str | None:
    """Spell `cell` as Python spells numbers, or return None if it is not one."""
    if _PLAIN[decimal].fullmatch(cell) or _INFINITY.fullmatch(cell):
        return cell.replace(",", ".")
    if not (match := _SPELLINGS[decimal].fullmatch(cell)):
        return None
    negative = match["open"] or match["inner"] or match["sign"] not in (None, "+")
    return (
        ("-" if negative else "")
        + re.sub(r"\D", "", match["whole"])
        + (match["part"] or "").replace(",", ".")
        + (f"e{match['power']}" if match["power"] else "")
    )


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def symbols(cells: list[str]) -> set[str]:
    """The currency and per cent signs among `cells`."""
    return set(re.findall(_SYMBOL, "".join(cells)))


def proven_decimals(cells: list[str]) -> set[str]:
    """The decimal marks that some cell demands: 0.5 demands a point, but 1.234 and 12 do not."""
    proven = set()
    for mark, other in ".,", ",.":
        if any(number(cell, other) is None and number(cell, mark) for cell in cells):
            proven.add(mark)
    return proven
