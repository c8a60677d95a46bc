"""Forms that published tables have: series as names, marked numbers, remarks, and ARFF."""

import io
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib.datasets import TableError, TableWarning, read_table

pytestmark = pytest.mark.filterwarnings("error")


def read(text, **options):
    return read_table(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)


def values(table):
    return {name: [None if pd.isna(v) else v for v in column] for name, column in table.items()}


@pytest.mark.parametrize("years", [[1998, 1999, 2000, 2001], [2020, 2015, 2000], [2030, 2040]])
@pytest.mark.parametrize(("low", "high"), [(100, 5000), (10, 99), (10**5, 10**6)])
def test_years_are_names_though_some_values_look_like_years(years, low, high):
    visits = np.random.default_rng(0).integers(low, high, (14, len(years)))
    visits[0, 0], visits[5, -1] = 1987, 2004
    table = pd.DataFrame(visits, columns=list(map(str, years))).rename("park {}".format)
    with pytest.warns(TableWarning, match="as the names.*header=None"):
        found = read(table.to_csv(index_label="park"))
    assert found.set_index("park").to_dict() == table.to_dict()


@pytest.mark.parametrize("names", [["2024", "2025*"], ["0 h", "6 h", "12 h"]])
def test_a_series_with_marks_is_names(names):
    rows = [names, ["1.5", "4.5", "2.5"][: len(names)], ["3.5", "0.5", "0.25"][: len(names)]]
    with pytest.warns(TableWarning, match="as the names"):
        assert list(read("\n".join(map(",".join, rows)))) == names


def test_skip_takes_a_whole_row_of_several_lines():
    assert values(read('w,n\na,4\n"b\nc",2\nd,3\n', skip=[3])) == {"w": ["a", "d"], "n": [4, 3]}


def test_rows_of_years_are_data():
    table = read("Bach,1685,1750\nLiszt,1811,1886\nRavel,1875,1937\nSatie,1866,1925\n")
    assert table["column 3"].tolist() == [1750, 1886, 1937, 1925]


def test_an_even_first_row_could_be_either():
    with pytest.warns(TableWarning, match="as data. Pass header=1"):
        assert len(read("10,20,30\n17,4,26\n33,21,48\n12,40,9\n")) == 4


def test_rows_of_gaps_and_words_under_the_names_are_data():
    text = "pupil,art,music\nIna,,\nJo,ill,ill\nKit,7,8\nLou,5,9\nMo,6,6\n"
    with pytest.warns(TableWarning, match="'ill' on line 3"):
        assert read(text)["pupil"].tolist() == ["Ina", "Jo", "Kit", "Lou", "Mo"]
    assert values(read(text, missing="ill"))["art"] == [None, None, 7, 5, 6]


@pytest.mark.parametrize(
    "money", ["A${}", "R$ {}", "CHF {}", "USD {}", "{} EUR", "{} zł", "₩{}", "{} kr", "{}%"]
)
def test_a_common_currency_is_removed(money):
    cells = [money.format(amount) for amount in ("12.50", "1,300.25", "7.00")]
    table = read(pd.DataFrame({"fee": cells, "n": [4, 1, 3]}).to_csv(index=False))
    assert values(table) == {"fee": [12.5, 1300.25, 7], "n": [4, 1, 3]}
    assert repr(money.format("").strip()) in table.attrs["notes"][-1]


def test_accountants_zero_and_negative():
    table = read("a;b\n $ -   ;-   €\n $ (4.50);2,5 €\n($1.25);-3 €\n-$2;-\n")
    assert values(table) == {"a": [0, -4.5, -1.25, -2], "b": [0, 2.5, -3, None]}


def test_flags_are_removed_and_noted():
    table = read("land\trate\tjobs\nFI\t: c\t310 b\nIS\t4.1p\t22*\nNO\t3.9 ep\t: \nSE\t7.5\t408\n")
    assert values(table)["rate"] == [None, 4.1, 3.9, 7.5]
    assert values(table)["jobs"] == [310, 22, None, 408]
    assert "Column 'rate' was read without its flags, 'ep', 'p'." in table.attrs["notes"]


