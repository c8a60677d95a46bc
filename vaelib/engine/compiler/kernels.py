"""The kernels that compute. Each finds its operands in tables of addresses, one for each column.

A column is a run of numbers that lie side by side, usually one feature of all a batch's rows.
"""

from collections.abc import Iterable

from .code import Code, Term, where
from .maths import NEUTRAL, VECTORISED, apply

# A formula's lines are (operation, earlier lines...), or one of these three ways to read.
COLUMN, EACH_COLUMN, ONCE = "a column", "one number a column", "one number"
Formula = tuple[tuple, ...]
Results = tuple[tuple[int, str | None], ...]  # A line, and what reduces its column to one number.


def elementwise(code: Code, formula: Formula, results: Results) -> None:
    """Evaluate a formula down every column. A row of the table has its reads, then its results."""
    columns, length, enough, table, singles = code.arguments(5)
    once = [k for k, line in enumerate(formula) if line[0] == ONCE]
    reads = [k for k, line in enumerate(formula) if line[0] in (COLUMN, EACH_COLUMN)]
    fixed = {k: code.load_one(singles[j]) for j, k in enumerate(once)}
    joins = [(line, name) for line, name in results if name]

    def column(j: Term) -> None:
        row = table + j * (8 * (len(reads) + len(results)))
        source = {k: row[n] for n, k in enumerate(reads)}
        known = fixed | {k: code.load_one(source[k]) for k in reads if formula[k][0] != COLUMN}
        targets = [(row[len(reads) + n], *result) for n, result in enumerate(results)]

        def vector(i: Term, *so_far: Term) -> list[Term]:
            values, offset, left = dict(known), i * code.size, length - i
            for k, (name, *operands) in enumerate(formula):
                if name == COLUMN:
                    values[k] = code.load(source[k] + offset)
                elif k not in values:
                    values[k] = apply(name, [values[n] for n in operands], left)
            stores = [(at + offset, values[line]) for at, line, name in targets if not name]
            _store(code, stores, left, enough)
            return [
                where(code.first(left), VECTORISED[name](total, values[line]), total)
                for total, (line, name) in zip(so_far, joins, strict=True)
            ]

        starts = [code.number(NEUTRAL[name]) for _, name in joins]
        totals = iter(code.repeat(length, vector, *starts, step=code.lanes))
        for at, _, name in targets:
            if name:
                code.store(at, *code.totals([next(totals)], VECTORISED[name]))

    code.repeat(columns, column)


def _store(code: Code, stores: list[tuple[Term, Term]], left: Term, enough: Term | int) -> None:
    """Store whole vectors if `enough` numbers are left, and otherwise only those that are."""
    with code.either(left >= enough) as (whole, part):
        for branch in (whole, part):
            with branch:
                for address, x in stores:
                    code.store(address, x, code.first(left) if branch is part else None)


def combine(code: Code, height: int, width: int, ahead: int) -> None:
    """A product as sums of a's columns, each times a number of b, in tiles that stay in registers.

    A panel is `height` vectors of all a's columns: their table, two offsets and the last's length.
    If b is too large for the cache, eight of its columns are fetched from so many `ahead`.
    """
    count, panels, depth, b_rows, n, b_columns, out_columns, adds = code.arguments(8)
    offsets = [v * code.lanes * code.size for v in range(height)]

    def panel(p: Term) -> None:
        a_columns, a_shift, out_shift, last = (panels[p * 4 + k] for k in range(4))

        def tile(j: Term) -> None:
            b = [b_columns[j + c] for c in range(width)]

            def term(k: Term, *sums: Term) -> list[Term]:
                start, b_row = a_columns[k] + a_shift, b_rows[k]
                if ahead:
                    code.prefetch(b_columns[j + ahead + (k & 7)] + b_row)
                a = [code.load(start + offset) for offset in offsets]
                return _add_products(sums, (code.load_one(at + b_row) for at in b), a)

            sums = code.repeat(depth, term, *[code.number(0)] * (height * width))
            starts = [out_columns[j + c] + out_shift for c in range(width)]
            stores = _added(code, adds, [at + v for at in starts for v in offsets], sums)
            for k, (address, x) in enumerate(stores):
                if (k + 1) % height:
                    code.store(address, x)
            _store(code, stores[height - 1 :: height], last, code.lanes)

        code.repeat(n, tile, step=width)

    code.repeat(count, panel)


