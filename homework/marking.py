"""Take a folder of submissions through nbgrader, several at a time."""

import hashlib
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import nbformat
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.preprocessors import LimitOutput, SaveAutoGrades

from . import HERE, submissions, table
from .execute import STOPPED, LimitedExecute
from .feedback import Page
from .term import Term, write

AGAIN = "This replaces an earlier submission, whose marks by hand are kept."


def mark_all(term: Term, name: str, folder: Path, jobs: int) -> bool:
    """Whether everyone was marked. What has not changed since the last time is not run again."""
    term.settings()
    if term.root.is_relative_to(folder.resolve()):
        raise ValueError("The submissions need a folder of their own, with no term inside it.")
    found, marks = submissions.find(folder.resolve()), term.root / f"{name}_marks.csv"
    with term.gradebook() as book:
        table.read_back(marks, book, name)

    pool = ProcessPoolExecutor(max(jobs, 1), multiprocessing.get_context("spawn"))
    try:
        results = pool.map(partial(_mark, term, name), found, found.values())
        for count, (student, notes) in enumerate(zip(found, results, strict=True), 1):
            print(f"{count}/{len(found)} {student}", *notes, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)

    records = sorted((term.root / "records" / name).glob("*.json"))
    everyone = {path.stem: json.loads(path.read_text("utf-8"))["notes"] for path in records}
    with term.gradebook() as book:
        table.read_back(marks, book, name)  # It may have been worked on meanwhile.
        table.write(marks, book, name, everyone)
    print(f"The marks are in {marks}, and the pages in {term.root / 'feedback'}")
    return not any(table.NOT_MARKED in everyone[student] for student in found)


def _mark(term: Term, name: str, student: str, files: list[Path]) -> list[str]:
    path = term.root / "records" / name / f"{student}.json"
    record = json.loads(path.read_text("utf-8")) if path.exists() else {}
    try:
        blank = nbformat.read(term.notebook("release", name), 4)
        notebook, notes = submissions.prepare(student, files, name, blank)
        work, tests = _digest(nbformat.writes(notebook).encode()), _tests(term, name)
        if (work, tests) != (record.get("work"), record.get("tests")):
            again = record.get("again") or record.get("work", work) != work
            record = {"work": work, "again": again}
            write(path, json.dumps(record | {"notes": [table.NOT_MARKED]}))
            write(term.notebook("submitted", name, student), nbformat.writes(notebook))
            record |= {"stops": _autograde(term, name, student), "tests": tests}
        notes += record["stops"] + [AGAIN] * record["again"]
        page = {"exporter_class": Page}
        term.run(GenerateFeedback, name, student, GenerateFeedback=page, Page={"notes": notes})
    except Exception as error:  # One submission must not stop the rest.
        notes = [table.NOT_MARKED, f"{type(error).__name__}: {error}"]
    write(path, json.dumps(record | {"notes": notes}))
    return notes


def _autograde(term: Term, name: str, student: str) -> list[str]:
    """Returns a note for each cell that was stopped."""
    steps = {"autograde_preprocessors": [LimitedExecute, LimitOutput, SaveAutoGrades]}
    term.run(Autograde, name, student, Autograde=steps, LimitedExecute=term.settings())
    notes, marked = [], nbformat.read(term.notebook("autograded", name, student), 4)
    for place, cell in enumerate(marked.cells, 1):
        label = cell.metadata.get("nbgrader", {}).get("grade_id", f"at place {place}")
        stops = [out.evalue for out in cell.get("outputs", []) if out.get("ename") == STOPPED]
        notes += [f"The cell {label} {cause}." for cause in stops]
    return notes


def _tests(term: Term, name: str) -> str:
    """Changes when anything does that decides the marks, the library aside."""
    files = [term.settings_file, term.notebook("source", name), HERE / f"{name}.ipynb"]
    files += [HERE / "keys" / "__init__.py", HERE / "keys" / f"{name}.py"]
    return _digest(b"".join(path.read_bytes() for path in files))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
