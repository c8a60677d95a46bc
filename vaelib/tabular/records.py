"""A schema as plain JSON values, for a saved model. See docs/api.md."""

import datetime
import decimal
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from ..datasets import checks
from .columns import Category, Number
from .schema import Schema

# Labels and names that JSON lacks: how each is taken apart, and put together again.
_KINDS: dict[str, tuple[type, Callable, Callable]] = {
    "tuple": (tuple, list, lambda *parts: parts),
    "interval": (pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    "time": (datetime.datetime, lambda v: [v.isoformat()], pd.Timestamp),
    "date": (datetime.date, lambda v: [v.year, v.month, v.day], datetime.date),
    "clock": (datetime.time, lambda v: [v.isoformat()], datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda v: [pd.Timedelta(v).value], pd.Timedelta),
    "period": (pd.Period, lambda v: [str(v), v.freqstr], pd.Period),
    "decimal": (decimal.Decimal, lambda v: [str(v)], decimal.Decimal),
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
}


def record(schema: Schema) -> dict[str, Any]:
    entries = []
    for name, dtype in schema.dtypes.items():
        entry = {"name": _plain(name), "dtype": str(dtype)}
        if isinstance(dtype, pd.CategoricalDtype):
            entry |= {"levels": [*map(_plain, dtype.categories)], "ordered": bool(dtype.ordered)}
        if number := schema.numbers.get(name):
            settings = {f.name: np.asarray(getattr(number, f.name)) for f in fields(number)}
            entry["number"] = {key: value.tolist() for key, value in settings.items()}
        elif category := schema.categories.get(name):
            entry |= {"labels": [*map(_plain, category.labels)], "counts": category.counts.tolist()}
        else:
            entry["set_aside"] = schema.set_aside[name]
        entries.append(entry)
    return {"rows": schema.n_rows, "columns": entries}


def restored(saved: dict[str, Any]) -> Schema:
    schema = Schema(checks.whole("its rows", saved["rows"]), {}, {}, {}, {})
    for entry in saved["columns"]:
        name = _value(entry["name"])
        schema.dtypes[name] = _dtype(entry)
        if "number" in entry:
            settings = entry["number"].items()
            number = Number(**{k: np.array(v, float) if np.ndim(v) else v for k, v in settings})  # type: ignore[arg-type]
            steps = np.diff([number.knots, number.scores])
            sound = steps.size and (steps > 0).all() and number.step > 0
            schema.numbers[name] = number
        elif "labels" in entry:
            category = Category([*map(_value, entry["labels"])], np.array(entry["counts"], int))
            sound = category.counts.shape == (len(category.labels),) and category.counts.min() > 0
            schema.categories[name] = category
        else:
            schema.set_aside[name], sound = str(entry["set_aside"]), True
        if not sound:
            raise ValueError(f"it is damaged: what it says of column {name!r} is impossible")
    return schema


def _dtype(entry: dict) -> Any:
    if "levels" in entry:
        levels = pd.Index([*map(_value, entry["levels"])], tupleize_cols=False)
        return pd.CategoricalDtype(levels, entry["ordered"])
    dtype = pd.api.types.pandas_dtype(entry["dtype"])
    # pandas 3 has a type "str", which pandas 2 takes for NumPy's text of fixed width.
    return np.dtype(object) if dtype.kind == "U" else dtype


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int | float):
        return value
    for kind, (cls, parts, _) in _KINDS.items():
        if isinstance(value, cls):
            return {kind: [*map(_plain, parts(value))]}
    raise ValueError(
        f"A saved model cannot hold the label {value!r}, a {type(value).__name__}. "
        "Turn such labels into text, and make the model again."
    )


def _value(plain: Any) -> Any:
    if not isinstance(plain, dict):
        return plain
    [(kind, parts)] = plain.items()
    return _KINDS[kind][2](*map(_value, parts))
