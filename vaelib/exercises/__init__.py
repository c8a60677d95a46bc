"""The course's exercises: checks that name the mistake, hints and worked solutions.

In a lesson, the learner fills in a stub and runs the cell:

    def kl(mu, log_var):
        ...

    exercises.check("kl", kl)

`exercises.hint("kl")` and `exercises.solution("kl")` open the help that the check also offers.
A later cell says `my_kl = exercises.use("kl", kl)`, which gives the learner's function if it is
right and the worked solution if not, so that the lesson always runs to the end.

Adding an exercise
------------------
Each lesson has one module in this package, which is found by being here. Decorate the worked
solution: its name, unique in the course, is the exercise's name, and its source is what the
learner is shown, so it should use only names that the lesson has imported.

    from . import exercise

    @exercise(
        inputs=lambda rng: (rng.normal(size=(7, 3)),),
        hints=["Square, then add up.", "`axis=1` adds along each row."],
        mistakes={
            "You took a mean where a sum belongs.": lambda x: (x**2).mean(axis=1),
            "You added down the columns.": lambda x: (x**2).sum(axis=0),
        },
    )
    def squared_length(x: Tensor) -> Tensor:
        return T.sum(x**2, axis=1)

Make inputs that tell the mistakes apart: never square, and with no axis of length 1. Write
mistakes in NumPy, which is quicker. A flipped sign, a constant factor or offset, a wrong shape
and an exception are explained even when no mistake names them. `Exercise` lists the options:
`symbolic=True` for a piece of a graph, `same=same_distribution` for a sampler, and so on.

tests/test_exercises.py then runs the solution through its check and each mistake to its message.
It also requires a lesson to check the exercise, with a stub that has the same parameters.
"""

from ._compare import close, same_distribution
from ._declare import Exercise, catalogue, exercise
from ._mark import Verdict, mark
from ._show import check, hint, solution, use

__all__ = [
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
