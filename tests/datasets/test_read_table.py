import datetime
import io
import warnings
import zipfile
from dataclasses import replace
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib.datasets import TableError, TableWarning, read_table
from vaelib.datasets.tables import body, parsing, reading, report

pytestmark = pytest.mark.filterwarnings("error")

XY = {"x": [1.5, 3.25, 5.0], "y": [2, 4, 7]}
ROWS = "1.5,2\n3.25,4\n5,7\n"
NUMBERED = {"column 1": XY["x"], "column 2": XY["y"]}


def read(text, **options):
    return read_table(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)


def values(table):
    return {name: [None if pd.isna(v) else v for v in column] for name, column in table.items()}


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + ROWS,
        "x, y\r1.5, 2\r3.25, 4\r5, 7",
        "x;y\r\n1,5;2\r\n3,25;4\r\n5;7\r\n",
        'x,y\n"1,5",2\n"3,25",4\n5,7\n',
        "x\ty\n1,5\t2\n3,25\t4\n5\t7\n",
        "x|y\n1.5|2\n3.25|4\n5|7\n",
        "   x  y\n 1.5  2\n3.25\t4 \n   5  7\n",
        "x y\n1,5 2\n3,25 4\n5 7\n",
        "x\ty\n1.5\t\t2\n3.25\t4\n5\t7\n",
        "sep=;\nx;y\n1,5;2\n3,25;4\n5;7\n",
        "x,y,\n1.5,2,\n3.25,4,\n5,7,\n",
        "x,y\n1.5,2,\n3.25,4,\n5,7,\n",
        ",,\n,x,y\n,1.5,2\n,,\n\n,3.25,4\n,5,7\n,,\n",
        "A title,\n,\nx,y\n" + ROWS,
        "Growth of plants, spring 2020\nx,y\n" + ROWS,
        "Plants, 2020\n\nx;y\n1,5;2\n3,25;4\n5;7\n",
        '# said, "hello\n# a, b, c\nx,y\n1.5,2\n# pause, 3\n3.25,4\n5,7\n# end\n',
        "# x y\n1.5e+00 2\n3.25e+00 4\n5.0D+00 7\n",
        "x,y\n(cm),(kg)\n" + ROWS,
        "x,y\n,kg\n" + ROWS,
        "x,y\n1.5,2\nx,y\n3.25,4\n5,7\n",
        "x,y,\n" + ROWS,
        "| x | y |\n|:--|--:|\n| 1.5 | 2 |\n| 3.25 | 4 |\n| 5 | 7 |\n",
        "======\nx    y\n------\n1.5  2\n3.25 4\n5    7\n------\n",
        "x    y\n---  ---\n1.5  2\n3.25 4\n5    7\n",
        "x\u00a0\u00a0\u00a0y\n1.5  2\n3.25 4\n5    7\n",
        "x,y\n,-\n" + ROWS,
        "x,y\n$1.50,2 kg\n$3.25,4 kg\n$5.00,7 kg\n",
    ],
)
def test_forms_of_one_table(text):
    table = read(text)
    assert values(table) == XY
    assert list(table.dtypes) == [float, np.int64]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ROWS, NUMBERED),
        ("1,5;2\n3,25;4\n5;7\n", NUMBERED),
        ("1,5 2,0\n3,25 4,0\n5,0 7,0\n", NUMBERED),
        ("A title\n" + ROWS, NUMBERED),
        ("1,2,3\n4,5,6\n", {"column 1": [1, 4], "column 2": [2, 5], "column 3": [3, 6]}),
        ("?,NA\n1,2\n", {"column 1": [None, 1], "column 2": [None, 2]}),
        ("1.5\n2.5\n", {"column 1": [1.5, 2.5]}),
        ("body mass, kg\n1.5\nNA\n2.5\n", {"body mass, kg": [1.5, None, 2.5]}),
        ("city\nNew York\nRome\nOslo\n", {"city": ["New York", "Rome", "Oslo"]}),
        ("a,b\nred,big\nblue,small\n", {"a": ["red", "blue"], "b": ["big", "small"]}),
        ("a,a,,a (2)\n1,2,3,4\n", {"a": [1], "a (3)": [2], "column 3": [3], "a (2)": [4]}),
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', {"column 1": ["a", "b"], "x": [1, 3], "y": [2, 4]}),
        ("body mass  wing span\n1.5  2\n2.5  3\n", {"body mass": [1.5, 2.5], "wing span": [2, 3]}),
        ("plot name\tx\nPlot 1\t2\nPlot 2\t3\n", {"plot name": ["Plot 1", "Plot 2"], "x": [2, 3]}),
        ('"a\nb",x\n"c, ""d""\n\ne",1\n', {"a\nb": ['c, "d"\n\ne'], "x": [1]}),
        ("tags,x\na;b,1\nc;d,2\n", {"tags": ["a;b", "c;d"], "x": [1, 2]}),
        ('"""a""",x\nb,1\n', {'"a"': ["b"], "x": [1]}),
        ("t\tx\n" + "74 °C, 21 µm\t5.5\n" * 4, {"t": ["74 °C, 21 µm"] * 4, "x": [5.5] * 4}),
        ("at  x\n" + "Elm St, 2  5\n" * 4, {"at": ["Elm St, 2"] * 4, "x": [5] * 4}),
        (
            "2020 1   3.5\n2020 2   0.5\n",
            {"column 1": [2020, 2020], "column 2": [1, 2], "column 3": [3.5, 0.5]},
        ),
        (
            "day,x\n12/01/2020,\n13/01/2020,2\n",
            {"day": ["12/01/2020", "13/01/2020"], "x": [None, 2]},
        ),
        ("sex,x\nm,NA\nf,2\n", {"sex": ["m", "f"], "x": [None, 2]}),
        ("e\u0301,x\ne\u0301,1\n\u00e9,2\n", {"\u00e9": ["\u00e9", "\u00e9"], "x": [1, 2]}),
        ("#,x\n1,2.5\n2,3.5\n", {"#": [1, 2], "x": [2.5, 3.5]}),
        ("c,x\n#fff,1\n#000,2\n", {"c": ["#fff", "#000"], "x": [1, 2]}),
        ("x,y\n#N/A,1\n2,#DIV/0!\n-,.\n", {"x": [None, 2, None], "y": [1, None, None]}),
        ("a,b,x\nNA,None,1\nFR,NA,2\n", {"a": ["NA", "FR"], "b": ["None", None], "x": [1, 2]}),
        ("zip,x\n01234,1\n98765,2\n", {"zip": ["01234", "98765"], "x": [1, 2]}),
        ("n,x\n9007199254740993,1\n,2\n", {"n": [9007199254740993, None], "x": [1, 2]}),
        ("n\n123456789012345678901\n1\n", {"n": ["123456789012345678901", "1"]}),
        ("a;b\n1.234;0,5\n12;1.000,5\n", {"a": [1234, 12], "b": [0.5, 1000.5]}),
        ("a;b\n1 234,5;1'000\n−2;(3)\n", {"a": [1234.5, -2], "b": [1000, -3]}),
        ('a,b\n"1,234",2.5-\n"12,34,567",5%\n', {"a": [1234, 1234567], "b": [-2.5, 5]}),
        ("d,x\n01.02.2020,1\n2020-01-03,2\n", {"d": ["01.02.2020", "2020-01-03"], "x": [1, 2]}),
        ("name,x\nAda,1\nZoe,\n", {"name": ["Ada", "Zoe"], "x": [1, None]}),
        ("state,x\nND,1\nSD,2\n", {"state": ["ND", "SD"], "x": [1, 2]}),
        ("% fat,age\n1,2\n", {"% fat": [1], "age": [2]}),
        ("# of pets,age\n1,2\n", {"# of pets": [1], "age": [2]}),
        ("$x_$,<b>,=1+1\n1,2,5\n", {"$x_$": [1], "<b>": [2], "=1+1": [5]}),
    ],
)
def test_names_and_types(text, expected):
    assert values(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message", "expected"),
    [
        ("x,y\n" + ROWS + "\nSource: a survey, 2020\n", "line 6.*footer=0", XY),
        ("x,y\n" + ROWS + "Total,13\n", "line 5.*footer=0", XY),
        ("n,x\na,1\nMean,1\nSD,0\nMax,1\n", "lines 3, 4, 5.*footer=0", {"n": ["a"], "x": [1]}),
        ("x,y\nHow tall are you?,Age?\nQID1,QID2\n" + ROWS, "line [23].*header=", XY),
        (
            "400,402.5,450\n1,2,3\n2,1,4\n3,5,1\n",
            "header=None",
            {"400": [1, 2, 3], "402.5": [2, 1, 5], "450": [3, 4, 1]},
        ),
        ("Gain,20\nOffset,3\nx,y\n" + ROWS, "lines 1, 2.*header=", XY),
        ("x,y\nlength,count\n" + ROWS, "line 2.*header=", XY),
        ("0,1\n0.5,2.5\n0.1,0.3\n", "header=None", {"0": [0.5, 0.1], "1": [2.5, 0.3]}),
        ("c,2001,2002\na,5,6\n", "header=None", {"c": ["a"], "2001": [5], "2002": [6]}),
        ("id,1,2\n7,5,3\n8,1,2\n", "header=None", {"id": [7, 8], "1": [5, 1], "2": [3, 2]}),
        ("Title\nw\n1\n", "line 1.*header=", {"w": [1]}),
        ("w\n1,5\n2,5\n", "sep=','", {"w": [1.5, 2.5]}),
        (
            "Title\nw\n1,5\n2,5\n-3,5\n\nNote: by us, 2020\n",
            "one number.*sep=','|line [17]",
            {"w": [1.5, 2.5, -3.5]},
        ),
        ("20,38\n24,5\n", "several numbers.*sep=';'", {"column 1": [20, 24], "column 2": [38, 5]}),
        ("mass, kg\n20,38\n24,5\n", "several numbers.*sep=';'", {"mass": [20, 24], "kg": [38, 5]}),
        (
            "Plot 7  4.5\nPlot 5  8.5\n",
            "sep=' '",
            {"column 1": ["Plot 7", "Plot 5"], "column 2": [4.5, 8.5]},
        ),
        (
            "body mass  n\n4.5  7\n8.5  2\n(2 rows)\n",
            "sep=' '|footer",
            {"body mass": [4.5, 8.5], "n": [7, 2]},
        ),
        (
            "yes,\nno,2.5\nno,1.5\n",
            "line 1.*header=None",
            {"column 1": ["no", "no"], "column 2": [2.5, 1.5]},
        ),
        ("x\ty\n490.079\t2\n", "line 2.*decimal=", {"x": [490.079], "y": [2]}),
        (
            "Table 1\na\t5\nb\t7\n",
            "title, pass sep=",
            {"column 1": ["Table", "a", "b"], "column 2": [1, 5, 7]},
        ),
        ("x\n12.345\n", "line 2.*decimal=", {"x": [12.345]}),
        ("x,y\n1,2\n3\n4,5\n", "line 3.*skip=", {"x": [1, 3, 4], "y": [2, None, 5]}),
        ('a,x\nb,"1,234"\n', "line 2.*decimal=", {"a": ["b"], "x": [1234]}),
        ("x\n1\n<5\n3\n", "'<5' on line 3.*missing=", {"x": ["1", "<5", "3"]}),
        ("x\n1\n-999\n3\n", r"missing=\[-999\]", {"x": [1, -999, 3]}),
        ("x\n$1\n€2\n", "mixes", {"x": ["$1", "€2"]}),
        (
            "n,x\nAda,unknown\nBo,2\nCy,3\n",
            "'unknown' on line 2",
            {"n": ["Ada", "Bo", "Cy"], "x": ["unknown", "2", "3"]},
        ),
    ],
)
def test_doubtful_choices_warn(text, message, expected):
    with pytest.warns(TableWarning, match=message) as caught:
        table = read(text)
    assert values(table) == expected
    assert str(caught[0].message) in table.attrs["notes"]


