"""The step that `fit` repeats: down the gradient of a VAE's bound."""

from dataclasses import replace
from typing import NamedTuple

from ..engine import Step, Tensor, symbol
from ..noise import Draw
from ..objectives import importance_bound
from ..parts import Weights
from ..queries import Form, needed, once_a_form
from .step import descent


class Recipe(NamedTuple):
    """Those of `fit`'s settings that change the graph."""

    optimizer: str = "adam"
    samples: int = 1
    binarise: bool = False
    decay_all: bool = False  # As the original experiment did.


class FitStep(NamedTuple):
    step: Step
    terms: list[str]  # The names of its outputs, which are means over the batch.
    draws: dict[str, Draw]


@once_a_form
def fit_step(form: Form, recipe: Recipe) -> FitStep:
    (w, given, noise), rows = form.symbols(), form.rows("x")
    noise, beta = replace(noise, training=True), symbol("beta", 0, form.dtype)
    x = (noise.of("features").random() < rows).astype(form.dtype) if recipe.binarise else rows

    if hasattr(form.parts, "objective"):  # A table's model also practises filling gaps.
        cost, terms = form.parts.objective(w, x, noise, recipe.samples, beta)
    elif recipe.samples == 1:
        reconstruction, kl = (term.mean() for term in form.parts.bound(w, x, noise, given))
        cost, terms = beta * kl - reconstruction, {"reconstruction": reconstruction, "kl": kl}
    else:
        reconstruction, kl = form.parts.draws(w, x, noise, recipe.samples, given)
        cost = -importance_bound(reconstruction - beta * kl, recipe.samples).mean()
        iwae = importance_bound(reconstruction - kl, recipe.samples)
        terms = {"reconstruction": reconstruction.mean(), "kl": kl.mean(), "iwae": iwae.mean()}

    draws = noise.independent()
    fed = [rows, given, beta, *(draw.symbol for draw in draws.values())]
    outputs = [*terms.values()]
    step = model_descent(form, w, cost, outputs, fed, recipe.optimizer, recipe.decay_all)
    return FitStep(step, [*terms], draws)


def model_descent(
    form: Form,
    w: Weights,
    cost: Tensor,
    terms: list[Tensor],
    fed: list[Tensor],
    optimizer: str,
    decay_all: bool = False,
) -> Step:
    """A step on those of a model's weights that `cost` depends on.

    Weight decay leaves variances' biases and the prior alone: zero is no simpler a value for them.
    """
    used = needed([cost, *terms], *w.values())
    params = {name: weight for name, weight in used.items() if "." in name}
    spared = [name for name in params if name.endswith("log_var.b") or name.startswith("prior.")]
    return descent(
        cost, terms, params, needed([cost, *terms], *fed), optimizer, form.dtype,
        fixed=used, undecayed=() if decay_all else spared,
    )  # fmt: skip
