"""From a model's graphs to numbers: build each graph once, and run it on arrays in blocks."""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from .datasets.scaling import Scaling, blocks
from .distributions import draw
from .engine import Query, Tensor, inputs_of, symbol
from .noise import Noise
from .objectives import Parts
from .parts import Weights

if TYPE_CHECKING:
    from .model import VAE

Built = TypeVar("Built")
DRAWS = 200  # For the mean and sd of a distribution that states neither.


class Form(NamedTuple):
    """All that a model's graphs depend on. Sizes are not among it."""

    parts: Parts
    ranks: tuple[tuple[str, int], ...]  # Each weight's name and number of axes.
    conditional: bool
    dtype: str

    def symbols(self) -> tuple[Weights, Tensor, Noise]:
        """Graph inputs for the weights, for the given rows if there are any, and for noise."""
        w = {name: symbol(name, rank, self.dtype) for name, rank in self.ranks}
        return w, self.rows("given") if self.conditional else None, Noise(self.dtype)

    def rows(self, name: str) -> Tensor:
        return symbol(name, 2, self.dtype)


def once_a_form(build: Callable[..., Built]) -> Callable[..., Built]:
    """Keep what `build(form, ...)` made, if no part of the form can change.

    That means frozen dataclasses. Any other part may have been edited, so it is called anew.
    """

    @functools.lru_cache(256)
    def shelf(form: Form, *options: Any) -> list[Built]:
        kinds = [vars(type(part)).get("__dataclass_params__") for part in vars(form.parts).values()]
        if not all(kind and kind.frozen for kind in kinds):
            raise TypeError
        return []

    def lookup(form: Form, *options: Any) -> Built:
        try:
            kept = shelf(form, *options)
        except TypeError:  # Also if a field holds an array or a list, which has no hash.
            kept = []
        if not kept:
            kept.append(build(form, *options))
        return kept[0]

    return lookup


def needed(outputs: list[Tensor], *symbols: Tensor) -> dict[str, Tensor]:
    """Those of the symbols that `outputs` depend on, by name."""
    roots = set(inputs_of(outputs))
    return {variable.name: variable for variable in symbols if variable in roots}


class Answer:
    """Expressions as a function of arrays by name. It draws its own noise."""

    def __init__(self, outputs: list[Tensor], symbols: list[Tensor], noise: Noise) -> None:
        self.outputs, self.draws, self.dtype = outputs, noise.draws, noise.dtype
        self.symbols = [*symbols, *(d.symbol for d in noise.draws.values())]
        self.is_noise = all(any(y is d.symbol for d in self.draws.values()) for y in outputs)
        self._query = functools.cache(self._new_query)

    def _new_query(self, by_row: tuple[str, ...], *outputs: Tensor) -> Query:
        whole = needed([*outputs], *self.symbols)
        rows = {name: whole.pop(name) for name in by_row if name in whole}
        return Query([*outputs], whole, rows, self.dtype)

    def __call__(
        self, values: dict, sizes: Mapping[str, int], rows: int, rng: Any, by_row: tuple = ()
    ) -> list:
        """The arrays that are named `by_row` may be worked through a few rows at a time."""
        by_row = by_row and (*by_row, *self.draws)

        def value(argument: Any) -> Any:
            known = not hasattr(argument, "owner")
            return argument if known else self._query(by_row, argument)(values)[0]

        for name, d in self.draws.items():
            if name not in values:
                known = d._replace(arguments=tuple(map(value, d.arguments))) if d.arguments else d
                values = values | {name: known.fill(sizes, rng, rows, self.dtype)}
        if self.is_noise:
            return [values[y.name] for y in self.outputs]
        return self._query(by_row, *self.outputs)(values)


def ask(
    vae: "VAE",
    answer: Any,
    rows: Mapping[str, np.ndarray],
    *,
    width: int | None = None,
    rng: Any = None,
    dtype: Any = None,
    units: Scaling | None = None,
) -> list[np.ndarray]:
    """Run `answer` on the arrays in `rows`. Its results get this width and dtype, and `units`."""
    weights, count, results = vae.weights, len(next(iter(rows.values()))), []
    # Blocks bound the memory. Small ones stay in cache, but each has to copy the weights.
    for part in blocks(count, vae.n_features + vae.n_latent, max(2**18, 16 * vae.n_weights)):
        some = {name: x[part] for name, x in rows.items()}
        pieces = answer(weights | some, vae.sizes, part.stop - part.start, rng, (*rows,))
        if not part.start:
            shapes = [(count, width) if width else (count, *piece.shape[1:]) for piece in pieces]
            if not (dtype or units) and [piece.shape for piece in pieces] == shapes:
                return pieces
            results = [np.empty(shape, dtype or answer.dtype) for shape in shapes]
        for result, piece in zip(results, pieces, strict=True):
            result[part] = piece
        if units:
            units.to_user(*(result[part] for result in results))
    return results


def moments(vae: "VAE", rows: Mapping[str, np.ndarray], count: int, **options: Any) -> list:
    """The mean, and with a count of 2 the sd, of q(z|x) for "x" or of p(x|z) for "z"."""
    about = "x" if "x" in rows else "z"
    if answer := statistics(vae.form, about, ("mean", "sd")[:count]):
        return ask(vae, answer, rows, **options)
    answer, rng = statistics(vae.form, about, ("sample",)), np.random.default_rng(0)
    first = ask(vae, answer, rows, rng=rng, **options)[0]
    total, squares = np.zeros((2, *first.shape))
    for _ in range(DRAWS):
        change = ask(vae, answer, rows, rng=rng, **options)[0] - first
        total, squares = total + change / DRAWS, squares + change**2 / DRAWS
    found = [first + total, np.sqrt(np.maximum(squares - total**2, 0))][:count]
    # What it does state stays exact.
    return moments(vae, rows, 1, **options) + found[1:] if count == 2 else found


@once_a_form
def statistics(form: Form, about: str, methods: tuple[str, ...]) -> Answer | None:
    """These methods of q(z|x) for "x", of p(x|z) for "z", or of the "prior", if it has them."""
    (w, given, noise), rows = form.symbols(), form.rows(about)
    d: Any
    if about == "x":
        d = form.parts.q(w, rows, given)
    elif about == "z":
        d, noise = form.parts.p_x(w, rows, given), noise.of("features")
    else:
        d = form.parts.p_z(w, given)
    if methods == ("sample",):
        outputs = [d.sample(noise) if hasattr(d, "sample") else draw(d, noise)[0]]
    elif all(callable(getattr(d, method, None)) for method in methods):
        outputs = [getattr(d, method)() for method in methods]
    else:
        return None
    return Answer(outputs, [rows, given, *w.values()], noise)
