"""The kernels that every graph shares. Each takes a list of integers: sizes and addresses.

`cache` compiles a copy of this file for each dtype. Matrices lie column by column.
"""

from typing import Any

from numpy import float32 as real
from numpy import int64

from vaelib.engine.pointers import call, pointer


def run(args: Any) -> None:
    """Take steps. A step is a count, then that many pairs of a kernel and its arguments."""
    for step in range(args[0]):
        calls = pointer(pointer(args[1], int64)[step], int64)
        for k in range(calls[0]):
            call(calls[2 * k + 1], (calls[2 * k + 2],))


def take(args: Any) -> None:
    """Copy a feed's next rows. Its cursor holds its data, row numbers (or 0) and position."""
    rows, columns, cursor, out = args[0], args[1], pointer(args[2], int64), pointer(args[3], real)
    data, order, start = pointer(cursor[0], real), pointer(cursor[1], int64), cursor[2]
    cursor[2] += rows
    if cursor[1] == 0 and columns == 1:
        for i in range(rows):
            out[i] = data[start + i]
        return
    for block in range(0, rows, 16):
        for j in range(columns):
            for i in range(block, min(block + 16, rows)):
                row = order[start + i] if cursor[1] else start + i
                out[j * rows + i] = data[row * columns + j]


def put(args: Any) -> None:
    """Append a buffer to an output."""
    size, cursor, a = args[0], pointer(args[1], int64), pointer(args[2], real)
    out, start = pointer(cursor[0], real), cursor[2]
    cursor[2] += size
    for i in range(size):
        out[start + i] = a[i]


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