@pytest.mark.parametrize(
    "labels",
    [
        ["A11", "A12"],
        ["LOT 1", "LOT 2"],
        ["3b", "4c"],
        ["2nd", "3rd"],
        ["1.5bn", "2.5bn"],
        ["1.5k", "2.5k"],
        ["USD12", "USD13"],
        ["51.5 N", "33.9 S"],
        ["3 dec", "4 feb"],
    ],
)
def test_labels_and_multipliers_stay_text(labels):
    assert values(read("a,n\n{},4\n{},1\n".format(*labels)))["a"] == labels


def test_dashes_for_units():
    table = read("soil,pH,share\n,-,-\nclay,6.5,0.3\nsand,-,-\n")
    assert values(table) == {"soil": ["clay", "sand"], "pH": [6.5, None], "share": [0.3, None]}
    assert "units: line 2" in repr(table.attrs["notes"])
    assert values(read("pH,share\n-,-\n6.5,0.3\n")) == {"pH": [6.5], "share": [0.3]}
    with pytest.warns(TableWarning, match="as the names"):
        assert values(read("shop,2021,2022\n,-,-\nA,5,3\n"))["2021"] == [5]


@pytest.mark.parametrize("repeats", [1, 200])
def test_aligned_columns_with_some_units_and_some_remarks(repeats):
    rows = " 14   3.5   0.4\n 19   6.0   0.9\n" * repeats
    with pytest.warns(TableWarning, match="remarks after the last column.*'Gauge iced'"):
        table = read(f"Weir\nday depth  flow\n      cm  m3/s\n{rows} 23   1.5   0.1  Gauge iced\n")
    assert list(table) == ["day", "depth", "flow"]
    assert table["flow"].tolist() == [0.4, 0.9] * repeats + [0.1]


def test_a_name_split_by_a_space_is_no_remark():
    with pytest.raises(TableError, match=r"skip=\[3\]"):
        read("town x y\nOslo 1 2\nSan Remo 3 4\nBern 5 6\nGraz 7 8\n")


def test_notes_under_a_sheet():
    book = openpyxl.Workbook()
    rows = [["bird", "wing", "mass"], ["great\ntit", 74, 18.5], ["wren", 48, 9.25]]
    for row in [*rows, ["Key:"], [None, "flattened", "at dawn"]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    with pytest.warns(TableWarning, match="footer: lines 4, 5"):
        table = read(file.getvalue(), line_index=True)
    assert values(table) == {"bird": ["great\ntit", "wren"], "wing": [74, 48], "mass": [18.5, 9.25]}
    assert table.index.tolist() == [2, 3]


@pytest.mark.parametrize("kinds", ["{dry}", "{dry,'it\\'s wet, too'}", "{a,b,c}", "string"])
def test_arff(kinds):
    table = read(
        "% days\n@RELATION weather\n\n@ATTRIBUTE 'wind speed' REAL\n@attribute hours integer\n"
        f"@attribute sky {kinds}\n\n@DATA\n3.5,4,dry\n% a pause\n?, 9, 'it\\'s wet, too'\n",
        line_index=True,
    )
    expected = {"wind speed": [3.5, None], "hours": [4, 9], "sky": ["dry", "it's wet, too"]}
    assert values(table) == expected
    assert table.index.tolist() == [9, 11]


def test_sparse_arff_is_refused():
    with pytest.raises(TableError, match="sparse ARFF"):
        read("@relation r\n@attribute a real\n@attribute b real\n@data\n{1 2.5}\n")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.dictionaries(st.integers(0, 399), st.sampled_from(["", "# a pause", '0.5,"a\n\n#b",{}'])),
    st.sampled_from([12, 400]),
)
def test_each_row_knows_its_line(odd, count):
    text = "Title\nx,word,line number\n"
    for row in range(count):
        text += odd.get(row - 3, "1.5,c,{}").format(text.count("\n") + 1) + "\n"
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        table = read(text, line_index=True)
    assert table.index.name == "line"
    assert table.index.tolist() == table["line number"].tolist()
    assert len(table) == text.count("1.5,c") + text.count("0.5,")
