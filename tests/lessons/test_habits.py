"""The habits of docs/changing.md that can be read from a stored lesson."""

import ast
import math
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tools.refresh import PASSING, WIDGET_VIEW, code_in_view, refresh, tagged
from vaelib import widgets
from vaelib.course import files

CHECK = "if CHECKING:  # A test of this lesson. It does nothing when you run it.\n"


@pytest.fixture(params=files.lessons(), ids=lambda path: path.stem)
def lesson(request):
    return nbformat.read(request.param, as_version=4)


def in_view(lesson):
    return [cell for cell in lesson.cells if not tagged(cell, "check")]


def test_no_more_than_forty_cells_are_in_view(lesson):
    assert len(in_view(lesson)) <= 40


def test_checks_are_folded_and_do_nothing_for_a_learner(lesson):
    checks = [cell for cell in lesson.cells if tagged(cell, "check")]
    assert checks
    for cell in checks:
        assert cell.source.startswith(CHECK), cell.source
        (guard,) = ast.parse(cell.source).body
        assert not guard.orelse and "assert" in cell.source, cell.source
        assert cell.metadata.get("jupyter") == {"source_hidden": True}, cell.source
        assert not cell.outputs, cell.source


def test_an_assertion_in_view_is_there_to_teach(lesson):
    for cell in (lesson.cells[i] for i in code_in_view(lesson)):
        nodes = list(ast.walk(ast.parse(cell.source)))
        asserts = [node for node in nodes if isinstance(node, ast.Assert)]
        assert bool(asserts) == tagged(cell, "teaches"), cell.source
        assert all(node.msg for node in asserts), f"Say what a failure means:\n{cell.source}"
        assert not any(getattr(node, "id", "") == "CHECKING" for node in nodes), cell.source


def test_stored_outputs_are_one_clean_run(lesson):
    cells = [lesson.cells[i] for i in code_in_view(lesson)]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert "widgets" not in lesson.metadata
    for cell in cells:
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr", cell.source
            assert WIDGET_VIEW not in output.get("data", {}), cell.source
            text = output.get("text") or output.data.get("text/plain", "")
            assert not PASSING.search(text), cell.source
            assert not re.search(r"/tmp/|/home/|/Users/", text), cell.source
            if not text.startswith("<Figure"):
                assert not re.search(r"<Axes|Text\(| at 0x", text), f"Add a ';':\n{cell.source}"


def test_each_picture_has_an_alternative_text(lesson):
    for cell in lesson.cells:
        drawn = any("image/png" in out.get("data", {}) for out in cell.get("outputs", []))
        assert drawn == (len(cell.metadata.get("alt", "").split()) >= 5), cell.source


def test_no_slide_holds_one_stray_sentence(lesson):
    kinds = [cell.metadata.get("slideshow", {}).get("slide_type") for cell in in_view(lesson)]
    assert all(kinds) or not any(kinds), "Give every cell in view a slide type, or none."
    slides = []
    for cell, kind in zip(in_view(lesson), kinds, strict=True):
        if kind in ("slide", "subslide"):
            slides.append([cell])
        elif kind in ("fragment", "-"):
            slides[-1].append(cell)
    for first, *rest in slides:
        if first.cell_type == "markdown" and not rest:
            assert len(first.source.split()) >= 45, first.source


def test_a_live_slider_starts_on_a_notch_so_that_the_browser_leaves_it_there(lesson):
    code = ast.parse("\n".join(lesson.cells[i].source for i in code_in_view(lesson)))
    calls = (ast.unparse(node) for node in ast.walk(code) if isinstance(node, ast.Call))
    for call in filter(re.compile(r"widgets\.(log_)?slider\(").match, calls):
        slider = eval(call, {"widgets": widgets})
        start, logarithmic = slider.get_interact_value(), hasattr(slider, "base")
        place = math.log10(slider.value) if logarithmic else slider.value
        notch = slider.min + slider.step * round((place - slider.min) / slider.step)
        slider.value = 10**notch if logarithmic else notch
        assert slider.get_interact_value() == start or not slider.continuous_update, call


def names_of(source):
    """The globals that code binds, those that it reads now, and those that its functions read."""
    bound, read, read_later = set(), set(), set()

    def visit(node, local, later):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and not later:
            bound.add(node.name)
        function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        if function or hasattr(node, "generators"):
            inner = list(ast.walk(node))
            local = local | {n.arg for n in inner if isinstance(n, ast.arg)}
            local |= {n.name for n in inner[1:] if isinstance(n, ast.FunctionDef)}
            local |= {n.id for n in inner if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
        if isinstance(node, ast.alias) and not later:
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and node.id not in local:
            reads = read_later if later else read
            (bound if isinstance(node.ctx, ast.Store) else reads).add(node.id)
        for child in ast.iter_child_nodes(node):
            visit(child, local, later or function)

    visit(ast.parse(source), set(), False)
    return bound, read, read_later


def reused(sources):
    """Names that two cells bind, unless each use is in a cell that has just bound the name."""
    cells = [names_of(source) for source in sources]
    carried = {name for bound, read, later in cells for name in (read - bound) | later}
    return {name for name in carried if sum(name in bound for bound, _, _ in cells) > 1}


def test_a_name_that_outlives_its_cell_is_bound_by_that_cell_only(lesson):
    assert not reused(cell.source for cell in lesson.cells if cell.cell_type == "code")


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (["b = 1", "b = 2", "print(b)"], {"b"}),
        (["z = 1\ndef f(): return z", "for z in []: pass"], {"z"}),
        (["def draw(): pass", "def draw(): pass", "draw()"], {"draw"}),
        (["ax = 1\nprint(ax)", "ax = 2\nprint(ax)"], set()),
        (["def f():\n def g(): pass\n return g", "g = 1", "g = 2"], set()),
        (["x = 1", "def f(x): return x\n[x for x in []]", "print(x)"], set()),
    ],
)
def test_reused_names_are_found(sources, names):
    assert reused(sources) == names


def lesson_with_check(path, check):
    cells = [
        new_code_cell("from vaelib.course import CHECKING\n\nseen = [1]"),
        new_code_cell(f"{CHECK}    {check}", metadata={"tags": ["check"]}),
        new_code_cell(r"print('Compiling this model.\n', ' 50%\r    \r', seen, sep='')"),
    ]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def test_a_wrong_lesson_fails_under_nbval(tmp_path):
    (tmp_path / "conftest.py").write_text((Path(__file__).parents[2] / "conftest.py").read_text())
    lesson_with_check(tmp_path / "wrong.ipynb", "assert seen == [2]")
    command = [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", "-q"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 2 passed" in result.stdout


def test_a_lesson_is_skipped_only_for_a_package_that_is_missing(tmp_path):
    tags = [["needs-numpy"], ["teaches", "needs-no_such_package"], []]
    cells = [new_code_cell(metadata={"tags": each}) for each in tags]
    nbformat.write(new_notebook(cells=cells), tmp_path / "a.ipynb")
    assert files.missing(tmp_path / "a.ipynb") == ["no_such_package"]


def test_refreshing_runs_the_checks_and_stores_no_trace_of_them(tmp_path):
    path = lesson_with_check(tmp_path / "a.ipynb", "seen.append(2); print('checked')")
    refresh(path)
    _, check, shown = nbformat.read(path, as_version=4).cells
    assert (check.outputs, shown.outputs[0].text) == ([], "[1]\n")
    with pytest.raises(Exception, match="AssertionError"):
        refresh(lesson_with_check(path, "assert seen == [2]"))
