"""What a learner sees from check, hint, solution and use, whatever they hand in."""

import numpy as np
import pytest

from vaelib import exercises
from vaelib.engine import T, function, grad
from vaelib.exercises import _show


@pytest.fixture
def shown(monkeypatch):
    cards = []
    monkeypatch.setattr(_show, "display", cards.append)
    return cards


def stub(mu, log_var):
    """Return one value a row."""
    # Your code here.
    ...


def half_filled(mu, log_var):
    terms = ...
    return 0.5 * terms


def returns_dots(mu, log_var):
    return ...


def passes(mu, log_var):
    pass


def hands_on_a_blank(mu, log_var):
    return T.sum(T.exp(...), axis=1)


def unpacks_a_blank(mu, log_var):
    a, b = ...
    return a + b


def indexes_with_a_float(mu, log_var):
    return mu[..., 0.5]


def computes_without_names(mu, log_var):
    mu * log_var


def refuses(mu, log_var):
    raise NotImplementedError


def forgets_to_return(mu, log_var):
    np.sum(mu**2, axis=1)


def misspells(mu, log_var):
    return mu.summ(axis=1)


def exits(mu, log_var):
    raise SystemExit("<script>")


def right(mu, log_var):
    return (mu * mu + T.exp(log_var) - log_var - 1).sum(1) / 2


def right_on_arrays(mu, log_var):
    return np.einsum("ij->i", np.asarray(mu * mu + np.exp(log_var) - log_var - 1, float)) / 2


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (stub, "Not attempted yet"),
        (half_filled, "Not attempted yet"),
        (returns_dots, "Not attempted yet"),
        (passes, "Not attempted yet"),
        (hands_on_a_blank, "Not attempted yet"),
        (unpacks_a_blank, "Not attempted yet"),
        (indexes_with_a_float, "IndexError"),
        (computes_without_names, "`return` missing"),
        (lambda mu, log_var: np.einsum("i->i", mu), "ValueError"),
        (lambda mu, log_var: [[1], [1, 2]], "equal length"),
        (refuses, "Not attempted yet"),
        (forgets_to_return, "`return` missing"),
        (misspells, "at `return mu.summ(axis=1)` with `AttributeError"),
        (exits, "SystemExit"),
        (lambda mu: mu, "TypeError"),
        (lambda mu, log_var: "three", "should be numbers"),
        (lambda mu, log_var: (mu, log_var), "2 separate values"),
        (lambda mu, log_var: 0.0, "a single number"),
        (np.zeros(3), "no brackets"),
        (right_on_arrays, "Correct on arrays"),
        (right, "✓ Correct."),
    ],
)
def test_check_explains_and_never_raises(attempt, words, capsys):
    exercises.check("kl", attempt)
    assert words in capsys.readouterr().out


def test_a_wrong_name_or_order_is_explained(shown):
    exercises.check("reparameterize", right)
    exercises.check(right, "kl")
    assert "Did you mean 'reparameterise'?" in repr(shown[0])
    assert "name first" in repr(shown[1])
    with pytest.raises(ValueError, match="no exercise called"):
        exercises.use("reparameterize", right)


def test_help_is_folded_away_and_the_learners_text_stays_text(shown):
    exercises.check("kl", exits)
    visible, _, folded = shown[0]._repr_html_().partition("<details>")
    assert "&lt;script&gt;" in visible and "<script>" not in visible + folded
    assert "Hint 3 of 3" in folded and "def kl(mu, log_var):" in folded
    assert "def kl" not in visible + repr(shown[0])


def test_hints_lead_to_the_solution(shown):
    exercises.hint("kl")
    exercises.hint("kl", 99)
    exercises.solution("kl")
    first, last, worked = map(repr, shown)
    assert first.startswith("Hint 1 of 3") and 'exercises.hint("kl", 2)' in first
    assert last.startswith("Hint 3 of 3") and 'exercises.solution("kl")' in last
    assert worked.startswith("Worked solution.\ndef kl(mu, log_var):\n    return")


@pytest.mark.parametrize("attempt", [right, stub, misspells, right_on_arrays, None])
def test_use_always_gives_a_working_piece_and_says_whose(attempt, shown):
    kl = exercises.use("kl", attempt)
    assert (kl.__wrapped__ is attempt) == ("Using your" in repr(shown[0])) == (attempt is right)
    values = np.array([[1.0, 2.0, 3.0]])
    assert kl(values, 0 * values) == pytest.approx([7])
    mu = T.dmatrix()
    assert function([mu], grad(kl(mu, 0 * mu).sum(), mu))(values) == pytest.approx(values)


def test_two_lessons_cannot_share_a_name():
    def kl(): ...

    exercises.catalogue()
    with pytest.raises(ValueError, match="architecture already has"):
        exercises.exercise(inputs=tuple, hints=[], mistakes={})(kl)


def notebook(source):
    """A learner's names, defined with no source file to read."""
    names = {"np": np, "__name__": "lesson"}
    exec(source, names)
    return names


SCORE = """
def misses(x):
    return [x2 - height(x1) for x1, x2 in x]

def true_score(x, noise):
    return np.mean(-np.square(misses(x)) / (2 * noise**2)) - np.log(2 * np.pi * noise**2) / 2
"""


@pytest.mark.parametrize(
    ("height", "words"),
    [
        ("def height(u): return ...", "calls `height`, which is not written yet"),
        ("def height(u): pass", "calls `height`, which is not written yet"),
        ("def height(u): return u", "calls `height`, which does not pass"),
        ("", "calls `height`, which has not been defined"),
        ("def height(u): return 0.5 - (u - u * u) ** 0.5", "✓ Correct."),
    ],
)
def test_an_answer_is_told_which_exercise_it_waits_for(height, words, shown):
    exercises.check("true_score", notebook(height + SCORE)["true_score"])
    assert words in repr(shown[0])


def test_a_borderline_answer_always_gets_one_verdict_and_disturbs_no_generator(shown):
    def nearly(n, k, rng):
        return 1.032 * np.random.randn(n, k)

    for seed in range(6):
        np.random.seed(seed)
        exercises.check("draw_codes", nearly)
        exercises.check("distance", lambda a, b: a[:, 0])
        assert np.random.rand() == np.random.RandomState(seed).rand()
    assert len(set(map(repr, shown))) == 2


@pytest.mark.parametrize("attempt", [stub, right])
def test_a_cell_that_rebinds_the_name_can_run_twice(attempt, shown):
    exercises.use("kl", exercises.use("kl", attempt))
    exercises.check("kl", attempt)
    exercises.check("kl", exercises.use("kl", attempt))
    assert shown[0] == shown[1] and shown[2] == shown[4]
