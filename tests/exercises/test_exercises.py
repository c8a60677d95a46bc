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
every_exercise = pytest.mark.parametrize(
    "exercise",
    CATALOGUE.values(),
    ids=lambda exercise: f"{exercise.solution.__module__.split('.')[-1]}-{exercise.name}",
)
LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("[0-9]*.ipynb"))


def code_of(lesson):
    cells = json.loads(lesson.read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def names_in(code, verbs="check"):
    return set(re.findall(rf'exercises\.(?:{verbs})\(\s*"([^"]+)"', code))


def headers(definition):
    functions = definition.body if isinstance(definition, ast.ClassDef) else [definition]
    return [(f.name, ast.unparse(f.args)) for f in functions if isinstance(f, ast.FunctionDef)]


def globals_in(scope):
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return own.union(*map(globals_in, scope.get_children()))


@every_exercise
def test_the_solution_passes_as_the_learner_is_shown_it(exercise):
    for change in [{}, *exercise.also_right]:
        assert mark(exercise, exercise.variant(change)).status == "right"


@every_exercise
def test_each_named_mistake_gets_its_own_message(exercise):
    assert exercise.hints and exercise.mistakes
    for message, mistake in exercise.mistakes.items():
        assert mark(exercise, exercise.variant(mistake)) == ("wrong", message)


def test_the_lessons_check_every_exercise_and_name_no_other():
    code = "\n".join(map(code_of, LESSONS))
    assert names_in(code) == names_in(code, "check|hint|solution|use") == set(CATALOGUE)


@every_exercise
def test_the_stub_is_recognised_and_the_solution_can_be_pasted_over_it(exercise):
    code = next(code for code in map(code_of, LESSONS) if exercise.name in names_in(code))
    stub = next(n for n in ast.parse(code).body if getattr(n, "name", "") == exercise.name)
    assert headers(stub) == headers(ast.parse(exercise.source).body[0])

    symbols = symtable.symtable(code, "lesson", "exec").get_symbols()
    known = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    used = set().union(
        *map(globals_in, symtable.symtable(exercise.source, "", "exec").get_children())
    )
    assert {name for name in used if not name.startswith("__")} <= known | set(dir(builtins))

    blank = exercise.variant({exercise.source: ast.unparse(stub)})
    assert mark(exercise, blank).status == "not attempted"
