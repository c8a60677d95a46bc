"""Judge an attempt at an exercise, and say what is probably wrong with it."""

import functools
import importlib.util
import warnings
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from ._compare import Same, agree, close
from ._declare import Exercise, Function, catalogue
from ._explain import explain_answer, explain_error
from ._run import NoAnswer
from ._trial import Trial, trials
from ._unfinished import exercises_called, is_unfinished


class Verdict(NamedTuple):
    """`"arrays only"` is a right answer that cannot join the graph that its lesson builds."""

    status: Literal["right", "arrays only", "wrong", "not attempted"]
    message: str


RIGHT = Verdict("right", "It passes every trial.")
NOT_ATTEMPTED = Verdict(
    "not attempted", "Replace each `...` and run this cell again. The lesson also runs without it."
)
NOT_REPEATABLE = Verdict("wrong", "The same inputs gave two answers. Use only what is passed in.")
OWN_GENERATOR = Verdict(
    "wrong",
    "Draw from the generator that is passed in, not from one of your own. "
    "Then one seed repeats the draws, and another gives new ones.",
)


def mark(exercise: Exercise, attempt: Any, seed: int = 0) -> Verdict:
    """Compare `attempt` with the worked solution. Its errors become verdicts.

    `seed` picks the inputs. Learners always get the same ones, so one answer has one verdict.
    """
    if exercise.needs and not importlib.util.find_spec(exercise.needs):
        return Verdict("not attempted", f"This check needs `{exercise.needs}` to be installed.")
    if not callable(attempt):
        return Verdict(
            "wrong",
            f"Pass the function itself, with no brackets: `{exercise.name}`. If another cell "
            "has taken that name, run the cell that defines the function again.",
        )
    verdict = _mark_alone(exercise, attempt, seed)
    if verdict.status in ("wrong", "not attempted"):
        for other, answer in exercises_called(attempt):
            status = _mark_alone(other, answer, seed).status
            if other is not exercise and status in ("wrong", "not attempted"):
                fault = "does not pass its own check" if status == "wrong" else "is not written"
                return _waits_for(other.name, f"{fault} yet")
    return verdict


def _waits_for(name: str, fault: str) -> Verdict:
    return Verdict(
        "wrong",
        f"Your function calls `{name}`, which {fault}. Finish that exercise, or paste in "
        f'what `exercises.solution("{name}")` shows, and run both cells again.',
    )


def _mark_alone(exercise: Exercise, attempt: Function, seed: int) -> Verdict:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return _judge(exercise, attempt, seed)
        except (Exception, SystemExit) as error:
            if is_unfinished(attempt, error):
                return NOT_ATTEMPTED
            if isinstance(error, NoAnswer):
                return Verdict("wrong", "Your function gives nothing back. Is `return` missing?")
            if type(error) is NameError and error.name in _earlier(exercise):
                return _waits_for(str(error.name), "has not been defined")
            return Verdict("wrong", f"Your function {explain_error(error, attempt)}")


def _earlier(exercise: Exercise) -> list[str]:
    """The exercises before this one in its lesson."""
    home = exercise.solution.__module__
    names = [name for name, other in catalogue().items() if other.solution.__module__ == home]
    return names[: names.index(exercise.name)] if exercise.name in names else []


class _Comparison:
    """Holds an attempt against other functions, all run in one way on the same trials."""

    def __init__(self, attempt: Function, cases: list[Trial], run: Callable, same: Same) -> None:
        self.cases, self.run, self.same = cases, run, same
        self.got = functools.cache(lambda trial: run(trial, attempt))

    def differs(self, other: Function) -> tuple[Trial, Any] | None:
        """The first trial on which they differ, and the other's answer. Errors are raised."""
        for trial in self.cases:
            got, want = self.got(trial), self.run(trial, other)
            if not agree(got, want, self.same):
                return trial, want
        return None

    def matches(self, other: Function) -> bool:
        """Whether they agree wherever the other gets as far as an answer, and that is somewhere."""
        answered = False
        for trial in self.cases:
            try:
                want = self.run(trial, other)
            except Exception:
                continue
            try:
                answered = agree(self.got(trial), want, self.same)
            except Exception:
                answered = False
            if not answered:
                break
        return answered


def _judge(exercise: Exercise, attempt: Function, seed: int) -> Verdict:
    kinds = trials(exercise, seed)
    every, few = [trial for kind in kinds for trial in kind], [kind[0] for kind in kinds]
    values = _Comparison(attempt, every, Trial.on_arrays, exercise.same)
    first, random = every[0], every[0].is_random

    def repeats(trial: Trial, luck: int) -> bool:
        got = values.got(trial)
        return not agree(got, got, close) or agree(trial.on_arrays(attempt, luck), got, close)

    # What does not repeat could get another verdict next time, so it is refused before all else.
    if not repeats(first, luck=0 if random else 1):
        return OWN_GENERATOR if random else NOT_REPEATABLE
    models = [exercise.solution, *map(exercise.variant, exercise.also_right)]
    differences = {model: values.differs(model) for model in models}
    right = [model for model, difference in differences.items() if not difference]
    if not right:
        # Hold it against the right answer that it follows furthest.
        trial, want = max(filter(None, differences.values()), key=lambda d: every.index(d[0]))
        named = next((words for words, wrong in exercise.suspects() if values.matches(wrong)), "")
        seen = explain_answer(values.got(trial), want, exercise.subject, exercise.same, random)
        partly = "" if trial is first else "It passes on some inputs and fails on others. "
        return Verdict("wrong", named or partly + seen)
    if random and repeats(first, luck=1):
        return OWN_GENERATOR
    if exercise.symbolic or exercise.gradients:
        return _judge_graph(exercise, attempt, few, right, values)
    return RIGHT


def _judge_graph(
    exercise: Exercise,
    attempt: Function,
    cases: list[Trial],
    right: list[Function],
    values: _Comparison,
) -> Verdict:
    """For an attempt with the same values on arrays as the functions in `right`."""
    slopes = _Comparison(attempt, cases, Trial.gradients, exercise.same)
    try:
        usable = all(agree(t.on_tensors(attempt), values.got(t), exercise.same) for t in cases)
        difference = exercise.gradients and slopes.differs(right[0])
        trouble = "gives other numbers"
    except Exception as error:
        usable, trouble = False, explain_error(error, attempt)
    if not usable:
        return Verdict(
            "arrays only",
            f"The numbers are right. To be part of a model it must also work on tensors, where it "
            f"{trouble}. Tensors need `T.exp`, `T.sum` and so on, with no loop over their entries.",
        )
    if not difference or any(map(slopes.matches, right[1:])):
        return RIGHT
    for words, wrong in exercise.suspects():
        if values.matches(wrong) and slopes.matches(wrong):
            return Verdict("wrong", words)
    trial, want = difference
    seen = explain_answer(slopes.got(trial), want, "The gradient", exercise.same)
    return Verdict("wrong", f"The values are right, but training would go astray. {seen}")
