"""Turn what a user passes into clean values, or say what is wrong with it."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

MAX_SPARSE_CELLS = 250_000_000


def whole(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def amount(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or value < 0:
        raise ValueError(f"{name} must be a finite number and not negative, but it is {value!r}.")
    return float(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value.lower() not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value.lower()


def brightness(name: str, x: np.ndarray) -> None:
    if not 0 <= x.min() <= x.max() <= 1:
        raise ValueError(
            f"{name} must lie in [0, 1], but x runs from {x.min():g} to {x.max():g}. "
            "For images, divide by 255."
        )


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.") from None


def column_names(x: Any) -> tuple[str, ...] | None:
    return tuple(map(str, x.columns)) if hasattr(x, "columns") else None


def row_name(x: Any, position: int) -> str:
    """How a message names a row: by its label in a table's index, or else by its position."""
    if not hasattr(x, "iloc"):
        return f"row {position}"
    label = x.index[position : position + 1].tolist()[0]
    return f"{'line' if x.index.name == 'line' else 'row'} {label!r}"


def column_order(name: str, x: Any, width: int, columns: tuple[str, ...] | None) -> list | None:
    """Where each of `columns` is in a table, or in one of its rows; None if nothing has to move."""
    names = column_names(x)
    if hasattr(x, "iloc") and x.shape == (width,) and width > 1:
        names = tuple(map(str, x.index))
        if x.index.dtype.kind == "i" and set(names) != set(columns or ()):
            return None  # These labels only count the values.
    if not names or not columns or names == columns:
        return None
    if sorted(names) != sorted(columns) or len(set(names)) < width:
        raise ValueError(f"The model knows the columns {columns}, but {name} has {names}.")
    return [names.index(column) for column in columns]


def rows(name: str, x: Any, width: int, columns: tuple[str, ...] | None = None) -> np.ndarray:
    """`x` as a finite float matrix. A DataFrame's columns are matched to `columns` by name."""
    array = numbers(name, x)
    if array.size == 0 and array.shape[:1] == (0,):
        raise ValueError(f"{name} has no rows.")
    if array.ndim < 2 and (width == 1 or array.size == width):
        array = array.reshape(-1, width)
    if array.ndim != 2 or array.shape[1] != width:
        raise ValueError(
            f"{name} has the wrong width: the model takes rows of {width} columns, "
            f"but {name} has shape {array.shape}."
        )
    if order := column_order(name, x, width, columns):
        array = array[:, order]
    if not (math.isfinite(array.min()) and math.isfinite(array.max())):
        bad, names = np.argwhere(~np.isfinite(array)), columns or column_names(x) or range(width)
        place = row_name(x if np.ndim(x) == 2 or width == 1 else array, bad[0, 0])
        raise ValueError(
            f"{name} has NaN (missing) or infinite values in {len(set(bad[:, 0]))} of its rows, "
            f"first in {place}, column {names[bad[0, 1]]}. Drop those rows or fill them in."
        )
    return array


def given(x: Any, width: int, count: int, columns: tuple[str, ...] | None) -> np.ndarray | None:
    """What a conditional model is given with `count` rows: as many, or one for them all."""
    if x is None and width:
        raise ValueError(f"This model is conditional: pass given=, with rows of {width} columns.")
    if x is None:
        return None
    if not width:
        raise ValueError("This model takes no given=. Make one with VAE(..., n_given=columns).")
    if np.ndim(x) < 2 and width > 1 and np.size(x) != width:
        raise ValueError(
            f"given must have rows of {width} columns, but its shape is {np.shape(x)}. "
            f"For class numbers, pass np.eye({width})[labels]."
        )
    array = rows("given", x, width, columns)
    if len(array) not in (1, count):
        raise ValueError(f"given must have {count} rows, or one for all, but it has {len(array)}.")
    return array


def numbers(name: str, x: Any) -> np.ndarray:
    """`x` as an array of floats, of any shape."""
    if type(x) is np.ndarray and x.dtype.char in "fd" and x.dtype.isnative:
        return x
    if hasattr(x, "toarray"):
        if math.prod(x.shape) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"{name} is a sparse matrix of shape {x.shape}. The model works on full rows, and "
                f"the limit for filling those in is {MAX_SPARSE_CELLS:,} cells."
            )
        x = x.toarray()
    if hasattr(x, "columns"):
        others = [str(label) for label, dtype in x.dtypes.items() if dtype.kind not in "biuf"]
        if others and len(x):
            raise ValueError(f"{name} has columns that are not numbers: {', '.join(others)}.")
        return x.to_numpy(np.float64, na_value=np.nan)
    try:
        array = np.ma.filled(x.astype(float), np.nan) if np.ma.isMaskedArray(x) else np.asarray(x)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype}")
        # Float32 holds booleans and small integers exactly, in half the memory.
        fits = np.can_cast(array.dtype, np.float32)
        return array.astype(np.float32 if fits else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of real numbers: {error}") from None
