"""A term's folder, which is an nbgrader course directory with a seed."""

import glob
import json
import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from vaelib.datasets.files import replacing

# SQLAlchemy says this of nbgrader's own code, for each new submission.
warnings.filterwarnings("ignore", "Object of type <Submitted", module="nbgrader")


@dataclass(frozen=True)
class Term:
    root: Path

    def __post_init__(self) -> None:
        if glob.escape(str(self.root)) != str(self.root):
            raise ValueError(f"nbgrader cannot work in {self.root}, which has [, * or ? in it.")

    @property
    def settings_file(self) -> Path:
        return self.root / "term.json"

    def settings(self) -> dict[str, int]:
        if not self.settings_file.exists():
            raise FileNotFoundError(f"{self.root} is not a term's folder. `release` makes one.")
        return json.loads(self.settings_file.read_text("utf-8"))

    def notebook(self, stage: str, name: str, student: str = ".") -> Path:
        return self.root / stage / student / name / f"{name}.ipynb"

    @property
    def _database(self) -> str:
        return f"sqlite:///{self.root / 'gradebook.db'}?timeout=600"  # Workers wait their turn.

    def gradebook(self) -> Gradebook:
        return Gradebook(self._database)

    def run(
        self, step: type[BaseConverter], name: str, student: str = ".", **settings: Any
    ) -> None:
        """Run one of nbgrader's steps. `settings` are those of its configuration file."""
        course = CourseDirectory(
            root=str(self.root), db_url=self._database, assignment_id=name, student_id=student
        )
        try:
            step(coursedir=course, force=True, config=Config(settings), log=_log()).start()
        except NbGraderException as error:
            raise ValueError(f"nbgrader failed on {name}. Its errors are above.") from error


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(text.encode())


def _log() -> logging.Logger:
    """nbgrader warns of each hidden test that it puts back, so only its errors are shown."""
    log = logging.getLogger("traitlets")
    log.setLevel(logging.ERROR)
    log.handlers = [logging.StreamHandler()]
    return log
