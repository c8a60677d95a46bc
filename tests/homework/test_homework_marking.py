"""The two commands from end to end, with a class in which everything goes wrong."""

import csv
import json
import os
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from homework import HERE, SETS
from homework.__main__ import main

pytest.importorskip("nbgrader")
pytestmark = pytest.mark.homework
SECONDS = 10
CODE_MARKS = {"set1": 60, "set2": 58, "set3": 64}
ATTACK = "<script>alert(1)</script>"


def homework(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "homework", *map(str, arguments)],
        cwd=HERE.parent, capture_output=True, encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    )  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SAWarning" not in done.stderr
    return done.stdout


def read(term, stage, name):
    return nbformat.read(term / stage / name / f"{name}.ipynb", 4)


def cell(notebook, name):
    return next(c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade_id") == name)


def answered(term, name, **edits):
    """A student's copy with the worked answers typed in, and then these replacements made."""
    notebook = read(term, "release", name)
    for worked in read(term, "source", name).cells:
        if worked.metadata.nbgrader.solution:
            cell(notebook, worked.metadata.nbgrader.grade_id).source = worked.source
    for problem, (old, new) in edits.items():
        assert old in cell(notebook, problem).source
        cell(notebook, problem).source = cell(notebook, problem).source.replace(old, new)
    return notebook


def hand_in(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def marks(term, name):
    with (term / f"{name}_marks.csv").open(encoding="utf-8-sig") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def lost(row):
    return {name[5:] for name, mark in row.items() if name.startswith("test_") and mark == "0"}


def page(term, student, name="set3"):
    return (term / "feedback" / student / name / f"{name}.html").read_text("utf-8")


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    term = tmp_path_factory.mktemp("homework") / "spring term"
    homework("release", term, "--seed", 7, "--seconds", SECONDS)
    return term


@pytest.fixture(scope="module")
def rows(term):
    inbox, begin = term.parent / "inbox", "### BEGIN SOLUTION"
    unseeded = answered(term, "set3", train=(", seed=0", ""))
    cell(unseeded, "train").source = cell(unseeded, "train").source.replace("rng(0)", "rng()")
    hand_in(unseeded, inbox / "right.ipynb")

    untidy = nbformat.from_dict(json.loads(json.dumps(unseeded)))
    cell(untidy, "hiding_loss").source += "\nimport sys; print('A warning', file=sys.stderr)"
    cell(untidy, "written_1a").source = ATTACK + "\n\n[a](javascript:go) ![b](attachment:b.png)"
    cell(untidy, "written_1a").attachments = {"b.png": {"image/png": "AAAA"}}
    untidy.cells += [new_code_cell(f"from IPython.display import HTML\nHTML('{ATTACK}')")]
    untidy.cells[3:3] = [
        new_code_cell("exit()"),
        new_code_cell("input()"),
        new_markdown_cell(ATTACK),
    ]
    for name in "setup", "test_hearsay_bound", "test_reveal_step", "written_2a":
        untidy.cells.remove(cell(untidy, name))
    hand_in(untidy, inbox / "007" / "final version (2).ipynb")

    hand_in(read(term, "release", "set3"), inbox / "untouched.ipynb")

    wrong = answered(
        term, "set3",
        hearsay_bound=("T.log(C).T", "T.log(C)"), hiding_loss=(" * (1 - hidden)", ""),
    )  # fmt: skip
    wrong.cells.remove(cell(wrong, "reveal_step"))
    test = cell(wrong, "test_hiding_loss")
    test.source, test.metadata.tags, test.metadata.nbgrader.points = "pass", ["skip-execution"], 99
    hand_in(wrong, inbox / "wrong.ipynb")

    stuck = answered(
        term, "set3",
        hearsay_bound=(begin, "while True: pass"),
        mirrored_gradient=(begin, "import os; os._exit(1)"),
        train=("epochs=100", "epochs=3"),
    )  # fmt: skip
    hand_in(stuck, inbox / "stuck.ipynb")

    homework("mark", term, "set3", inbox)
    return marks(term, "set3")


@pytest.mark.parametrize("name", SETS)
def test_homework_copies_hold_no_solution_or_hidden_test(term, name):
    folder = term / "release" / name
    assert {path.name for path in folder.iterdir()} == {f"{name}.ipynb", "data.npz"}
    copy = read(term, "release", name)
    text = "\n".join(c.source for c in copy.cells)
    assert not [word for word in ("SOLUTION", "HIDDEN", "KEY", "homework", "@{") if word in text]
    for worked in read(term, "source", name).cells:
        if worked.metadata.nbgrader.solution:
            lines = worked.source.splitlines()[1:]
            assert not [line for line in lines if len(line) > 30 and line in text]
    assert f"{np.load(folder / 'data.npz')['target']:.3f}".replace("-", "−") in text
    assert sum(c.metadata.nbgrader.get("points", 0) for c in copy.cells) == 100


@pytest.mark.parametrize("name", ["set1", "set2"])
def test_homework_solutions_earn_full_marks_and_an_untouched_copy_none(term, name):
    hand_in(answered(term, name), term.parent / name / "Ann Lee.ipynb")
    hand_in(read(term, "release", name), term.parent / name / "untouched.ipynb")
    homework("mark", term, name, term.parent / name)
    found = marks(term, name)
    assert (found["Ann_Lee"]["code"], found["Ann_Lee"]["notes"]) == (str(CODE_MARKS[name]), "")
    assert found["untouched"]["total"] == "0"


def test_homework_written_answers_wait_for_a_person(rows):
    right, untouched = rows["right"], rows["untouched"]
    assert (right["code"], right["written_1a"], right["total"]) == ("64", "", "")
    assert (untouched["total"], untouched["written_1a"]) == ("0", "no answer")
    assert right["notes"] == untouched["notes"] == ""


def test_homework_mistakes_cost_once_and_are_named(term, rows):
    assert lost(rows["wrong"]) == {"hearsay_bound", "hiding_loss", "reveal_step"}
    assert rows["wrong"]["test_train"] == "26"  # Though it calls the wrong `hiding_loss`.
    for words in "the wrong way round", "can see the bits", "There is no function":
        assert words in page(term, "wrong")
    assert "test_hiding_loss was edited" in rows["wrong"]["notes"]
    assert "reveal_step was deleted" in rows["wrong"]["notes"]


def test_homework_loop_and_crash_cost_only_their_own_problems(term, rows):
    assert lost(rows["stuck"]) == {"hearsay_bound", "mirrored_gradient"}
    assert rows["stuck"]["test_train"] == "13"
    for words in f"hearsay_bound took more than {SECONDS} seconds", "mirrored_gradient crashed":
        assert words in rows["stuck"]["notes"] and words in page(term, "stuck")


def test_homework_untidy_copy_loses_nothing_and_is_reported(term, rows):
    assert rows["007"]["code"] == "64" and rows["007"]["written_2a"] == "no answer"
    for words in "final version (2).ipynb was marked", "setup was deleted":
        assert words in rows["007"]["notes"]
    assert ATTACK not in page(term, "007") and "&lt;script&gt;alert" in page(term, "007")
    assert "javascript:go" not in page(term, "007") and "png;base64,AAAA" in page(term, "007")


def test_homework_unseeded_training_repeats(term, rows):
    def score(student):
        return cell(read(term / "autograded", student, "set3"), "test_train").outputs[0].text

    assert "your model scores" in score("right") and score("right") == score("007")


def test_homework_marks_by_hand_come_back_from_a_spreadsheet(term, rows, tmp_path, capsys):
    def save(**entries):
        with (term / "set3_marks.csv").open("w", newline="", encoding="cp1252") as file:
            writer = csv.DictWriter(file, rows["007"], delimiter=";")
            writer.writeheader()
            writer.writerow(rows["007"] | {"student": "7"} | entries)

    shutil.copytree(term.parent / "inbox" / "007", tmp_path / "007")
    for entry, complaint in ("11", "out of 10"), ("ten", "not a number"), ("nan", "out of 10"):
        save(written_1a=entry)
        assert main(["mark", str(term), "set3", str(tmp_path)]) == 1
        assert complaint in capsys.readouterr().err

    save(written_1a="7,5", written_3a="14")
    ran = term / "autograded" / "007" / "set3" / "set3.ipynb"
    before = ran.stat().st_mtime_ns
    homework("mark", term, "set3", tmp_path)
    assert marks(term, "set3")["007"]["total"] == "85.5" and "85.5 / 100" in page(term, "007")
    assert marks(term, "set3")["wrong"]["code"] == rows["wrong"]["code"]
    assert ran.stat().st_mtime_ns == before


@pytest.mark.filterwarnings("ignore:Object of type <Submitted")
@pytest.mark.parametrize(("encoding", "mark"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8", ",")])
def test_homework_marks_are_read_in_each_form_that_excel_saves(tmp_path, encoding, mark):
    from homework.table import read_back
    from homework.term import Term

    path = tmp_path / "marks.csv"
    with Term(tmp_path).gradebook() as book:
        book.add_assignment("set1"), book.add_notebook("set1", "set1")
        book.add_grade_cell("written_1", "set1", "set1", max_score=10, cell_type="markdown")
        book.add_student("José_Müller"), book.add_submission("set1", "José_Müller")
        lines = [f"student{mark}written_1", f"José_Müller{mark}7"]
        path.write_bytes("\r\n".join(lines).encode(encoding))
        read_back(path, book, "set1")
        assert book.find_submission("set1", "José_Müller").score == 7

        path.write_bytes("\r\n".join([*lines, f"José_Müller{mark}3"]).encode(encoding))
        with pytest.raises(ValueError, match="'3' for written_1, but 7 in another row"):
            read_back(path, book, "set1")


def test_homework_files_that_cannot_be_marked_are_explained(term, tmp_path):
    from homework import submissions

    blank = read(term, "release", "set3")
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    (tmp_path / "paper.pdf").write_bytes(b"%PDF\xff")
    (tmp_path / "empty").mkdir()
    (tmp_path / ".DS_Store").touch()
    hand_in(read(term, "release", "set1"), tmp_path / "early.ipynb")
    for path in "two/a.ipynb", "two/b.ipynb", "=Ann Lee.ipynb.txt":
        hand_in(blank, tmp_path / path)
    found = submissions.find(tmp_path)
    notes = {s: submissions.prepare(s, files, "set3", blank)[1][-1] for s, files in found.items()}
    assert notes == {
        "cut": "cut.ipynb cannot be read as a notebook.",
        "paper": "paper.pdf cannot be read as a notebook.",
        "empty": "No files.",
        "early": "early.ipynb is not a copy of set3.",
        "two": "It is not clear which to mark of a.ipynb, b.ipynb.",
        "_Ann_Lee": "The file was renamed: =Ann Lee.ipynb.txt was marked.",
    }


def test_homework_commands_refuse_what_would_lose_work(term, tmp_path, capsys):
    (tmp_path / "notes.txt").touch()
    for arguments, complaint in [
        (["release", term, "--seed", 8], "needs a new folder"),
        (["release", tmp_path], "has other files"),
        (["mark", tmp_path, "set1", term], "not a term's folder"),
        (["mark", term, "set1", tmp_path / "missing"], "no folder"),
        (["mark", term, "set1", term.parent], "a folder of their own"),
    ]:
        assert main([*map(str, arguments)]) == 1
        assert complaint in capsys.readouterr().err
