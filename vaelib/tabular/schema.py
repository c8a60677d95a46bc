"""Between a DataFrame and the matrix that the graph reads.

A row of that matrix has the centres of the numbers' intervals, their widths, the categories' class
numbers, and last the part of the row's log-likelihood that no weight affects. A gap is all zeros.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..datasets import checks, screen_columns
from ..datasets.tables.report import listed
from .columns import Category, Number
from .links import MOST_ROWS, links

KINDS = ("number", "category", "ignore")
MAX_COLUMNS, MAX_TOTAL_CLASSES = 500, 5000
LARGEST = 1e150
NUMBERS_AS_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal")


@dataclass(eq=False)
class Schema:
    n_rows: int
    dtypes: dict[Hashable, Any]  # Of all the table's columns, in its order.
    numbers: dict[Hashable, Number]
    categories: dict[Hashable, Category]
    set_aside: dict[Hashable, str]

    @classmethod
    def measure(cls, table: Any, kinds: Mapping[Hashable, str]) -> "Schema":
        table = frame(table.to_frame() if isinstance(table, pd.Series) else table)
        if strangers := [name for name in kinds if name not in table.columns]:
            raise ValueError(f"kinds names {strangers}, but the columns are {[*table.columns]}.")
        if (count := table.shape[1] - [*kinds.values()].count("ignore")) > MAX_COLUMNS:
            raise ValueError(f"The table has {count:,} columns; the limit is {MAX_COLUMNS}.")
        schema = cls(len(table), dict(table.dtypes.items()), {}, {}, {})
        table = table.infer_objects()
        for name, cells in table.select_dtypes(exclude=["number", "category"]).items():
            if pd.api.types.infer_dtype(cells) in NUMBERS_AS_OBJECTS:
                table[name] = pd.to_numeric(cells)
        findings = screen_columns(table)
        for name, cells in table.items():
            kind = checks.choice(f"kinds[{name!r}]", kinds[name], KINDS) if name in kinds else None
            if kind == "ignore":
                schema.set_aside[name] = "as you asked"
            elif cells.isna().all():
                schema.set_aside[name] = "it has no values"
            elif not kind and name in findings:
                schema.set_aside[name] = f"{findings[name].kind}, since {findings[name].why}"
            else:
                schema._add(name, cells, kind)
        if not schema.names:
            raise ValueError(f"The table has no column to model.\n{schema}")
        if (count := sum(schema.classes)) > MAX_TOTAL_CLASSES:
            raise ValueError(
                f"The columns have {count:,} categories to model in all; the limit is "
                f"{MAX_TOTAL_CLASSES:,}. Leave some out with kinds={{name: 'ignore'}}."
            )
        if schema.numbers and len(schema.names) > 1:
            schema._link(table)
        return schema

    def _add(self, name: Hashable, cells: pd.Series, kind: str | None) -> None:
        if kind == "number" or (not kind and cells.dtype.kind in "iuf"):
            x = as_numbers(cells)
            if len(np.unique(x := x[~np.isnan(x)])) > (1 if kind else 2):
                self.numbers[name] = Number.measure(x)
                return
        try:
            self.categories[name] = Category.measure(cells)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {name!r} cannot be modelled: {error}. Pass kinds={{{name!r}: 'ignore'}}."
            ) from None

    def _link(self, table: pd.DataFrame) -> None:
        """Measure the numbers again, now that the other columns can have a say in their warps."""
        some, n = table[:: 1 + len(table) // MOST_ROWS], len(self.numbers)
        x, cells = self.encode(some), np.column_stack([as_numbers(some[c]) for c in self.numbers])
        low, high = np.transpose([(column.low, column.high) for column in self.numbers.values()])
        cells[(cells < low) | (cells > high)] = np.nan
        for name, link in zip(self.numbers, links(cells, x[:, :n], x[:, 2 * n : -1]), strict=True):
            values = as_numbers(table[name])
            self.numbers[name] = Number.measure(values[~np.isnan(values)], link)

    @property
    def names(self) -> list[Hashable]:
        """The modelled columns, in the graph's order."""
        return [*self.numbers, *self.categories]

    @property
    def classes(self) -> tuple[int, ...]:
        return tuple(len(column.shares) for column in self.categories.values())

    def match(self, table: Any) -> pd.DataFrame:
        """`table` as a DataFrame that has every modelled column. Other columns do no harm."""
        if isinstance(table, pd.Series) and [table.name] == [*self.dtypes]:
            table = table.to_frame()
        if not isinstance(table, pd.DataFrame | pd.Series | Mapping):
            table = frame(table)
            if table.shape[1] != len(self.dtypes):
                raise ValueError(
                    f"The model takes a DataFrame, or rows of {len(self.dtypes)} columns, "
                    f"but these have {table.shape[1]}."
                )
            table.columns = pd.Index([*self.dtypes])
        table = frame(table)
        if absent := [name for name in self.names if name not in table.columns]:
            raise ValueError(
                f"The table lacks the model's columns {listed(absent)}. "
                "If their values are unknown, add them as empty columns."
            )
        return table

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        """A column that the table lacks is all gaps."""
        n = len(self.numbers)
        x = np.zeros((len(table), n + len(self.names) + 1), np.float32)
        rest = np.zeros(len(table))
        for j, name in enumerate(self.names):
            if name not in table.columns:
                continue
            if j < n:
                x[:, j], x[:, n + j], more = self.numbers[name].encode(as_numbers(table[name]))
            else:
                column = self.categories[name]
                x[:, n + j], more = column.encode(column.find(table[name]))
            rest += more
        x[:, -1] = rest
        return x

    def table(self, values: Mapping[Hashable, Any], n: int) -> pd.DataFrame:
        """A table with the first one's columns and types. Those without values are empty."""
        columns = [
            typed(values[name], dtype) if name in values else _blank(dtype, n)
            for name, dtype in self.dtypes.items()
        ]
        return pd.concat(columns, axis=1).set_axis(pd.Index([*self.dtypes]), axis=1)

    def filled(self, cells: pd.Series, gaps: np.ndarray, values: np.ndarray) -> Any:
        """A column's array with `values` in its gaps. An empty column takes the model's type."""
        dtype = self.dtypes[cells.name] if gaps.all() else cells.dtype
        if gaps.all() and isinstance(dtype, np.dtype) and dtype.kind in "iu":
            dtype = np.dtype(float)  # As pandas holds whole numbers that had gaps.
        if isinstance(dtype, pd.CategoricalDtype):
            new = [value for value in pd.unique(values) if value not in dtype.categories]
            dtype = pd.Categorical([], dtype=dtype).add_categories(new).dtype
        fills = typed(np.round(values.astype(float)) if dtype.kind in "iu" else values, dtype)
        if gaps.all():
            return fills.array
        result = cells.astype(dtype).array.copy()
        result[gaps] = fills.array
        return result

    def known(self, given: Any) -> dict[Hashable, Any]:
        """The values that `sample` is given, checked."""
        if given is None:
            return {}
        if not isinstance(given, Mapping | pd.Series) or any(np.ndim(v) for _, v in given.items()):
            raise ValueError("given takes one value for each of some columns: {'name': value}.")
        known = {name: value for name, value in given.items() if not pd.isna(value)}
        for name, value in known.items():
            if number := self.numbers.get(name):
                allowed = number.allows(as_numbers(pd.Series([value], ["given"], name=name))[0])
            elif category := self.categories.get(name):
                allowed = value in category.labels
            else:
                raise ValueError(f"given names {name!r}, but the model has {listed(self.names)}.")
            if not allowed:
                raise ValueError(
                    f"Column {name!r} cannot be {value!r}. It holds: {number or category}."
                )
        return known

    def __str__(self) -> str:
        said: dict = {name: f"set aside: {why}" for name, why in self.set_aside.items()}
        said |= {**self.numbers, **self.categories}
        width = max(len(str(name)) for name in self.dtypes)
        return "\n".join(f"  {name!s:{width}}  {said[name]}" for name in self.dtypes)


