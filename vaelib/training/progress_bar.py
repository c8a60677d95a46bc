"""The bar that a long fit shows."""

import sys
import threading

from tqdm import tqdm

DELAY = 1.5  # Seconds. A quick fit prints nothing.


class _Bar(tqdm):
    """tqdm's own lock and monitor thread would change how the process can start others."""

    monitor_interval = 0


_Bar.set_lock(threading.RLock())


def progress_bar(epochs: int, show: bool) -> tqdm:
    return _Bar(
        total=epochs, desc="Training", unit="epoch", delay=DELAY, leave=False,
        file=sys.stdout, disable=not show,
    )  # fmt: skip
