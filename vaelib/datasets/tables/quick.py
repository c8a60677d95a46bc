"""The quick way through a long file whose rows are all regular: pandas' parser."""

import io
import re
import warnings

import numpy as np
import pandas as pd

from .body import Body, is_footer
from .cells import ALWAYS_MISSING, proven_decimals
from .header import Layout
from .records import SPACES, Record, records


def gather_quickly(
    text: str, sep: str, head: list[Record], layout: Layout, decimal: str | None
) -> Body | None:
    """Let pandas parse a long, regular table. Return None at any sign that it is not one.

    Columns of plain numbers come back as numbers, and the others as cells, just as from `gather`.
    """
    rows = [cells for line, cells in head if line >= layout.start]
    if len(sep) > 1 or not sep.isascii() or not rows:
        return None
    if any(len(cells) != layout.width for cells in rows):
        return None
    sample = {c: list({cells[c] for cells in rows}) for c in layout.numeric if c < layout.width}
    proven = {decimal} if decimal else set().union(*map(proven_decimals, sample.values()))
    mark = min(proven, default=".")
    if len(proven) > 1 or mark == sep:
        return None
    is_plain = re.compile(rf"(?!0\d)[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?").fullmatch
    plain = [c for c, cells in sample.items() if all(map(is_plain, set(cells) - ALWAYS_MISSING))]
    offset = 0
    for _ in range(layout.start - 1):
        offset = text.index("\n", offset) + 1
    end = len(text)
    while text[end - 1] == "\n":
        end -= 1
    body = text[offset:end].encode()
    try:
        with warnings.catch_warnings(action="error"):
            frame = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if sep == SPACES else sep,
                decimal=mark,
                header=None,
                dtype=dict.fromkeys(set(range(layout.width)).difference(plain), object),
                na_values=dict.fromkeys(plain, ALWAYS_MISSING),
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
    except (ValueError, OverflowError, pd.errors.DtypeWarning):
        return None
    columns = [frame[c].to_numpy() for c in frame]
    if len(columns) != layout.width or any(columns[c].dtype.kind not in "if" for c in plain):
        return None
    _, last = next(records(body[body.rfind(b"\n") + 1 :].replace(b'"', b"").decode() + "\n", sep))
    if is_footer(last, layout) or _irregular(body, sep, columns, plain, bool(proven)):
        return None
    return columns, range(layout.start, layout.start + len(frame))


def _irregular(
    body: bytes, sep: str, columns: list[np.ndarray], plain: list[int], proven: bool
) -> bool:
    """Look for what pandas passes over in silence."""
    if not plain or (b'"' in body and body.count(b"\n") + 1 != len(columns[0])):
        return True  # a quoted line break, or a stray quote
    numbers = [columns[c] for c in plain]
    numberless = np.logical_and.reduce([np.isnan(column) for column in numbers[:50]]).any()
    if numberless and re.search(rb'\n[%s \t"]*(?:[\n%%/]|$)' % re.escape(sep.encode()), body):
        return True  # an empty row or a comment
    last = columns[-1]
    gaps = (last == "").any() if last.dtype == object else np.isnan(last).any()
    if gaps and body.count(sep.encode()) != len(last) * (len(columns) - 1):
        return True  # a short row
    if b"#" in body and re.search(rb"\n#", body):
        return True
    whole = [c for c in numbers if not (c[:1000] > np.floor(c[:1000])).any()]
    if any(np.nanmax(np.abs(column), initial=0) >= 2**53 for column in whole):
        return True  # digits that a float cannot hold
    if not proven and any((column > np.floor(column)).any() for column in numbers):
        return True  # the first decimal mark comes late, and may separate thousands
    return bool(whole) and _has_leading_zero(body, sep)


def _has_leading_zero(body: bytes, sep: str) -> bool:
    edge = re.escape(sep.encode()) + rb'\n\t "'
    return re.search(rb"0(?<![^%s]0)\d+(?![^%s])" % (edge, edge), body) is not None