@pytest.mark.parametrize(
    ("text", "message", "remedy", "expected"),
    [
        ("x;y\n1.234;2\n", "line 2.*decimal=", {"decimal": ","}, {"x": [1234], "y": [2]}),
        ("x\ty\n1,234\t2\n", "line 2.*decimal=", {"decimal": ","}, {"x": [1.234], "y": [2]}),
        ("x,y\n" + ROWS + "6,5,8\n", r"line 5.*skip=\[5\]", {"skip": [5]}, XY),
        ("x y\n1.5 2\n9\n3.25 4\n5 7\n", r"line 3.*skip=\[3\]", {"skip": [3]}, XY),
        ("x;y\n1.5;2\n0,5;1\n3.25;4\n5;7\n", "'0,5' on line 3", {"skip": [3]}, XY),
        (
            "身長,、\n1,2\n".encode("cp932"),
            "encoding=",
            {"encoding": "cp932"},
            {"身長": [1], "、": [2]},
        ),
    ],
)
def test_a_refusal_names_the_argument_that_settles_it(text, message, remedy, expected):
    with pytest.raises(TableError, match=message):
        read(text)
    assert values(read(text, **remedy)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("x,y\n", "no rows"),
        ('x,y\n1,2\n3,"4\n5,6\n', "line 3 opens a quote"),
        ("x,y\n1,5,2,5\n3,1,4,2\n", "2 names.*4 cells"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "neither text nor"),
        ("\n<!DOCTYPE html>\n<p>a, b</p>\n<p>1, 2</p>\n", "web page"),
        ('[{"a":1,"b":2},\n{"a":3,"b":4}]', "JSON"),
        (b"PK\x03\x04 cut short", "cannot be opened"),
        (",".join("1" * 20_001), "20,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unreadable_files(tmp_path, text, message):
    path = tmp_path / "bad.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(TableError, match=f"bad.csv: .*{message}"):
        read_table(path)


def test_arguments_overrule():
    assert values(read("a,b\nx,y\n" + ROWS, header=2)) == XY
    assert values(read("0,1\n0.5,2.5\n", header=None))["column 1"] == [0, 0.5]
    assert values(read("x:y\n1.5:2\n3.25:4\n5:7\n9:9\n", sep=":", footer=1)) == XY
    assert len(read("n,x\na,1\nTotal,2\n", footer=0)) == 2
    assert values(read("x\n1\n-999.0\n<5\n", missing=[-999, "<5"])) == {"x": [1, None, None]}
    with pytest.raises(ValueError, match="counted from 1"):
        read(ROWS, header=0)


@pytest.mark.parametrize("title", ["# made in 2020, by us\n", "Results, spring\n\n"])
def test_names_that_could_be_a_title_are_noted(title):
    assert "Took line 1 as the names. Pass skip=" in repr(read(title + ROWS).attrs["notes"])
    assert values(read(title + ROWS, skip=[1])) == NUMBERED


def test_a_footers_punctuation_settles_no_decimal_mark():
    with pytest.warns(TableWarning) as caught:
        table = read("t n x\na 1 37.564\nb 2 4.847\nc 3 5.125\nMade in 2020,\n", footer=1)
    assert values(table)["x"] == [37.564, 4.847, 5.125]
    assert "decimal=" in str(caught[0].message)


def test_long_files_keep_every_digit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400) * 10.0 ** rng.integers(-30, 30, 400), "n": 1})
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)), table, check_exact=True)


