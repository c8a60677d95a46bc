"""Choose the columns and rows of a table that a VAE can model, and say why not the others."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .report import listed, some
from .screening import screen_columns

_TRUTH = {"false": 0, "true": 1}


@dataclass(frozen=True, repr=False)
class Choice:
    """What `choose_columns` chose. Shown in a notebook, it gives an account of itself."""

    x: pd.DataFrame  # the chosen columns of the complete rows, as floats, under the table's index
    set_aside: dict[Hashable, str]  # each column left out, with the reason
    complete: pd.Series  # for every row of the table, whether it is in `x`

    def align(self, values: ArrayLike) -> pd.Series | pd.DataFrame:
        """Spread one result for each row of `x` over the table's rows, with NaN in the gaps."""
        results = np.asarray(values, dtype=float)
        if results.ndim not in (1, 2) or len(results) != len(self.x):
            raise ValueError(f"x has {len(self.x):,} rows, but values has shape {results.shape}.")
        spread = np.full((len(self.complete), *results.shape[1:]), np.nan)
        spread[self.complete.to_numpy()] = results
        return (pd.Series if spread.ndim == 1 else pd.DataFrame)(spread, index=self.complete.index)

    def __repr__(self) -> str:
        lines = [f"Modelling {len(self.x):,} rows of {self.x.shape[1]:,} columns: {listed(self.x)}"]
        for reason in dict.fromkeys(self.set_aside.values()):
            names = [name for name, why in self.set_aside.items() if why == reason]
            lines.append(f"Set aside, {reason}: {listed(names, 30)}")
        lines.append(f"Incomplete rows set aside: {len(self.complete) - len(self.x):,}")
        return "\n".join(lines)


def choose_columns(
    table: pd.DataFrame,
    *,
    include: Collection[Hashable] = (),
    exclude: Collection[Hashable] = (),
) -> Choice:
    """Keep the numeric columns that measure something, and the rows complete in them.

    Text, constants, copies, mostly empty columns and what `screen_columns` finds are set aside.
    `include` keeps a column in spite of that, and `exclude` sets aside another, such as a label.
    """
    table = pd.DataFrame(table)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()]
        raise ValueError(f"The table has several columns called {listed(repeated)}. Rename them.")
    include, exclude = ([n] if isinstance(n, str) else n for n in (include, exclude))
    if unknown := [name for name in (*include, *exclude) if name not in table.columns]:
        raise ValueError(f"The table has no column {listed(unknown)}. It has {listed(table, 30)}.")
    if both := [name for name in include if name in exclude]:
        raise ValueError(f"{listed(both)} cannot be both included and excluded.")

    kept: dict[Hashable, np.ndarray] = {}
    set_aside: dict[Hashable, str] = {}
    seen: dict[int, Hashable] = {}
    findings = screen_columns(table)
    for name, column in table.items():
        if name in exclude:
            set_aside[name] = "as asked"
        elif name in include:
            kept[name] = _as_numbers(name, column)
        elif column.dtype.kind not in "iuf":
            set_aside[name] = "not numbers"
        else:
            values = _as_numbers(name, column)
            original = seen.setdefault(hash(values.tobytes()), name)
            present = values[np.isfinite(values)]
            if 2 * len(present) < len(values) or not len(present):
                set_aside[name] = "mostly missing"
            elif present.min() == present.max():
                set_aside[name] = "constant"
            elif name in findings:
                set_aside[name] = findings[name].kind
            elif original != name:
                set_aside[name] = f"a copy of {listed([original])}"
            else:
                kept[name] = values
    if not kept:
        reasons = some([f"{listed([name])} ({why})" for name, why in set_aside.items()])
        raise ValueError(f"No column is left to model: {reasons}. Overrule that with include=.")
    x = pd.DataFrame(kept, index=table.index)
    gaps = ~np.isfinite(x)
    complete = ~gaps.any(axis=1)
    if not complete.any():
        worst = listed(gaps.sum().nlargest(3).index)
        raise ValueError(f"No row is complete. Try exclude= with the emptiest columns: {worst}.")
    return Choice(x[complete.to_numpy()], set_aside, complete)


def _as_numbers(name: Hashable, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {listed([name])} holds times. Turn it into days or the like.")
    if column.dtype.kind == "O":
        column = column.astype(object).map(lambda cell: _TRUTH.get(str(cell).lower(), cell))
    try:
        return pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Column {listed([name])} is not numbers: {error}") from None
