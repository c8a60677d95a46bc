"""The kinds of exercise that the package's docstring offers to a lesson's author."""

import importlib.util
import re
import sys
import textwrap

import numpy as np
import pytest

from vaelib import exercises
from vaelib.engine import T, function, grad, shared
from vaelib.exercises import Exercise, _declare, mark


@pytest.fixture
def noisy_error(tmp_path, monkeypatch):
    """The docstring's own example, as a module of the package."""
    exercises.catalogue()
    monkeypatch.setattr(_declare, "_declared", dict(_declare._declared))
    example = re.search(r"    from \.\.engine.*?\n(?=\nA mistake)", exercises.__doc__, re.S)[0]
    (path := tmp_path / "example.py").write_text(textwrap.dedent(example), "utf-8")
    spec = importlib.util.spec_from_file_location("vaelib.exercises.example", path)
    monkeypatch.setitem(sys.modules, spec.name, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules[spec.name])
    return exercises.catalogue()["noisy_error"]


def test_the_documented_example_names_one_slip_or_two(noisy_error):
    def two_slips(w, x, eps):
        return np.square(x @ w["encode"] @ w["decode"] - x).mean(-1)

    assert mark(noisy_error, noisy_error.solution).status == "right"
    for message, mistake in noisy_error.mistakes.items():
        assert mark(noisy_error, noisy_error.variant(mistake)).message == message
    assert re.search("noise is missing.*a mean", mark(noisy_error, two_slips).message)


def test_right_values_with_a_wrong_gradient_are_refused(noisy_error):
    # The added term is 0 and has a gradient, as a straight-through estimator's has.
    cut = {'w["decode"])': 'w["decode"] + (w["decode"] - T.floor(w["decode"] * 1e9) / 1e9))'}
    status, message = mark(noisy_error, noisy_error.variant(cut))
    assert status == "wrong" and "`w` for `decode` is 2 times" in message
    noisy_error.mistakes["Too steep."] = cut
    assert mark(noisy_error, noisy_error.variant(cut)).message == "Too steep."


def test_use_takes_a_dict_of_weights_into_a_graph(noisy_error):
    w = {"encode": shared(np.ones((1, 1))), "decode": shared(np.full((1, 1), 3.0))}
    loss = exercises.use("noisy_error", noisy_error.solution)(w, np.ones((1, 1)), np.zeros((1, 1)))
    assert function([], grad(loss.sum(), w["decode"]))().item() == pytest.approx(4)


def test_an_edit_must_say_where_it_goes(noisy_error):
    with pytest.raises(ValueError, match="exactly once"):
        noisy_error.variant({"T.dot": "T.outer"})


class Shift:
    def __init__(self, by: float) -> None:
        self.by = by

    def __call__(
        self,
        x: np.ndarray,
    ) -> np.ndarray:
        # Every entry moves alike.
        return T.add(x, self.by)


def test_a_class_is_shown_plainly_and_judged_through_call():
    shift = Exercise(
        Shift,
        inputs=lambda rng: (rng.normal(), rng.normal(size=3)),
        call=lambda attempt, by, x: attempt(by)(x),
        hints=[],
        mistakes={"Backwards.": {"T.add": "T.sub"}},
    )
    assert "    def __call__(self, x):\n        # Every" in shift.source
    assert mark(shift, Shift).status == "right"
    assert mark(shift, shift.variant({"= by": "= -by"})).message == "Backwards."
    assert mark(shift, shift.variant({"T.add(x, self.by)": "..."})).status == "not attempted"


def descend(cost, params):
    return [(p, p - 0.1 * g) for p, g in zip(params, grad(cost, params), strict=True)]


def test_updates_are_judged_by_where_they_lead():
    def three_steps(attempt, start):
        w = shared(start)
        step = function([], [], updates=attempt(T.sum(w**4), [w]))
        for _ in range(3):
            step()
        return {"w": w.get_value()}

    exercise = Exercise(descend, lambda rng: (rng.random(3),), [], {}, call=three_steps)
    assert mark(exercise, descend).status == "right"
    assert "for `w` has" in mark(exercise, exercise.variant({"p - ": "p + "})).message
    assert mark(exercise, lambda cost, params: ...).status == "not attempted"


def test_a_missing_optional_package_is_named():
    exercise = Exercise(descend, tuple, [], {}, needs="no_such_package")
    assert "needs `no_such_package`" in mark(exercise, descend).message