def test_notes_account_for_every_line_set_aside():
    notes = repr(read("Title\nx,y\ncm,kg\n1.5,2\n\n# hm\n3.25,4\n5,7\n").attrs["notes"])
    for part in "table: line 1", "units: line 3", "empty: line 5", "comments: line 6":
        assert part in notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_short_western_european_files(encoding):
    for name in "größe", "°C", "año", "µg/L", "ação", "Gabès", "Århus", "€", "£", "naïve", "d’é":
        assert list(read(f"{name}\tx\r\n1,5\t2\r\n".encode(encoding))) == [name, "x"]


def test_a_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(report.MAX_BYTES + 1)
    with pytest.raises(TableError, match="500,000,000 bytes"):
        read_table(tmp_path / "big.csv")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    day = datetime.date(2020, 1, 31)
    rows = [["Plants"], [], [None, "x", "zip", "day", "t"], [None, 1.234, "007", day, "2,5"]]
    (path := tmp_path / "BOOK.XLSX").write_bytes(workbook(About=[["Read me"]], Data=rows))
    table = read_table(path)
    assert values(table) == {"x": [1.234], "zip": ["007"], "day": ["2020-01-31"], "t": [2.5]}
    assert "Read the sheet 'Data', and not 'About'." in table.attrs["notes"]


