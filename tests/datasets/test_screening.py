import numpy as np
import pandas as pd
import pytest

from vaelib.datasets import choose_columns, screen_columns

N = 30
RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2023-03-01") + pd.to_timedelta(RNG.integers(0, 400, N), unit="D")
MASS = RNG.normal(size=N)


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        ("seen", DAYS, "dates"),
        ("seen", DAYS.date, "dates"),
        ("seen", DAYS.to_period("M"), "dates"),
        *[
            ("seen", DAYS.strftime(form), "dates")
            for form in ("%Y-%m-%d", "%d.%m.%Y %H:%M", "%m/%d/%y", "%d %b %Y", "%B %d, %Y")
        ],
        ("Start date", RNG.integers(44_000, 46_000, N), "dates"),
        ("orderDate", DAYS.strftime("%Y%m%d").astype(int), "dates"),
        ("timestamp", RNG.uniform(1.6e9, 1.7e9, N), "dates"),
        ("trial no", [*range(1, 18), *range(1, 14)], "row numbers"),
        ("n", pd.array([*range(N - 1), None], "Int64"), "row numbers"),
        ("who", [f"P-{i}" for i in range(N)], "identifiers"),
        ("site_id", ["a", "b"] * 15, "identifiers"),
        ("remark", [f"seen by the gate at {i}" for i in range(N)], "free text"),
        ("score", ["ill", *map(str, range(N - 1))], "free text"),
        ("sales to date", RNG.integers(44_000, 46_000, N), None),
        ("income", RNG.integers(44_000, 46_000, N), None),
        ("month", [*range(1, 13), *range(1, 13), *range(1, 7)], None),
        ("month", DAYS.strftime("%B"), None),
        ("answer", ["I do not agree at all", "I agree with most of it", None] * 10, None),
        ("kind", pd.Categorical(list("abc") * 10), None),
        ("flag", [True, False] * 15, None),
        ("empty", [None] * N, None),
    ],
)
def test_screening(name, column, kind):
    found = screen_columns(pd.DataFrame({"mass": MASS, name: column}))
    assert {name: finding.kind for name, finding in found.items()} == ({name: kind} if kind else {})


def test_the_choice_follows_the_screening_and_can_be_overruled():
    table = pd.DataFrame({"mass": MASS, "date": 45_000 + MASS, "ok": ["TRUE", "false"] * 15})
    assert choose_columns(table).set_aside == {"date": "dates", "ok": "not numbers"}
    assert choose_columns(table, include=["date", "ok"]).x["ok"].tolist() == [1, 0] * 15
