"""Have pandas split the rows into columns, and type those where it cannot go wrong."""

import io
import re
import warnings

import numpy as np
import pandas as pd

from .cells import ALWAYS_MISSING
from .header import Layout
from .records import Text


def parse(text: Text, wanted: np.ndarray, layout: Layout, exact: bool) -> list[np.ndarray]:
    """The columns of the `wanted` lines: as cells, or if they hold plain numbers, as numbers.

    pandas may round a number's last binary digit wrongly, so with `exact` all come as cells.
    """
    sep, positions, proven = text.sep, range(layout.width), layout.decimals
    data = text.only(wanted, heading=sep.join(map(str, positions)))
    mark = "," if proven == {","} and sep != "," else "."
    # Until some cell settles it, the mark may separate thousands.
    settled = proven == {mark} or (sep == "," and not proven) or mark.encode() not in data
    # pandas 2 reads 17 digits and counts leading zeros among them, so a tiny number becomes 0.
    if b"00000000" in data and re.search(rb"00000000(?<=[.,].{8})(?<![1-9].{9})0*+[1-9]", data):
        settled = False
    plain = set() if exact else set(layout.numeric).intersection(positions)
    while True:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=sep,
                decimal=mark,
                usecols=positions,
                index_col=False,
                dtype=dict.fromkeys(set(positions) - plain, object),
                na_values={str(index): ALWAYS_MISSING for index in plain},
                keep_default_na=False,
                skipinitialspace=True,
            )
        columns = [column.to_numpy() for _, column in frame.items()]
        misread = {index for index in plain if not _is_faithful(columns[index], settled)}
        whole = {i for i in plain - misread if not (columns[i] > np.floor(columns[i])).any()}
        if whole and _has_padding(data, sep, mark):
            misread |= whole
        if not misread:
            return columns
        plain -= misread


def _is_faithful(column: np.ndarray, settled: bool) -> bool:
    """Whether pandas made numbers of a column that keep all their digits."""
    if column.dtype.kind not in ("if" if settled else "i") or np.isnan(column).all():
        return False
    return np.nanmax(abs(column)) < 2**53 or bool((column > np.floor(column)).any())


def _has_padding(data: bytes, sep: str, mark: str) -> bool:
    """Whether any cell is a whole number with a leading zero."""
    codes, edge = np.frombuffer(data, np.uint8), re.escape(sep.encode()) + rb'\n\t "'
    digits = codes - np.uint8(ord("0")) < 10
    starts = (codes[1:-1] == ord("0")) & (digits[2:] > digits[:-2]) & (codes[:-2] != ord(mark))
    is_padded = re.compile(rb"[%s]\d+[%s]" % (edge, edge)).match
    return any(is_padded(data, start) for start in np.flatnonzero(starts).tolist())