def test_two_sheets_of_numbers_need_a_choice():
    data = workbook(A=[["x"], [1], [2]], B=[["y"], [3], [4]])
    with pytest.raises(TableError, match="sheet='A'"):
        read(data)
    assert values(read(data, sheet="B")) == values(read(data, sheet=1)) == {"y": [3, 4]}
    with pytest.raises(TableError, match="no sheet 'C'"):
        read(data, sheet="C")


def test_an_empty_sheet_is_passed_over_or_refused():
    data = workbook(A=[], B=[["y"], [3], [4]])
    assert values(read(data)) == {"y": [3, 4]}
    with pytest.raises(TableError, match="empty"):
        read(data, sheet="A")


def test_workbooks_that_unpack_to_too_much(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(sparse := io.BytesIO())
    with pytest.raises(TableError, match="limit"):
        read(sparse.getvalue())
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    monkeypatch.setattr(report, "MAX_BYTES", 100_000)
    with pytest.raises(TableError, match="100,000 bytes"):
        read(bomb.getvalue())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.floats(allow_nan=False), st.integers(-(2**62), 2**62)), min_size=1),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), ("|", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_pandas_writes_comes_back(rows, marks, end):
    table = pd.DataFrame([(0.5, 1), *rows], columns=["x", "n"])
    text = table.to_csv(index=False, sep=marks[0], decimal=marks[1], lineterminator=end)
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # of -999
        pd.testing.assert_frame_equal(read(text), table, check_exact=True)


def long_table(late, sep=","):
    rows = [f"{i},{i / 8},w{i % 3},{i % 7}" for i in range(800)]
    rows.insert(350, late)
    return "\n".join(["Title", "n,x,word,k", *rows]).replace(",", sep)


def outcome(text, **options):
    try:
        with warnings.catch_warnings(action="ignore", category=TableWarning):
            table = read(text, **options)
    except TableError as error:
        return str(error)
    return values(table), list(table.dtypes), table.attrs["notes"]


def cell_by_cell(text, **options):
    """The outcome without the shortcuts: every line is taken apart, and pandas types nothing."""
    with (
        mock.patch.object(body, "_doubted", lambda text, _: np.ones(len(text.ends), bool)),
        mock.patch.object(
            reading,
            "parse",
            lambda text, wanted, layout: parsing.parse(text, wanted, replace(layout, numeric=[])),
        ),
    ):
        return outcome(text, **options)


@pytest.mark.parametrize("sep", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "late",
    [
        *["1,2,a,3", "1,NA,NA,3", "1,***,a,", "", ",,,", "# 1,2,a,3", "1,2", "1,2,a,3,4"],
        *["007,2,a,3", "99999999999999999999,2,a,3", "9007199254740993,2,a,3\nNA,1,a,1"],
        *['1,2,"a\nb",3', '1,2,"a,3', "n,x,word,k", "1,oops,a,3", "1,inf,a,True", "1,2,a,3.0"],
        "1,0.00000000000000001234,a,3",
        *["NA,NA,a,NA", "// a remark", '"","","",""', "1,2,a,3\n\n"],
    ],
)
def test_long_files_are_read_as_short_ones_are(late, sep):
    assert outcome(long_table(late, sep)) == cell_by_cell(long_table(late, sep))


ODD_LINES = [
    *["", " ", ",,,", "# a, b", "% 1,2,a,3", "n,x,word,k", "-----", "---,---,---,---", "1,2"],
    *["1,-,a,3", "1,2,a,1.000", "007,2,a,3", '1,2,"a,b",3', '1,2,5" by 3",3', "Total,1,,2"],
    *["Source: us", "1,2,a,3,", "#N/A,2,é,3", '1,"2,5",a,3', "1,True,a,3", "1,2,a,3 "],
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from([2, 200, 350, 799, 900]), st.sampled_from(ODD_LINES))),
    st.sampled_from(",;\t "),
    st.sampled_from([{}, {"footer": 0}, {"footer": 40}, {"skip": [3, 340, 1900]}]),
)
def test_odd_lines_anywhere_in_a_long_file(odd, sep, options):
    lines = long_table("1,2,a,3").split("\n")
    for position, line in odd:
        lines.insert(position, line)
    text = "\n".join(lines).replace(",", sep)
    assert outcome(text, **options) == cell_by_cell(text, **options)


@pytest.mark.parametrize("late", ["1,NA,a,", "", "# a pause", "n,x,word,k", "1,-,a,3", "1"])
def test_a_long_file_is_left_to_pandas(monkeypatch, late):
    taken_apart = mock.Mock(wraps=body._not_a_row)
    monkeypatch.setattr(body, "_not_a_row", taken_apart)
    text = long_table(late, ";").replace(".", ",") + "\n\nTotal;9975;;"
    with pytest.warns(TableWarning) as caught:
        table = read(text)
    assert "footer: line 805" in str(caught[0].message)
    assert table["x"].sum() == sum(range(800)) / 8
    assert taken_apart.call_count < 300
