"""Helper threads that share a step's large jobs.

BLAS's own threads would leave a core idle outside matrix products, and they stall badly when
another program wants a core. These take over from them while a loop runs.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator

import numpy as np
from threadpoolctl import ThreadpoolController

from .kernels import CLOSED, EMPTY

MAX_THREADS = 8
_hired = threading.Lock()


@functools.cache
def _blas() -> ThreadpoolController:
    import scipy.linalg.cython_blas  # noqa: F401  It must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


@functools.cache
def size() -> int:
    """As many threads as BLAS may use, so that settings such as OMP_NUM_THREADS still hold."""
    return min(MAX_THREADS, min((pool["num_threads"] for pool in _blas().info()), default=1))


def new_mailboxes() -> np.ndarray:
    """A row for each thread, 128 bytes long so that no two share a cache line."""
    return np.zeros((size(), 16), np.int64)


@contextlib.contextmanager
def at_work(mailboxes: np.ndarray, serve: Callable[[int], None]) -> Iterator[None]:
    """Have a thread `serve` each mailbox's address but the first, which is the caller's own."""
    helpers = [
        threading.Thread(target=lambda row: serve(row.ctypes.data), args=[row], daemon=True)
        for row in mailboxes[1:]
    ]
    with _hired, _blas().limit(limits=1):
        mailboxes[:] = EMPTY
        try:
            for helper in helpers:
                helper.start()
            yield
        finally:
            mailboxes[:] = CLOSED
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()
