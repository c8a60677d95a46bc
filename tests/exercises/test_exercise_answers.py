"""Answers written as learners write them, from the files in answers/, and solutions' own proofs."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from vaelib import exercises
from vaelib.engine import function
from vaelib.exercises import mark
from vaelib.exercises._run import on_anything
from vaelib.exercises._trial import trials

CATALOGUE = exercises.catalogue()
FILES = {p.stem: runpy.run_path(str(p)) for p in sorted(Path(__file__).parent.glob("answers/*.py"))}
quick = settings(derandomize=True, deadline=None, max_examples=3)
seeds = st.integers(1, 2**32 - 1)


def every(kind):
    return pytest.mark.parametrize(
        ("exercise", "answer"),
        [
            pytest.param(CATALOGUE[name], answer, id=f"{stem}-{name}-{i}")
            for stem, file in FILES.items()
            for name, answers in file.get(kind, {}).items()
            for i, answer in enumerate(answers)
        ],
    )


def answers_to(name, kind):
    return [answer for file in FILES.values() for answer in file[kind].get(name, [])]


def form(value):
    if isinstance(value, tuple):
        return tuple(map(form, value))
    if isinstance(value, np.ndarray | np.number | int | float):
        return isinstance(value, np.ndarray) and value.shape, np.asarray(value).dtype.kind
    return None


@pytest.mark.parametrize("name", CATALOGUE)
def test_an_exercise_has_three_right_and_three_wrong_answers(name):
    assert len(answers_to(name, "RIGHT")) >= 3 and len(answers_to(name, "WRONG")) >= 3


@every("RIGHT")
def test_a_right_answer_passes_and_gives_the_lesson_what_the_solution_would(
    exercise, answer, capsys
):
    piece = exercises.use(exercise.name, answer)
    assert "Using your" in capsys.readouterr().out, mark(exercise, answer)

    def forms(function, trial):
        results = []
        trial.call(lambda *args: results.append(function(*args)) or results[-1])
        return form(results[0])

    for trial, *_ in trials(exercise):
        assert forms(piece, trial) == forms(on_anything(exercise.solution), trial)


@every("ARRAYS_ONLY")
def test_right_numbers_that_cannot_join_a_graph_are_told_so(exercise, answer):
    assert mark(exercise, answer).status == "arrays only"


@every("WRONG")
def test_a_wrong_answer_is_told_what_is_wrong(exercise, answer):
    attempt, words = answer
    status, message = mark(exercise, attempt)
    assert status == "wrong" and words in message, message


@quick
@given(seeds)
@pytest.mark.parametrize("name", ["noisy_ring", "toss_coins", "true_score", "paired_gain"])
def test_verdicts_do_not_hang_on_lucky_inputs(name, seed):
    (wrong, words), right = answers_to(name, "WRONG")[0], answers_to(name, "RIGHT")[-1]
    assert words in mark(CATALOGUE[name], wrong, seed).message
    assert mark(CATALOGUE[name], right, seed).status == "right"


@quick
@given(seeds)
def test_the_kl_solution_equals_the_integral(seed):
    mu, log_var = np.random.default_rng(seed).normal(size=(2, 1, 2))
    z = np.linspace(-40, 40, 20001)[:, None]
    log_q = stats.norm.logpdf(z, mu, np.exp(log_var / 2))
    integral = integrate.trapezoid(np.exp(log_q) * (log_q - stats.norm.logpdf(z)), z, axis=0).sum()
    assert function([], CATALOGUE["kl"].solution(mu, log_var))() == pytest.approx([integral])
