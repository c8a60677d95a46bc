"""Make N submissions to each problem set, and time their marking.

    python benchmarks/marking.py [N] [SET ...]

Of every ten, six are right, three have two typical mistakes and one is untouched. One in fifty also
has an endless loop. The CPU time includes the kernels', where the system reports it.
"""

import csv
import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import nbformat

from homework import SETS


def submission(term: Path, name: str, number: int) -> nbformat.NotebookNode:
    key = importlib.import_module(f"homework.keys.{name}").KEY
    notebook = nbformat.read(term / "release" / name / f"{name}.ipynb", 4)
    if number % 10 == 9:
        return notebook
    cells = {cell.id.replace("-", "_"): cell for cell in notebook.cells}
    for worked in nbformat.read(term / "source" / name / f"{name}.ipynb", 4).cells:
        if worked.metadata.nbgrader.solution:
            cells[worked.metadata.nbgrader.grade_id].source = worked.source
    if number % 10 >= 6:
        for place in number, number + 2:
            problem = [*key.problems][place % len(key.problems)]
            for old, new in next(iter(key.problems[problem]["mistakes"].values())).items():
                cells[problem].source = cells[problem].source.replace(old, new)
    if number % 50 == 25:
        notebook.cells.append(nbformat.v4.new_code_cell("while True: pass"))
    return notebook


def main(count: int, names: list[str]) -> None:
    command = [sys.executable, "-m", "homework"]
    with tempfile.TemporaryDirectory() as folder:
        term = Path(folder, "term")
        subprocess.run([*command, "release", term, "--seed=1"], check=True, capture_output=True)
        for name in names:
            (inbox := Path(folder, name)).mkdir()
            for number in range(count):
                nbformat.write(submission(term, name, number), inbox / f"student{number}.ipynb")
            began, before = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([*command, "mark", term, name, inbox], check=True, capture_output=True)
            wall, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - before
            with (term / f"{name}_marks.csv").open(encoding="utf-8-sig") as file:
                marks = Counter(float(row["code"]) for row in csv.DictReader(file))
            print(
                f"{name}: {count} in {wall:.0f} s, with {cpu / count:.1f} s of CPU each. "
                f"Students by their marks for code: {dict(marks.most_common())}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or SETS)
