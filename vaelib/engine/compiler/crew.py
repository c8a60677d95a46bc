"""Helper threads that share a step's large jobs. They never change a result, even in rounding.

Each run has its own helpers and holds no lock, so other threads and forked children may train too.
"""

import contextlib
import ctypes
import functools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from .code import INDEX, WORD, Code, Term, compiled
from .kernels import do
from .maths import LIBC

MAX_THREADS = 8
# A helper's mailbox holds one of these, or the address of a job. Each has its own cache lines.
EMPTY, TAKEN, CLOSED = 0, 1, 2
MAILBOX_BYTES = 128
PATIENCE = 2000  # Looks at a mailbox, about a microsecond's worth, before giving way to others.
_YIELD = ctypes.CDLL("kernel32").SwitchToThread if os.name == "nt" else LIBC.sched_yield


@functools.cache
def _pools() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def size() -> int:
    """As many threads as there are processors for, and as NumPy may use at this moment."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [pool.num_threads for pool in _pools()]  # Apple's BLAS has no pool to ask.
    if not limits and (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        limits = [int(asked)]
    return max(1, min(MAX_THREADS, usable or 1, *limits))


def new_mailboxes() -> np.ndarray:
    return np.zeros((MAX_THREADS, MAILBOX_BYTES // 8), np.int64)


@contextlib.contextmanager
def at_work(mailboxes: np.ndarray) -> Iterator[None]:
    """Have a thread serve each mailbox but the first, which is the caller's own."""
    kernel = compiled(serve, "float32")
    helpers = [
        threading.Thread(target=lambda box: kernel(box.ctypes.data), args=[box], daemon=True)
        for box in mailboxes[1:]
    ]
    try:
        for helper in helpers:
            helper.start()
        yield
    finally:
        mailboxes[:] = CLOSED
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()
        mailboxes[:] = EMPTY


def share(code: Code) -> None:
    """Do one job and post the others. Take back any that a busy helper has not yet begun."""
    others, jobs, mailboxes = code.arguments(3)

    def post(k: Term) -> None:
        _swap(mailboxes + (k + 1) * MAILBOX_BYTES, EMPTY, jobs + (k + 1) * 16)

    def collect(k: Term) -> None:
        mailbox, job = mailboxes + (k + 1) * MAILBOX_BYTES, jobs + (k + 1) * 16
        with code.when(_swap(mailbox, job, EMPTY)):
            do(job)
        _wait(mailbox, lambda word: word != TAKEN)

    code.repeat(others, post)
    do(jobs)
    code.repeat(others, collect)


def serve(code: Code) -> None:
    """A helper: do the jobs that come to one mailbox, until it is closed."""
    mailbox = code.args[0]

    def turn(_: Term) -> list[Term]:
        job = _wait(mailbox, lambda word: word != EMPTY)
        with code.when(job > CLOSED), code.when(_swap(mailbox, job, TAKEN)):
            do(job)
            _swap(mailbox, TAKEN, EMPTY)
        return [job]

    code.until(lambda job: job == CLOSED, turn, code.word(EMPTY))


def _wait(mailbox: Term, ready: Callable[[Term], Term]) -> Term:
    """The mailbox's word, once it is ready."""
    code = mailbox.code

    def peek() -> Term:
        return mailbox.new(code.builder.load_atomic(code.pointer(mailbox, WORD), "seq_cst", 8))

    def look(_: Term, looks: Term) -> list[Term]:
        with code.when(looks > PATIENCE):
            code.call(ctypes.cast(_YIELD, ctypes.c_void_p).value, result=INDEX)
        return [peek(), looks + 1]

    return code.until(lambda word, _: ready(word), look, peek(), code.word(0))[0]


def _swap(mailbox: Term, expected: Term | int, new: Term | int) -> Term:
    """Atomically replace the mailbox's word if it is the expected one, and say whether it was."""
    code, words = mailbox.code, (mailbox.like(expected).ir, mailbox.like(new).ir)
    outcome = code.builder.cmpxchg(code.pointer(mailbox, WORD), *words, "seq_cst")
    return mailbox.new(code.builder.extract_value(outcome, 1))
