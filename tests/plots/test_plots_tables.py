"""Figures of tables with categories and gaps."""

import numpy as np
import pandas as pd
import pytest

from vaelib import plots


def widths(ax):
    ax.figure.canvas.draw()
    return [bar.get_width() for bar in ax.patches]


def test_marginals_match_columns_by_name_and_give_each_category_its_share():
    x = pd.DataFrame({"kind": ["$a_$", "$a_$", "$a_$", "b", None], "n": [1, 1, 2, np.nan, 2]})
    bars, histogram = plots.marginals(x, pd.DataFrame({"n": [1, 2], "kind": ["b", "b"]}))
    assert widths(bars) == [0.75, 0.25, 0, 1]
    assert histogram.patches[0].get_data().values[[0, -1]] == pytest.approx(0.5)


def test_fill_errors_part_numbers_from_categories_and_skip_an_untested_column():
    errors = pd.DataFrame({"blind": [0.8, 0.5, np.nan], "VAE": [0.3, 0.1, np.nan]}, [*"xkz"])
    assert [*map(widths, plots.fill_errors(errors, ["k"]))] == [[0.8, 0.3], [0.5, 0.1]]


def test_a_map_pools_rare_categories():
    column = pd.Series([f"$c_{{{j}$" for j in range(20) for _ in range(20 - j)], name="kind")
    ax = plots.code_map(np.zeros((len(column), 2)), column)
    ax.figure.canvas.draw()
    sizes = {dots.get_label(): len(dots.get_offsets()) for dots in ax.collections}
    assert len(sizes) == 12 and sizes["(others)"] == sum(range(10))


def test_real_rows_and_samples_share_a_frame_and_leave_out_gaps():
    table = pd.DataFrame({"a": [0, 1, np.nan, 3], "b": [5, 6, 7, 9]})
    real, drawn = plots.real_and_drawn(table, table[:3], table[3:], ["b", "a"])
    assert real.collections[1].get_offsets().tolist() == [[5, 0], [6, 1]]
    assert drawn.collections[1].get_offsets().tolist() == [[9, 3]]
    assert real.get_xlim() == drawn.get_xlim()
