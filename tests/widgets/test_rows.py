"""Rows shown whole."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from vaelib import widgets


def test_every_cell_is_shown_as_text_and_the_marked_one_stands_out():
    cells = {"<i>": "<b>$x$ & " + "long " * 30, "gap": np.nan, "whole": 1234567.0, "part": 0.25}
    rows = pd.DataFrame(cells | {f"c{j}": j for j in range(30)}, pd.Index([7, 9], name="line"))
    shown = widgets.show_rows(rows, marked=pd.DataFrame({"part": [True, True]}, [1, 9]))
    page = ElementTree.fromstring(shown._repr_html_())
    head, first, second = ([cell.text or "" for cell in row] for row in page.iter("tr"))
    assert head == ["line", *rows] and "mathjax_ignore" in page.get("class")
    assert first == ["7", cells["<i>"], "", "1234567", "0.25", *map(str, range(30))]
    assert [cell.text for cell in page.iter("td") if cell.get("style")] == ["0.25"]
    assert second[0] == "9" and repr(shown).count("[0.25]") == 1


def test_too_many_rows_are_refused():
    with pytest.raises(ValueError, match="at most 200"):
        widgets.show_rows(pd.DataFrame({"a": range(201)}))
