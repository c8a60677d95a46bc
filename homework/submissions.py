"""Find each student's notebook, and put it in the order that nbgrader expects."""

import copy
import re
from collections import defaultdict
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

LARGEST = 50_000_000  # Bytes. That leaves room for photographs of handwritten answers.


def find(folder: Path) -> dict[str, list[Path]]:
    """Each student's files. A student is a folder, or a file's name without its ending."""
    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder {folder}.")
    found: dict[str, list[Path]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for entry in sorted(folder.iterdir()):
        if _is_clutter(entry.name):
            continue
        name = entry.name if entry.is_dir() else re.sub(r"\.ipynb\..*|\.[^.]*$", "", entry.name)
        student = _plain(name)
        if spellings.setdefault(student.casefold(), name) != name:
            other = spellings[student.casefold()]
            raise ValueError(f"The names {other!r} and {name!r} are too alike. Change one.")
        found[student] += [
            path
            for path in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
            if path.is_file() and not any(map(_is_clutter, path.relative_to(folder).parts))
        ]
    if not found:
        raise ValueError(f"There are no submissions in {folder}.")
    return dict(found)


def _plain(name: str) -> str:
    """nbgrader puts students' names in patterns."""
    return re.sub(r"[^\w.@-]", "_", name)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "__")) or name in ("data.npz", "Thumbs.db", "desktop.ini")


def prepare(
    student: str, files: list[Path], name: str, blank: NotebookNode
) -> tuple[NotebookNode, list[str]]:
    """The notebook to mark, and what to report. With none to mark, it is the blank one."""
    questions = {_id(c) for c in blank.cells if _is_code_answer(c)} - {"train"}
    read, refused = {}, []
    for path in files:
        try:
            cells = _cells(path)
        except ValueError as error:
            refused.append(f"{path.name} {error}.")
            continue
        if questions & set(map(_id, cells)):
            read[path] = cells
        else:
            refused.append(f"{path.name} is not a copy of {name}.")
    named = [path for path in read if _plain(path.name) in (f"{name}.ipynb", f"{student}.ipynb")]
    if len(named or read) != 1:
        several = f"It is not clear which to mark of {', '.join(path.name for path in read)}."
        return blank, ["Nothing was marked.", *([several] if read else refused or ["No files."])]
    (chosen,) = named or read
    notes = [] if named else [f"The file was renamed: {chosen.name} was marked."]
    notes += [f"{path.name} was passed over." for path in read if path != chosen]
    cells, repairs = _repair(read[chosen], blank.cells)
    return v4.new_notebook(cells=cells, metadata=blank.metadata), notes + repairs


def _cells(path: Path) -> list[NotebookNode]:
    """New cells with nothing but the file's text, pictures and grading names."""
    if path.stat().st_size > LARGEST:
        raise ValueError(f"is larger than {LARGEST // 10**6} MB")
    try:
        cells = []
        for old in nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4).cells:
            make = v4.new_code_cell if old.cell_type == "code" else v4.new_markdown_cell
            pictures = old.cell_type == "markdown" and old.get("attachments")
            cells.append(make(old.source, **{"attachments": pictures} if pictures else {}))
            cells[-1].id = f"cell-{len(cells)}"
            cells[-1].metadata.update(nbgrader={"grade_id": _id(old)})
    except Exception as error:  # Whatever is wrong with one file, the rest are to be marked.
        raise ValueError("cannot be read as a notebook") from error
    return cells


def _id(cell: NotebookNode) -> str:
    return str(cell.get("metadata", {}).get("nbgrader", {}).get("grade_id", ""))


def _is_code_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and cell.metadata.nbgrader.solution


def _repair(cells: list[NotebookNode], blank: list[NotebookNode]) -> tuple[list, list[str]]:
    """Give the set's cells their own settings back, and put back those that were deleted."""
    notes, theirs = [], defaultdict(list)
    for cell in cells:
        theirs[_id(cell)].append(cell)
        cell.metadata.clear()
    kept = {}
    for original in blank:
        name, locked = _id(original), original.metadata.nbgrader.locked
        if not theirs[name]:
            notes.append(f"The cell {name} was deleted.")
            continue
        # Of several copies, the last that has been worked on is the answer.
        worked = [cell for cell in theirs[name] if not locked and cell.source != original.source]
        kept[name] = cell = (worked or theirs[name])[-1]
        if len(theirs[name]) > 1 and original.metadata.nbgrader.grade:
            notes.append(f"The cell {name} was copied, and one copy counts.")
        if locked and (cell.source, cell.cell_type) != (original.source, original.cell_type):
            notes.append(f"The cell {name} was edited, and the original was used.")
        cell.metadata.update(original.metadata)
    for index, original in enumerate(blank):
        # A blank answer would undo one that the student has written in a cell of their own.
        if _id(original) in kept or _is_code_answer(original):
            continue
        if original.metadata.nbgrader.grade:  # As late as can be, so that it follows their work.
            after = [kept[_id(cell)] for cell in blank[index:] if _id(cell) in kept]
            place = cells.index(after[0]) if after else len(cells)
        else:
            before = [kept[_id(cell)] for cell in blank[:index] if _id(cell) in kept]
            place = cells.index(before[-1]) + 1 if before else 0
        kept[_id(original)] = copy.deepcopy(original)
        cells.insert(place, kept[_id(original)])
    return cells, notes
