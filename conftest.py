"""Under nbval, switch a lesson's folded checks on, or skip it if it lacks an optional package.

Every other test sees what a learner sees.
"""

import os

import pytest

from vaelib.course import files


def pytest_collection_modifyitems(items):
    lessons = {item.path for item in items if item.path.suffix == ".ipynb"}
    missing = {lesson: files.missing(lesson) for lesson in lessons}
    for item in items:
        if missing.get(item.path):
            item.add_marker(pytest.mark.skip(f"needs {', '.join(missing[item.path])}"))


@pytest.hookimpl(tryfirst=True)  # Before nbval starts the kernel, which inherits the variable.
def pytest_runtest_setup(item):
    os.environ["VAELIB_CHECKING"] = "1" if item.path.suffix == ".ipynb" else "0"
