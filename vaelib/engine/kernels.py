"""The kernels that every graph shares. Each takes a list of integers: sizes and addresses.

`cache` compiles a copy of this file for each dtype. Matrices lie column by column.
"""

from typing import Any

from numpy import float32 as real
from numpy import int64

from vaelib.engine.pointers import call, peek, pointer, swap

# A helper thread's mailbox holds one of these, or the address of a job: a kernel and its arguments.
EMPTY, TAKEN, CLOSED = 0, 1, 2


def run(args: Any) -> None:
    """Take steps: each is its rows, a count, and that many jobs. `clock` counts steps and rows."""
    steps, clock = pointer(args[1], int64), pointer(args[2], int64)
    for _ in range(args[0]):
        step = pointer(steps[clock[0]], int64)
        for k in range(1, step[1] + 1):
            call(step[2 * k], (step[2 * k + 1],))
        clock[0] += 1
        clock[1] += step[0]


def share(args: Any) -> None:
    """Do one job and post the others. Take back any that a busy helper has not yet begun."""
    count, first_job, first_mailbox = args[0], args[1], args[2]
    for k in range(1, count):
        swap(first_mailbox + 128 * k, EMPTY, first_job + 16 * k)
    for k in range(count):
        mailbox, job = first_mailbox + 128 * k, first_job + 16 * k
        if k == 0 or swap(mailbox, job, EMPTY):
            call(pointer(job, int64)[0], (pointer(job, int64)[1],))
        while peek(mailbox) == TAKEN:
            pass


def serve(args: Any) -> None:
    """A helper thread: do the jobs that come to one mailbox, until it is closed."""
    mailbox = args[0]
    job = EMPTY
    while job != CLOSED:
        job = peek(mailbox)
        if job > CLOSED and swap(mailbox, job, TAKEN):
            call(pointer(job, int64)[0], (pointer(job, int64)[1],))
            swap(mailbox, TAKEN, EMPTY)


def take(args: Any) -> None:
    """Copy some columns of a feed's next rows. A feed is its data, and row numbers or 0."""
    rows, columns, first, out = args[0], args[1], args[2], pointer(args[3], real)
    width, feed, now = args[4], pointer(args[5], int64), pointer(args[6], int64)[0]
    data, order = pointer(feed[0], real), pointer(feed[1], int64)
    if feed[1] == 0 and width == 1:
        for i in range(rows):
            out[i] = data[now + i]
        return
    for block in range(0, columns, 256):
        for i in range(rows):
            start = (order[now + i] if feed[1] else now + i) * width + first
            for j in range(block, min(block + 256, columns)):
                out[j * rows + i] = data[start + j]


def put(args: Any) -> None:
    """Append a buffer to an output."""
    size, a = args[0], pointer(args[1], real)
    out, now = pointer(pointer(args[2], int64)[0], real), pointer(args[3], int64)[0]
    for i in range(size):
        out[now + i] = a[i]


def spread_row(args: Any) -> None:
    rows, columns, a, out = args[0], args[1], pointer(args[2], real), pointer(args[3], real)
    for j in range(columns):
        value = a[j]
        for i in range(rows):
            out[j * rows + i] = value


def spread_column(args: Any) -> None:
    rows, columns, a, out = args[0], args[1], pointer(args[2], real), pointer(args[3], real)
    for j in range(columns):
        for i in range(rows):
            out[j * rows + i] = a[i]


def sum_row(args: Any) -> None:
    rows, columns, a, out = args[0], args[1], pointer(args[2], real), pointer(args[3], real)
    for j in range(columns):
        total = real(0)
        for i in range(rows):
            total += a[j * rows + i]
        out[j] = total


def sum_column(args: Any) -> None:
    rows, columns, a, out = args[0], args[1], pointer(args[2], real), pointer(args[3], real)
    for i in range(rows):
        out[i] = a[i]
    for j in range(1, columns):
        for i in range(rows):
            out[i] += a[j * rows + i]


def blas(args: Any) -> None:
    """Call BLAS's matrix product, which takes thirteen pointers."""
    a = args
    call(a[0], (a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]))
