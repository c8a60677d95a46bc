"""Choose the columns and rows of a table that a VAE can model, and say why not the others."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .report import quoted, some

_IDENTIFIER = re.compile(
    r"index|idx|id .+|(.+ )?(identifier|zip|(zip|post|postal) ?code|phone"
    r"|(u|p|user|customer|patient|subject|student|sample|record|item|movie)?id(num)?)"
)
_NUMBERED = re.compile(r"(.+ )?(no|nr|num|number|code|row|key|index|idx)")  # or a measurement


@dataclass(frozen=True, repr=False)
class Choice:
    """What `choose_columns` chose. Shown in a notebook, it gives an account of itself."""

    x: pd.DataFrame
    """The chosen columns of the complete rows, as floats, under the table's own index."""
    set_aside: dict[Hashable, str]
    """Each column left out, with the reason."""
    complete: pd.Series
    """For every row of the table, whether it is in `x`."""

    def align(self, values: ArrayLike) -> pd.Series | pd.DataFrame:
        """Spread one result for each row of `x` over the table's rows, with NaN in the gaps."""
        results = np.asarray(values, dtype=float)
        if results.ndim not in (1, 2) or len(results) != len(self.x):
            raise ValueError(f"x has {len(self.x):,} rows, but values has shape {results.shape}.")
        spread = np.full((len(self.complete), *results.shape[1:]), np.nan)
        spread[self.complete.to_numpy()] = results
        return (pd.Series if spread.ndim == 1 else pd.DataFrame)(spread, index=self.complete.index)

    def __repr__(self) -> str:
        lines = [f"Modelling {len(self.x):,} rows of {self.x.shape[1]:,} columns: {_names(self.x)}"]
        for reason in dict.fromkeys(self.set_aside.values()):
            names = [name for name, why in self.set_aside.items() if why == reason]
            lines.append(f"Set aside, {reason}: {_names(names, 30)}")
        lines.append(f"Incomplete rows set aside: {len(self.complete) - len(self.x):,}")
        return "\n".join(lines)


def choose_columns(
    table: pd.DataFrame,
    *,
    include: Collection[Hashable] = (),
    exclude: Collection[Hashable] = (),
) -> Choice:
    """Keep the numeric columns that measure something, and the rows complete in them.

    Text, constants, copies, row numbers, identifiers and mostly empty columns are set aside.
    `include` keeps a column in spite of that, and `exclude` sets aside another, such as a label.
    """
    table = pd.DataFrame(table)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()]
        raise ValueError(f"The table has several columns called {_names(repeated)}. Rename them.")
    include, exclude = (
        [names] if isinstance(names, str) else names for names in (include, exclude)
    )
    if unknown := [name for name in (*include, *exclude) if name not in table.columns]:
        raise ValueError(f"The table has no column {_names(unknown)}. It has {_names(table, 30)}.")
    if both := [name for name in include if name in exclude]:
        raise ValueError(f"{_names(both)} cannot be both included and excluded.")

    kept: dict[Hashable, np.ndarray] = {}
    set_aside: dict[Hashable, str] = {}
    seen: dict[int, Hashable] = {}
    for position, (name, column) in enumerate(table.items()):
        if name in exclude:
            set_aside[name] = "as asked"
        elif name in include:
            kept[name] = _as_numbers(name, column)
        elif column.dtype.kind not in "iuf":
            set_aside[name] = "not numbers"
        else:
            values = _as_numbers(name, column)
            original = seen.setdefault(hash(values.tobytes()), name)
            reason = _objection(str(name), values, first=position == 0)
            if reason or original != name:
                set_aside[name] = reason or f"a copy of {_names([original])}"
            else:
                kept[name] = values
    if not kept:
        reasons = some([f"{quoted(str(name))} ({why})" for name, why in set_aside.items()])
        raise ValueError(f"No column is left to model: {reasons}. Overrule that with include=.")
    x = pd.DataFrame(kept, index=table.index)
    gaps = ~np.isfinite(x)
    complete = ~gaps.any(axis=1)
    if not complete.any():
        worst = _names(gaps.sum().nlargest(3).index)
        raise ValueError(f"No row is complete. Try exclude= with the emptiest columns: {worst}.")
    return Choice(x[complete.to_numpy()], set_aside, complete)


def _as_numbers(name: Hashable, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {_names([name])} holds times. Turn it into days or the like.")
    try:
        return pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Column {_names([name])} is not numbers: {error}") from None


def _objection(name: str, values: np.ndarray, first: bool) -> str | None:
    """Why a numeric column measures nothing, if it does not."""
    present = values[np.isfinite(values)]
    if 2 * len(present) < len(values) or not len(present):
        return "mostly missing"
    if present.min() == present.max():
        return "constant"
    if (present != np.round(present)).any():
        return None
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))
    steps = np.diff(present)
    if len(present) >= 5 and (steps == 1).all():
        return "row numbers"
    if _IDENTIFIER.fullmatch(words):
        return "identifiers"
    distinct = len(pd.unique(present)) / len(present)
    unnamed = re.fullmatch(r"(column |Unnamed: )?\d*", name) is not None
    if len(present) >= 20 and distinct == 1:  # fewer measurements often differ by chance
        numbered = _NUMBERED.fullmatch(words) is not None
        steady = unnamed or np.median(steps) == steps.min()  # unlike a sorted measurement
        if (steps > 0).all() and (numbered or (first and steady)):
            return "row numbers"  # with gaps, as after a filter
        if numbered or np.ptp(present) == len(present) - 1:  # or row numbers, shuffled
            return "identifiers"
    if first and unnamed and distinct > 0.9 and np.median(present) >= 100_000:
        return "identifiers"
    return None


def _names(names: Collection[Hashable], limit: int = 5) -> str:
    return some([quoted(str(name)) for name in names], limit)
