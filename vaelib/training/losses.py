"""Turn what a learner hands to `minimise` into a graph, or say what is wrong in their own names."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np

from ..datasets import checks
from ..engine import Tensor, inputs_of, symbol
from .batches import Draw


def named(params: Any) -> dict[str, Tensor]:
    """Shared variables, from lists and dicts of any depth, each once and under its best name."""
    found: dict[Tensor, str] = {}
    for place, param in _leaves("params", params):
        if not hasattr(param, "get_value"):
            raise TypeError(
                f"{place} is a {type(param).__name__}, but only a shared variable can be trained. "
                "Make it with shared(array), and use that in the loss."
            )
        if not param.dtype.startswith("float"):
            raise TypeError(f"{place} holds {param.dtype}. Only floats can be trained.")
        found.setdefault(param, f"{place} ({param.name})" if param.name else place)
    if not found:
        raise ValueError("params is empty, so there is nothing to train.")
    return {name: param for param, name in found.items()}


def _leaves(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(value, "dtype") or isinstance(value, str) or not np.iterable(value):
        yield place, value
    else:
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(f"{place}[{key!r}]", item)


def tables(data: Any, dtype: str) -> dict[str, np.ndarray]:
    found = {k: _array(f"data[{k!r}]", x, dtype) for k, x in _keywords("data", data, "x").items()}
    if len({len(table) for table in found.values()}) > 1:
        counts = ", ".join(f"{name} has {len(table):,}" for name, table in found.items())
        raise ValueError(
            f"The arrays in data must have equally many rows, but {counts}. "
            "An array that every step uses whole needs no entry: just use it in the loss."
        )
    return found


def draws(noise: Any) -> dict[str, Draw]:
    def checked(name: str, draw: Draw, rng: np.random.Generator, rows: int) -> np.ndarray:
        values = _array(name, draw(rng, rows), None)
        if len(values) != rows:
            raise ValueError(f"{name} was asked for {rows} rows, but gave shape {values.shape}.")
        return values

    def normal(shape: list[int], rng: np.random.Generator, rows: int) -> np.ndarray:
        return rng.standard_normal((rows, *shape), np.float32)

    found: dict[str, Draw] = {}
    for key, kind in _keywords("noise", noise, "(2,)").items():
        name = f"noise[{key!r}]"
        if callable(kind):
            found[key] = functools.partial(checked, name, kind)
        elif isinstance(kind, np.ndarray):
            raise TypeError(f"{name} must be one row's shape, or a function (rng, rows).")
        else:
            lengths = kind if isinstance(kind, tuple | list) else [kind]
            shape = [checks.whole(f"Each length in {name}", n) for n in lengths]
            found[key] = functools.partial(normal, shape)
    return found


def schedules(anneal: Any) -> dict[str, Callable]:
    def values(f: Callable, done: np.ndarray) -> np.ndarray:
        try:
            return np.broadcast_to(np.asarray(f(done), float), done.shape)
        except (TypeError, ValueError):  # It takes one number at a time, as with min or if.
            return np.array([f(share) for share in done.tolist()], float)

    found = _keywords("anneal", anneal, "lambda done: 1 - done")
    for name, f in found.items():
        if not callable(f):
            raise TypeError(f"anneal[{name!r}] must be a function of the share that is done.")
    return {name: functools.partial(values, f) for name, f in found.items()}


def _keywords(name: str, entries: Any, example: str) -> Mapping[str, Any]:
    if entries is not None and not isinstance(entries, Mapping):
        raise TypeError(
            f'{name} must be a dict from the loss\'s keywords, as in {name}={{"name": {example}}}.'
        )
    return entries or {}


def _array(name: str, values: Any, dtype: str | None) -> np.ndarray:
    given = np.asarray(values) if np.ndim(values) == 1 or hasattr(values, "dtype") else None
    if given is not None and given.dtype.kind in "iu":
        array = given.astype(np.int32 if given.itemsize < 4 else np.int64, copy=False)
    else:
        array = checks.numbers(name, values)
        array = array.astype(dtype or array.dtype, copy=False)
    if not array.ndim or not array.size:
        raise ValueError(f"{name} must have rows, but its shape is {array.shape}.")
    return array


def squeezed(array: np.ndarray) -> np.ndarray:
    """Without a row's axes of length 1. `trace` puts them back as axes that broadcast."""
    return array.reshape(len(array), *(n for n in array.shape[1:] if n != 1))


def trace(
    loss: Callable,
    params: dict[str, Tensor],
    arrays: list[dict[str, np.ndarray]],
    numbers: Collection[str],
    dtype: str,
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Call `loss` on symbols for these: the symbols, and the mean of the loss and of each term."""
    _check_keywords(loss, [name for names in (*arrays, numbers) for name in names])
    fed = {name: symbol(name, 0, dtype) for name in numbers}
    arguments = dict(fed)
    for name, array in (item for group in arrays for item in group.items()):
        kind = "int64" if array.dtype.kind == "i" else dtype
        fed[name] = arguments[name] = symbol(name, squeezed(array).ndim, kind)
        if fed[name].ndim < array.ndim:
            axes = iter(range(1, array.ndim))
            order = ["x" if n == 1 else next(axes) for n in array.shape[1:]]
            arguments[name] = fed[name].dimshuffle(0, *order)

    terms = _terms(loss(**arguments))
    if clash := terms.keys() & {*numbers, "epoch", "terms"}:
        raise ValueError(f"The history has its own {clash.pop()!r}. Give that term another name.")
    used = set(inputs_of([terms["loss"]]))
    if unused := [name for name, param in params.items() if param not in used]:
        raise ValueError(
            f"The loss does not use {', '.join(unused)}, so training could not change it. "
            "Use it in the loss, or leave it out of params."
        )
    for root in set(inputs_of([*terms.values()])) - {*fed.values()}:
        if not hasattr(root, "get_value") and not hasattr(root, "data"):
            raise ValueError(
                f"The loss uses the symbol {root.name or root}, which has no value here. "
                f"Build it from the function's own arguments: {', '.join(fed) or 'it has none'}."
            )
    return fed, {name: term.mean() if term.ndim else term for name, term in terms.items()}


def _check_keywords(loss: Callable, names: list[str]) -> None:
    if not callable(loss) or hasattr(loss, "ndim"):
        raise TypeError("loss must be a function that builds the loss, such as def loss(x, eps).")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{twice[0]!r} is named twice among data, noise and anneal.")
    signature = inspect.signature(loss)
    try:
        signature.bind(**dict.fromkeys(names))
    except TypeError as error:
        raise TypeError(
            f"The loss takes ({', '.join(signature.parameters)}), but data, noise and anneal "
            f"give it ({', '.join(map(str, names))}): {error}."
        ) from None


def _terms(result: Any) -> dict[str, Tensor]:
    terms: dict[str, Tensor]
    if isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping):
        terms = {"loss": None, **result[1]} | {"loss": result[0]}
    else:
        terms = {"loss": None, **result} if isinstance(result, Mapping) else {"loss": result}
    for name, term in terms.items():
        what = "The loss" if name == "loss" else f"The term {name!r}"
        if not hasattr(term, "broadcastable"):
            raise TypeError(
                f"{what} must be a Theano expression, but it is {type(term).__name__}. "
                'Return the loss alone, or with named terms: return loss, {"kl": kl}.'
            )
        if term.broadcastable.count(False) > 1:
            raise ValueError(
                f"{what} must be one value a row, or one number, but it has {term.ndim} axes. "
                "Sum over the columns, as in T.sum(..., axis=1)."
            )
    return terms
