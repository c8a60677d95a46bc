"""Every exercise in the course, whichever lesson declares it."""

import pytest

from vaelib import exercises
from vaelib.exercises import mark

CATALOGUE = exercises.catalogue()
every_exercise = pytest.mark.parametrize("exercise", CATALOGUE.values(), ids=CATALOGUE)


@every_exercise
def test_the_solution_passes_as_the_learner_is_shown_it(exercise):
    namespace = dict(exercise.solution.__globals__)
    exec(exercise.source, namespace)
    assert mark(exercise, namespace[exercise.name], seed=0).status == "right"


@every_exercise
def test_each_named_mistake_gets_its_own_message(exercise):
    assert exercise.hints and exercise.mistakes
    for seed, (message, mistake) in enumerate(exercise.mistakes.items()):
        assert mark(exercise, mistake, seed=seed) == ("wrong", message)
