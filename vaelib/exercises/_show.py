"""What the learner calls, and what they see: a card in a notebook, plain text elsewhere."""

import functools
import html
import inspect
import re
from dataclasses import dataclass
from typing import Any

from IPython.display import display

from ._declare import Exercise, Function, find
from ._mark import mark
from ._run import conform, on_anything
from ._trial import trials

GREEN, ORANGE, BLUE, GREY = "#009E73", "#D55E00", "#0072B2", "#999999"
HEADINGS = {
    "right": ("✓ Correct.", GREEN),
    "arrays only": ("✓ Correct on arrays.", BLUE),
    "wrong": ("✗ Not yet.", ORANGE),
    "not attempted": ("Not attempted yet.", GREY),
}


def check(name: str, attempt: Any) -> None:
    """Try your function on made-up inputs, and say what is probably wrong if it fails."""
    try:
        exercise = find(name)
    except ValueError as error:
        display(_Card("Nothing was checked.", ORANGE, str(error)))
        return
    status, message = mark(exercise, _own(attempt))
    folds = _fold("Worked solution", _code(exercise))
    offer = f'exercises.solution("{name}")'
    if status != "right":
        folds = _hints(exercise, 1) + folds
        offer = f'exercises.hint("{name}") or {offer}'
    display(_Card(*HEADINGS[status], message, folds, f"For more: {offer}"))


def hint(name: str, number: int = 1) -> None:
    """Show a hint. Higher numbers give more away."""
    exercise = find(name)
    count = len(exercise.hints)
    number = min(max(number, 1), count)
    more = f'hint("{name}", {number + 1})' if number < count else f'solution("{name}")'
    heading, text = f"Hint {number} of {count}.", exercise.hints[number - 1]
    folds = _hints(exercise, number + 1) + _fold("Worked solution", _code(exercise))
    display(_Card(heading, BLUE, text, folds, f"For more: exercises.{more}"))


def solution(name: str) -> None:
    """Show the worked solution, ready to paste."""
    exercise = find(name)
    display(_Card("Worked solution.", BLUE, "", _code(exercise), exercise.source))


def use(name: str, attempt: Any) -> Function:
    """Your function if it passes its check, and otherwise the worked solution. Says which.

    Either way the result turns arrays into arrays, and tensors into tensors.
    """
    exercise, attempt = find(name), _own(attempt)
    status = mark(exercise, attempt).status
    if status == "right":
        display(_Card("✓", GREEN, f"Using your `{name}`."))
    else:
        until = {"arrays only": "works on tensors", "wrong": "passes"}.get(status, "is written")
        display(_Card("", GREY, f"Using the worked `{name}` until yours {until}."))
    chosen = attempt if status == "right" else exercise.solution
    if inspect.isclass(chosen):
        return chosen
    piece: Any = _like_the_solution(exercise, chosen) if status == "right" else on_anything(chosen)
    piece.stands_for = attempt
    return piece


def _own(attempt: Any) -> Any:
    """What the learner wrote, even if the name now holds what `use` gave back for it."""
    return getattr(attempt, "stands_for", attempt)


def _like_the_solution(exercise: Exercise, attempt: Function) -> Function:
    """Later cells were written for the solution: they get its array where a list was returned."""
    results = []

    def watched(*args: Any, **options: Any) -> Any:
        results.append(on_anything(exercise.solution)(*args, **options))
        return results[-1]

    trials(exercise)[0][0].call(watched)

    @functools.wraps(attempt)
    def run(*args: Any, **options: Any) -> Any:
        return conform(on_anything(attempt)(*args, **options), results[0])

    return run


@dataclass
class _Card:
    heading: str
    colour: str
    message: str
    more_html: str = ""
    more_text: str = ""

    def __repr__(self) -> str:
        return f"{self.heading} {self.message}".strip() + f"\n{self.more_text}".rstrip()

    def _repr_html_(self) -> str:
        # The class keeps MathJax away from dollar signs in the learner's own text.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" '
            f'style="border-left: 4px solid {self.colour}; padding: 0.3em 0.8em">'
            f"<b>{self.heading}</b> {_prose(self.message)}{self.more_html}</div>"
        )


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))


def _code(exercise: Exercise) -> str:
    return f'<pre style="margin: 0.4em 0">{html.escape(exercise.source)}</pre>'


def _fold(title: str, body: str) -> str:
    return f'<details><summary style="cursor: pointer">{title}</summary>{body}</details>'


def _hints(exercise: Exercise, number: int) -> str:
    """The hints from this one on, each folded inside the one before."""
    if number > len(exercise.hints):
        return ""
    body = _prose(exercise.hints[number - 1]) + _hints(exercise, number + 1)
    return _fold(f"Hint {number} of {len(exercise.hints)}", body)
