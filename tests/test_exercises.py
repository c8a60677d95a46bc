"""Every exercise in the course, whichever lesson declares it."""

import ast
import builtins
import json
import re
import symtable
from pathlib import Path

import pytest

from vaelib import exercises
from vaelib.exercises import mark

CATALOGUE = exercises.catalogue()
every_exercise = pytest.mark.parametrize("exercise", CATALOGUE.values(), ids=CATALOGUE)
LESSONS = sorted((Path(__file__).parent.parent / "notebooks").glob("[0-9]*.ipynb"))


def code_of(lesson):
    cells = json.loads(lesson.read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def names_in(code, verbs="check"):
    return set(re.findall(rf'exercises\.(?:{verbs})\(\s*"([^"]+)"', code))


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


def test_the_lessons_check_every_exercise_and_name_no_other():
    code = "\n".join(map(code_of, LESSONS))
    assert names_in(code) == names_in(code, "check|hint|solution|use") == set(CATALOGUE)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_a_worked_solution_can_be_pasted_over_its_stub(lesson):
    code = code_of(lesson)
    stubs = {node.name: node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)}
    symbols = symtable.symtable(code, lesson.name, "exec").get_symbols()
    known = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    for name in names_in(code):
        source = CATALOGUE[name].source
        assert source.startswith(f"def {name}({ast.unparse(stubs[name].args)}):")
        (scope,) = symtable.symtable(source, name, "exec").get_children()
        assert set(scope.get_globals()) <= known | set(dir(builtins)), name