def frame(table: Any) -> pd.DataFrame:
    """A Series, or a dict of single values, is one row."""
    if isinstance(table, Mapping) and not any(np.ndim(v) for v in table.values()):
        table = pd.Series(table, dtype=object)
    if isinstance(table, pd.Series):
        table = table.to_frame().T.infer_objects()
    if not isinstance(table, pd.DataFrame):
        if not isinstance(table, Mapping) and np.ndim(table) != 2:
            raise ValueError(
                f"The table must be a DataFrame or a matrix, not this {type(table).__name__}. "
                "datasets.read_table(path) reads a file."
            )
        table = pd.DataFrame(table)
    if not table.size:
        raise ValueError(f"The table has no {'columns' if len(table) else 'rows'}.")
    if twice := [*table.columns[table.columns.duplicated()].unique()]:
        raise ValueError(f"Columns are matched by name, but the table repeats the names {twice}.")
    return table


def typed(values: Any, dtype: Any) -> pd.Series:
    cells = pd.Series(values, dtype=values.dtype)
    if dtype.kind in "mM" and values.dtype != object:
        cells = pd.to_timedelta(cells, unit="s").dt.round("us")
        if dtype.kind == "M":
            zone = getattr(dtype, "tz", None)
            cells = cells + pd.Timestamp(0, tz=zone and "UTC")
    return cells.astype(dtype)


def _blank(dtype: Any, n: int) -> pd.Series:
    if isinstance(dtype, np.dtype) and dtype.kind in "biu":
        dtype = pd.array(np.zeros(1, dtype)).dtype
    return pd.Series(index=range(n), dtype=dtype)


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Floats, with NaN for the gaps. Times count seconds."""
    if cells.dtype.kind == "M":
        cells = cells - pd.Timestamp(0, tz=cells.dt.tz and "UTC")
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    read = cells if cells.dtype.kind in "biuf" else pd.to_numeric(cells.astype(object), "coerce")
    x = read.to_numpy(np.float64, na_value=np.nan)
    if len(bad := np.flatnonzero(cells.notna().to_numpy() & ~(abs(x) < LARGEST))):
        place, value = checks.row_name(cells, bad[0]), cells.iloc[bad[:1]].tolist()[0]
        raise ValueError(
            f"Column {cells.name!r} takes finite numbers, but {place} has {value!r}. "
            "If that stands for a missing value, replace it by NaN."
        )
    return x
