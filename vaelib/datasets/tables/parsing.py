"""Have pandas split the rows into columns, and type those where it cannot go wrong."""

import io
import re
import warnings

import numpy as np
import pandas as pd

from .cells import ALWAYS_MISSING
from .header import Layout
from .records import Text

# Before 3.1, pandas' usual converter rounds the last digit wrongly, and makes a tiny number 0.
_EXACTLY = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


def parse(text: Text, wanted: np.ndarray, layout: Layout) -> list[np.ndarray]:
    """The columns of the `wanted` lines: as cells, or if they hold plain numbers, as numbers."""
    sep, positions, proven = text.sep, range(layout.width), layout.decimals
    data = text.only(wanted, heading=sep.join(map(str, positions)))
    mark = "," if proven == {","} and sep != "," else "."
    # Until some cell settles it, the mark may separate thousands.
    settled = proven == {mark} or (sep == "," and not proven) or mark.encode() not in data
    plain = set(layout.numeric).intersection(positions)
    gaps = [gap for gap in ALWAYS_MISSING if gap[:1].encode() in data]  # each costs pandas time
    while True:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=sep,
                decimal=mark,
                usecols=positions,
                index_col=False,
                dtype=dict.fromkeys(set(positions) - plain, object),
                na_values={str(index): gaps for index in plain},
                keep_default_na=False,
                skipinitialspace=b" " in data,
                **_EXACTLY,
            )
        columns = [column.to_numpy() for _, column in frame.items()]
        typed = {i for i in plain if columns[i].dtype.kind in ("if" if settled else "i")}
        # Whole numbers may have lost leading zeros or last digits, and empty columns their marks.
        if whole := {i for i in typed if not (columns[i] > np.floor(columns[i])).any()}:
            padded = _has_padding(data, sep, mark)
            typed -= {i for i in whole if padded or not np.fmax.reduce(abs(columns[i])) < 2**53}
        if typed == plain:
            return columns
        plain = typed


def _has_padding(data: bytes, sep: str, mark: str) -> bool:
    """Whether any cell is a whole number with a leading zero."""
    codes, edge = np.frombuffer(data, np.uint8), re.escape(sep.encode()) + rb'\n\t "'
    digits = codes - np.uint8(ord("0")) < 10
    starts = (codes[1:-1] == ord("0")) & (digits[2:] > digits[:-2]) & (codes[:-2] != ord(mark))
    is_padded = re.compile(rb"[%s]\d+[%s]" % (edge, edge)).match
    return any(is_padded(data, start) for start in np.flatnonzero(starts).tolist())
