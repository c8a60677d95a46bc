"""Turn what a user passes into clean values, or say what is wrong with it."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def whole(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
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


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.") from None


def column_names(x: Any) -> tuple[str, ...] | None:
    return tuple(map(str, x.columns)) if hasattr(x, "columns") else None


def rows(
    name: str,
    x: Any,
    width: int,
    columns: tuple[str, ...] | None = None,
    *,
    bernoulli: bool = False,
) -> np.ndarray:
    """`x` as a finite float matrix. A DataFrame's columns are matched to `columns` by name."""
    names = column_names(x)
    if np.shape(getattr(x, "index", ())) == (width,) and x.ndim == 1 and width > 1:
        names = None if x.index.dtype.kind == "i" else tuple(map(str, x.index))  # A table's row.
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
    if names and columns and names != columns:
        if sorted(names) != sorted(columns) or len(set(names)) < width:
            raise ValueError(f"The model knows the columns {columns}, but {name} has {names}.")
        array, names = array[:, [names.index(column) for column in columns]], columns
    low, high = array.min(), array.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        bad = np.argwhere(~np.isfinite(array))
        row, column = bad[0]
        raise ValueError(
            f"{name} has NaN (missing) or infinite values in {len(set(bad[:, 0]))} of its rows, "
            f"first in row {row}, column {names[column] if names else column}. "
            "Drop those rows or fill them in."
        )
    if bernoulli and not 0 <= low <= high <= 1:
        raise ValueError(
            f"Bernoulli data must lie in [0, 1], but {name} runs from {low:g} to {high:g}. "
            "For images, divide by 255."
        )
    return array


def numbers(name: str, x: Any) -> np.ndarray:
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
