import matplotlib.pyplot as plt
import pytest

from vaelib import plots


@pytest.fixture(autouse=True)
def course_style():
    with plt.rc_context():
        plots.use_style()
        yield
    plt.close("all")
