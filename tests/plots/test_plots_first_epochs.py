import numpy as np

from vaelib import plots


def test_a_bound_below_the_fixed_scale_is_marked_at_its_foot():
    runs = {"slow": [-500, -400, -250], "diverged": []}
    left, right = plots.first_epochs(runs, {"digits": np.zeros((3, 784))}, no_code=-200)
    marks = [line.get_xydata().tolist() for line in left.lines if line.get_marker() == "v"]
    foot = left.get_ylim()[0]
    assert marks == [[[1, foot], [2, foot]], []] and -400 < foot < -250
    assert [text.get_text() for text in left.get_legend().texts] == [*runs, "no code"]
    assert len(right.images) == 1
