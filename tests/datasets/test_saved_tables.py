"""Random tables, saved in random everyday forms, come back whole or with a word of doubt."""

import csv
import io
import random
import warnings

import pandas as pd

from vaelib.datasets import TableError, read_table

NUMBERS = [
    lambda rng: rng.randint(0, 3000),
    lambda rng: rng.randint(1950, 2020),
    lambda rng: round(rng.gauss(0, 30), 2),
    lambda rng: round(rng.uniform(1, 90), 3),
]
TEXTS = [
    lambda rng: rng.choice(["m", "f"]),
    lambda rng: rng.choice(["New York", "Rome", "a;b"]),
    lambda rng: f"Plot {rng.randint(1, 9)}",
    lambda rng: f"{rng.randint(10, 28)}/01/2020",
    lambda rng: f"2020-01-{rng.randint(10, 28)} 12:{rng.randint(10, 59)}",
    lambda rng: f"{rng.randint(1, 99)} Elm St, Apt {rng.randint(1, 9)}",
]


def saved(rng):
    kinds = [rng.choice(NUMBERS), *rng.choices(NUMBERS + TEXTS, k=rng.randint(0, 3))]
    rng.shuffle(kinds)
    rows = [[kind(rng) for kind in kinds] for _ in range(rng.choice([4, 12]))]
    if rng.random() < 0.3:
        rows[0][rng.randrange(len(kinds))] = None
    sep, mark = rng.choice([",.", ";,", "\t.", "\t,", "|.", ("  ", ".")])
    names = [rng.choice(["v", "body mass "]) + letter for letter in "abcd"[: len(kinds)]]

    def spelled(cell):
        return "NA" if cell is None else cell if type(cell) is str else f"{cell}".replace(".", mark)

    lines = [names] * (named := rng.random() < 0.7) + [[*map(spelled, row)] for row in rows]
    file = io.StringIO()
    file.write(rng.choice(["", "", "Plants\n", "# by us\n"]) * named)
    if sep == "  ":
        file.writelines(sep.join(line) + "\n" for line in lines)
    else:
        csv.writer(file, delimiter=sep).writerows(lines)
    return file.getvalue(), names if named else None, rows


def test_no_table_is_misread_in_silence():
    right = 0
    for seed in range(300):
        text, names, rows = saved(random.Random(seed))
        with warnings.catch_warnings(record=True, action="always") as doubts:
            try:
                table = read_table(io.BytesIO(text.encode()))
            except TableError as error:
                assert "decimal=" in str(error), text
                continue
        found = [[None if pd.isna(v) else v for v in row] for row in table.itertuples(False)]
        same = found == rows and names in (None, list(table))
        assert same or doubts, text
        right += same
    assert right > 280