def inner(code: Code, height: int, width: int) -> None:
    """A product as inner products of a's columns with b's, each summed over `depth` such pairs."""
    m, n, depth, length, a_columns, b_columns, out_rows, out_columns, adds = code.arguments(9)
    whole = length & -code.lanes
    mask = code.first(length - whole)

    def tile(i: Term, j: Term) -> None:
        def pair(k: Term, *sums: Term) -> list[Term]:
            a = [a_columns[i * depth + k * height + r] for r in range(height)]
            b = [b_columns[j * depth + k * width + c] for c in range(width)]

            def vector(at: Term, *sums: Term, last: bool = False) -> list[Term]:
                def load(column: Term) -> Term:
                    x = code.load(column + at * code.size)
                    return where(mask, x, 0.0) if last else x

                return _add_products(sums, map(load, b), [*map(load, a)])

            totals = code.repeat(whole, vector, *sums, step=code.lanes)
            return vector(whole, *totals, last=True)

        sums = code.totals(code.repeat(depth, pair, *[code.number(0)] * (height * width)))
        rows = [out_rows[i + r] for r in range(height)]
        places = [at + row for at in (out_columns[j + c] for c in range(width)) for row in rows]
        for address, x in _added(code, adds, places, sums):
            code.store(address, x)

    code.repeat(m, lambda i: code.repeat(n, lambda j: tile(i, j), step=width), step=height)


def _add_products(sums: Iterable[Term], b: Iterable[Term], a: list[Term]) -> list[Term]:
    totals = iter(sums)
    return [next(totals) + x * y for y in b for x in a]


def _added(code: Code, adds: Term, places: list[Term], sums: list[Term]) -> list[tuple[Term, Term]]:
    """Each place with its sum; if `adds` is 1, plus what an earlier part of the sum left there."""

    def add(_: Term, *sums: Term) -> list[Term]:
        return [x + code.load(at, x.ir.type) for at, x in zip(places, sums, strict=True)]

    return [*zip(places, code.repeat(adds, add, *sums), strict=True)]


def gather(code: Code) -> None:
    """Number i of column j comes from the address starts[j] + offsets[i]."""
    columns, length, targets, starts, offsets = code.arguments(5)

    def column(j: Term) -> None:
        target, start = targets[j], starts[j]
        code.repeat(
            length,
            lambda i: code.store(target + i * code.size, code.load(start + offsets[i], code.real)),
        )

    code.repeat(columns, column)


def transpose(code: Code) -> None:
    """`gather` for `starts` that lie side by side, in squares. The last square overlaps."""
    columns, length, targets, starts, offsets = code.arguments(5)
    side = code.lanes

    def square(j: Term, i: Term) -> None:
        i, j = (where(k + side > end, end - side, k) for k, end in ((i, length), (j, columns)))
        start = starts[j]
        vectors = [code.load(start + offsets[i + k]) for k in range(side)]
        for _ in range(side.bit_length() - 1):
            evens, odds = zip(*map(code.unzip, vectors[::2], vectors[1::2]), strict=True)
            vectors = [*evens, *odds]
        for k, x in enumerate(vectors):
            code.store(targets[j + k] + i * code.size, x)

    code.repeat(
        length, lambda i: code.repeat(columns, lambda j: square(j, i), step=side), step=side
    )


def point(code: Code) -> None:
    """List where a stream's next rows are.

    A stream is its data, row numbers or 0, the count of rows taken, and the data's length.
    Only its last step may reach past that length, and then meets the last row again.
    """
    count, row_bytes, stream, table = code.arguments(4)
    data, order, done, length = (stream[k] for k in range(4))
    with code.either(order != 0) as (shuffled, in_turn):
        with shuffled:
            code.repeat(count, lambda i: table.__setitem__(i, data + order[done + i] * row_bytes))
        with in_turn:
            code.repeat(count, lambda i: table.__setitem__(i, data + (done + i) * row_bytes))
            last, spare = data + (length - 1) * row_bytes, done + count - length
            code.repeat(spare, lambda i: table.__setitem__(count - 1 - i, last))
    stream[2] = done + count


def in_turn(code: Code) -> None:
    """Do the jobs that follow their count. A job is a kernel, and the address of its arguments."""
    code.repeat(code.args[0], lambda k: do(code.args + 8 + k * 16))


def do(job: Term) -> None:
    job.code.call(job[0], job[1])
