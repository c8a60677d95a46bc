"""The course's exercises: checks that name the mistake, hints and worked solutions.

In a lesson, the learner fills in a stub and runs the cell:

    def kl(mu, log_var):
        ...

    exercises.check("kl", kl)

`exercises.hint("kl")` and `exercises.solution("kl")` open the help that the check also offers.
A later cell says `my_kl = exercises.use("kl", kl)`, which gives the learner's function if it is
right and the worked solution if not, so that the lesson always runs to the end.

Adding a lesson's exercises
---------------------------
Add two files with one name. Each is found by being there, and no list needs editing.

**`vaelib/exercises/NAME.py`** decorates each worked solution, a function or a class. Its name,
unique in the course, is the exercise's name. Its source is what the learner is shown, so it
should use only names that the lesson has imported.

    from ..engine import T, Tensor
    from . import exercise

    def _inputs(rng):
        w = {"encode": rng.normal(size=(4, 2)), "decode": rng.normal(size=(2, 4))}
        return w, rng.normal(size=(7, 4)), rng.normal(size=(7, 2))

    @exercise(
        inputs=_inputs,
        gradients=True,
        hints=["Encode, add the noise, decode.", "`axis=1` adds along each row."],
        also_right=[{"+ eps": "- eps"}],
        mistakes={
            "The noise is missing.": {" + eps": ""},
            "You took a mean where a sum belongs.": {"T.sum": "T.mean"},
            "That is the size of `x` itself.": lambda w, x, eps: (x**2).sum(axis=1),
        },
    )
    def noisy_error(w: dict, x: Tensor, eps: Tensor) -> Tensor:
        z = T.dot(x, w["encode"]) + eps
        return T.sum((x - T.dot(z, w["decode"])) ** 2, axis=1)

A mistake is a function, or an edit of the solution's text: `{old: new}`. Edits suit a whole model
or loss, and an answer that makes two of them at once is told both. Its message must be true of
every answer that behaves so. A flipped sign, a constant factor or offset, a wrong shape or
distribution, an exception and a call to a skipped exercise are explained with no mistake named.

Make inputs that tell the mistakes apart (unequal axes, values of both signs), that ask no more
than the lesson does, and that include the shapes which the lesson will pass: `inputs` can be a
list. Arguments and results can be nested lists, tuples and dicts. `Exercise` has every option:

| The answer is | Give |
|---|---|
| a piece of a graph | `symbolic=True`: each array is also passed as a tensor |
| a model or a loss to train | `gradients=True`: the gradient for each array is compared too |
| a sampler | `rng` and `DRAWS` rows as inputs, `same=same_distribution`, `trials=1` |
| a class, or a maker of updates | `call=`, to work it and return what is compared |
| written in an optional package | `needs="torch"`, and import that inside the functions |

**`tests/exercises/answers/NAME.py`** has at least three right and three wrong answers to each
exercise, written in other styles than the solution. A wrong one comes with words of its verdict:

    RIGHT = {"noisy_error": [with_einsum, ...]}
    WRONG = {"noisy_error": [(forgets_the_noise, "noise is missing"), ...]}
    ARRAYS_ONLY = {"noisy_error": [in_a_loop]}  # Optional: right, but no use in a graph.

`pytest tests/exercises -k NAME` marks those, the solutions and the named mistakes. It also needs a
lesson to check each exercise, from a stub with the same parameters.
"""

from ._compare import DRAWS, close, same_distribution
from ._declare import Exercise, catalogue, exercise
from ._mark import Verdict, mark
from ._show import check, hint, solution, use

__all__ = [
    "DRAWS",
    "Exercise",
    "Verdict",
    "catalogue",
    "check",
    "close",
    "exercise",
    "hint",
    "mark",
    "same_distribution",
    "solution",
    "use",
]
