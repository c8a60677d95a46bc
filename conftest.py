"""Switch the lessons' folded checks on under nbval. Every other test sees what a learner sees."""

import os

import pytest


@pytest.hookimpl(tryfirst=True)  # Before nbval starts the kernel, which inherits the variable.
def pytest_runtest_setup(item):
    os.environ["VAELIB_CHECKING"] = "1" if item.path.suffix == ".ipynb" else "0"
