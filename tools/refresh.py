"""Run lessons from the top and store their outputs: python tools/refresh.py [NOTEBOOK ...]"""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from vaelib.course import files
from vaelib.datasets.files import replacing

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# Progress bars and notices of compiling depend on the computer, not on the lesson.
PASSING = re.compile(r"^.*\r|^(Compiling|Waiting for another).*\n", re.MULTILINE)


def tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def code_in_view(notebook: NotebookNode) -> list[int]:
    """The positions of the cells that do something for a learner."""
    cells = enumerate(notebook.cells)
    return [i for i, cell in cells if cell.cell_type == "code" and not tagged(cell, "check")]


@contextmanager
def kernel(notebook: NotebookNode, folder: Path, *, checking: bool) -> Iterator[NotebookClient]:
    client = NotebookClient(
        notebook,
        timeout=300,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": folder}},
    )
    with client.setup_kernel(env=os.environ | {"VAELIB_CHECKING": str(int(checking))}):
        yield client


def run(client: NotebookClient, index: int) -> list[NotebookNode]:
    """Run a cell, and leave it with the outputs that a reader without a kernel can see."""
    cell = client.execute_cell(client.nb.cells[index], index)
    for output in cell.outputs:
        output.get("data", {}).pop(WIDGET_VIEW, None)
        if "text" in output:
            output.text = PASSING.sub("", output.text)
    # Without the view, a widget needs no stand-in for it.
    cell.outputs = [out for out in cell.outputs if "stand_in" not in out.get("metadata", {})]
    cell.outputs = [out for out in cell.outputs if out.get("text", "shown").strip()]
    return cell.outputs


def refresh(path: Path) -> None:
    """Store what a learner sees. The checks run last, so they cannot change any of it."""
    notebook = nbformat.read(path, as_version=4)
    with kernel(notebook, path.parent, checking=True) as client:
        for index in code_in_view(notebook):
            run(client, index)
        for index, cell in enumerate(notebook.cells):
            if tagged(cell, "check"):
                run(client, index)
                cell.update(outputs=[], execution_count=None)
                cell.metadata["jupyter"] = {"source_hidden": True}
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    with replacing(path) as file:
        file.write(f"{nbformat.writes(notebook)}\n".encode())


if __name__ == "__main__":
    for lesson in map(Path, sys.argv[1:] or files.lessons()):
        if missing := files.missing(lesson):
            print(f"{lesson.name}: left as it is, since it needs {', '.join(missing)}")
            continue
        began = time.perf_counter()
        refresh(lesson)
        print(f"{lesson.name}: {time.perf_counter() - began:.1f} s")
