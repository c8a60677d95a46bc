"""Once a lesson has been run, any cell can be run again and shows what it showed before."""

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tools.refresh import code_in_view, kernel, run, tagged
from vaelib.course import files

pytestmark = pytest.mark.wander

SLOW, ALLOWANCE = 1.0, 12.0  # CPU seconds: of one cell, and of a lesson's slow cells run again.


def route(costs):
    """Backwards through the quick cells, then the slow ones, then the quick ones again.

    Going backwards leaves every cell built on the old results of the cells above it, while their
    names hold new ones. So the passes after the first meet every such mixture.
    """
    quick = [i for i in reversed(costs) if costs[i] < SLOW]
    slow, spent = [], 0.0
    for i in sorted(set(costs) - set(quick), key=costs.get):
        if spent < ALLOWANCE:
            slow.append(i)
            spent += costs[i]
    return quick + sorted(slow, reverse=True) + quick


def shown(outputs):
    return [output.get("text") or output.get("data") for output in outputs]


def wander(notebook, folder):
    with kernel(notebook, folder, checking=False) as client:
        process = psutil.Process(client.km.provisioner.pid)
        first, costs = {}, {}
        for i in code_in_view(notebook):
            began = sum(process.cpu_times()[:2])
            first[i] = shown(run(client, i))
            costs[i] = sum(process.cpu_times()[:2]) - began
        for i in route(costs):
            cell, again = notebook.cells[i], shown(run(client, i))
            if again != first[i] and not tagged(cell, "varies"):
                pytest.fail(
                    f"Run again, this cell shows something else:\n{cell.source}\n\n"
                    f"First: {first[i]!s:.500}\nThen: {again!s:.500}"
                )


@pytest.mark.parametrize("lesson", files.lessons(), ids=lambda path: path.stem)
def test_cells_run_again_in_any_order(lesson, tmp_path):
    if missing := files.missing(lesson):
        pytest.skip(f"needs {', '.join(missing)}")
    wander(nbformat.read(lesson, as_version=4), tmp_path)


def test_a_mixture_of_old_and_new_is_noticed(tmp_path):
    sources = ["weight = object()", "graph = [weight]", "print(weight in graph)"]
    with pytest.raises(pytest.fail.Exception, match="weight in graph"):
        wander(new_notebook(cells=list(map(new_code_cell, sources))), tmp_path)
