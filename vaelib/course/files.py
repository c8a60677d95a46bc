"""Find the course's own files, and hand out copies of the lessons."""

import importlib.util
import json
import os
import re
from pathlib import Path

from ..datasets.files import replacing

HERE = Path(__file__).resolve().parent
# A wheel carries the checkout's notebooks/ and requirements/ inside this package.
IN_CHECKOUT = not (HERE / "notebooks").is_dir()
ROOT = HERE.parent.parent if IN_CHECKOUT else HERE


def lessons() -> list[Path]:
    """The lessons in order, without the copies that editors and file managers make of them."""
    found = (ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb")
    return sorted(path for path in found if re.fullmatch(r"\w+", path.stem))


def missing(lesson: Path) -> list[str]:
    """The packages that a lesson names in a cell's tag, as in `needs-torch`, and cannot import."""
    cells = json.loads(lesson.read_bytes())["cells"]
    tags = {tag for cell in cells for tag in cell["metadata"].get("tags", [])}
    needed = sorted(tag.removeprefix("needs-") for tag in tags if tag.startswith("needs-"))
    return [name for name in needed if not importlib.util.find_spec(name)]


def copy_lessons(folder: Path) -> None:
    """Write each lesson that `folder` lacks. A file that is already there is never touched."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = False
    for lesson in lessons():
        if os.path.lexists(folder / lesson.name):
            print(f"kept   {lesson.name}")
            kept = True
        else:
            # Half a lesson would be kept next time, as if it were the learner's.
            with replacing(folder / lesson.name) as file:
                file.write(lesson.read_bytes())
            print(f"wrote  {lesson.name}")
    if kept:
        print("For a fresh copy of a lesson that was kept, rename yours and run this again.")
