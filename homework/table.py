"""The table of marks: written from nbgrader's gradebook, and read back for the marks by hand."""

import csv
import io
import shutil
from pathlib import Path

import pandas as pd
from nbgrader.api import Grade, Gradebook

from vaelib.datasets import TableError, write_table
from vaelib.datasets.tables.report import Report
from vaelib.datasets.tables.sources import as_text

UNANSWERED = "no answer"
NOT_MARKED = "Marking failed, and will be tried again next time."


def read_back(path: Path, book: Gradebook, name: str) -> None:
    """Copy the written answers' marks to the gradebook. If any is unclear, copy none."""
    if not path.exists():
        return
    try:
        text = as_text(path.read_bytes(), ",", None, Report()).data.decode()
    except TableError as error:
        raise ValueError(f"Cannot read {path}: {error}") from None
    delimiter = next((mark for mark in ",;\t" if mark in text.partition("\n")[0]), ",")
    rows = csv.DictReader(io.StringIO(text), delimiter=delimiter)
    if "student" not in (rows.fieldnames or []):
        raise ValueError(f"{path} has no column called student. Save it as CSV, headings first.")
    everyone, typed = _grades(book, name), dict[Grade, float]()
    for row in rows:
        entries = {k: (row[k] or "").strip() for k in row if k and k.startswith("written_")}
        # A spreadsheet drops a number's leading zeros.
        said = (row["student"] or "").lstrip("'")
        alike = [s for s in everyone if s == said] or [s for s in everyone if s.lstrip("0") == said]
        for question, entry in entries.items():
            if entry in ("", UNANSWERED):
                continue
            where = f"In {path.name}, {said} has {entry!r} for {question}"
            if len(alike) != 1 or question not in everyone[alike[0]]:
                raise ValueError(f"{where}, but no such answer was handed in.")
            grade = everyone[alike[0]][question]
            try:
                grade.manual_score = float(entry.replace(",", "."))
            except ValueError:
                raise ValueError(f"{where}, which is not a number.") from None
            if not 0 <= grade.manual_score <= grade.max_score:
                raise ValueError(f"{where}, which is out of {grade.max_score:g}.")
            if typed.setdefault(grade, grade.manual_score) != grade.manual_score:
                raise ValueError(f"{where}, but {typed[grade]:g} in another row.")
            grade.needs_manual_grade = False
    book.db.commit()


def write(path: Path, book: Gradebook, name: str, notes: dict[str, list[str]]) -> None:
    cells = book.find_notebook(name, name).grade_cells
    questions = sorted((cell.name for cell in cells), key=lambda q: (q.startswith("written_"), q))
    rows, everyone = [], _grades(book, name)
    for student, said in sorted(notes.items()):
        row: dict[str, object] = {"student": student, "notes": " ".join(said)}
        grades = everyone.get(student, {})
        row |= {question: _entry(grade) for question, grade in grades.items()}
        if grades and NOT_MARKED not in said:
            row["code"] = sum(g.score for q, g in grades.items() if q.startswith("test_"))
            if all(row[question] is not None for question in questions):
                row["total"] = sum(grade.score for grade in grades.values())
        rows.append(row)
    if path.exists():
        shutil.copyfile(path, path.with_suffix(".previous.csv"))
    columns = ["student", "total", "code", *questions, "notes"]
    write_table(pd.DataFrame(rows, columns=columns), path, overwrite=True)


def _grades(book: Gradebook, name: str) -> dict[str, dict[str, Grade]]:
    return {
        handed.student_id: {grade.name: grade for grade in handed.notebooks[0].grades}
        for handed in book.assignment_submissions(name)
    }


def _entry(grade: Grade) -> float | str | None:
    if grade.manual_score is not None:
        return grade.manual_score
    return (
        UNANSWERED
        if grade.name.startswith("written_") and grade.auto_score == 0
        else grade.auto_score
    )
