"""nbgrader's way of running a notebook, with limits that do not depend on the machine's load.

nbgrader's own limit is by the clock, and a dead kernel loses the whole submission. Here a cell
that ends its kernel or passes a limit fails, and the notebook is run again without it.
"""

import contextlib
import copy
import os
import subprocess
import tempfile
import threading
from typing import Any

import psutil
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute
from nbgrader.utils import is_grade
from traitlets import Integer

from . import HERE, SEED

STOPPED = "Stopped"
MEMORY = 2 * 2**30
MOST_STOPS = 6
MOST_OUTPUTS, LONGEST_OUTPUT = 50, 10_000
TICK = 0.1


class LimitedExecute(Execute):
    seconds = Integer().tag(config=True)
    seed = Integer().tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> tuple:
        self.timeout, self.iopub_timeout, self.startup_timeout = None, 600, 600
        self.shutdown_kernel, self.store_widget_state = "immediate", False
        self.extra_arguments = ["--ext=homework.kernel"]
        self.stops: dict[int, str] = {}
        while True:
            with contextlib.suppress(DeadKernelError), tempfile.TemporaryDirectory() as folder:
                if os.name == "posix":  # Two workers could choose the same port.
                    self.config.KernelManager.update(transport="ipc", ip=f"{folder}/kernel")
                return super().preprocess(copy.deepcopy(nb), resources)

    def setup_kernel(self, **options: Any) -> Any:
        path = os.pathsep.join(filter(None, [str(HERE.parent), os.getenv("PYTHONPATH")]))
        more = {SEED: str(self.seed), "PYTHONPATH": path, "PYTHONHASHSEED": "0"}
        quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
        return super().setup_kernel(**options | quiet | {"env": os.environ | more})

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple:
        if cell.cell_type != "code":
            return cell, resources
        if len(self.stops) >= MOST_STOPS and index > max(self.stops):
            cell.outputs = [_stop(f"was not run, as {MOST_STOPS} cells had been stopped")]
        elif index in self.stops:
            cell.outputs = [_stop(self.stops[index])]
        else:
            self._run(cell, resources, index)
        return cell, resources

    def _run(self, cell: NotebookNode, resources: Any, index: int) -> None:
        # The visible tests would charge a mistake twice, and train each model twice.
        source, cell.source = cell.source, self._part_to_run(cell)
        watch = _Watch(psutil.Process(self.km.provisioner.pid), self.seconds)
        watch.start()
        try:
            super().preprocess_cell(cell, resources, index)
        except DeadKernelError:
            watch.cause = watch.cause or "crashed the kernel"
        finally:
            watch.finished.set()
            watch.join()
        if watch.cause:
            self.stops[index] = watch.cause
            raise DeadKernelError(watch.cause)
        cell.source = source

    @staticmethod
    def _part_to_run(cell: NotebookNode) -> str:
        return cell.source.rpartition("BEGIN HIDDEN TESTS")[2] if is_grade(cell) else cell.source

    def output(self, outs: list, msg: dict, display_id: Any, cell_index: int) -> Any:
        if msg["msg_type"] in ("stream", "display_data") and len(outs) >= MOST_OUTPUTS:
            return None
        if msg["msg_type"] == "stream":  # nbgrader gives no marks after a warning on stderr.
            msg["content"].update(name="stdout", text=msg["content"]["text"][:LONGEST_OUTPUT])
        return super().output(outs, msg, display_id, cell_index)


def _stop(cause: str) -> NotebookNode:
    return v4.new_output("error", ename=STOPPED, evalue=cause, traceback=[f"This cell {cause}."])


class _Watch(threading.Thread):
    """Kills a kernel that passes a limit. Time at work or asleep counts, and time queuing not."""

    def __init__(self, kernel: psutil.Process, seconds: int) -> None:
        super().__init__(daemon=True)
        self.kernel, self.seconds, self.cause = kernel, seconds, ""
        self.finished = threading.Event()

    def run(self) -> None:
        with contextlib.suppress(psutil.Error):
            began = before = sum(self.kernel.cpu_times()[:2])
            asleep = waited = 0.0
            while not self.finished.wait(TICK):
                now = sum(self.kernel.cpu_times()[:2])
                if now - before < TICK / 2 and self.kernel.status() == psutil.STATUS_SLEEPING:
                    asleep += TICK
                before, waited = now, waited + TICK
                # Only Linux tells sleeping from queuing, so the clock is a last resort.
                if now - began + asleep > self.seconds or waited > max(600, 20 * self.seconds):
                    self.cause = f"took more than {self.seconds} seconds"
                elif self.kernel.memory_info().rss > MEMORY:
                    self.cause = f"took more than {MEMORY // 2**30} GB of memory"
                if self.cause:
                    for process in self.kernel, *self.kernel.children(recursive=True):
                        process.kill()
                    return
