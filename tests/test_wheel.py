"""The wheel runs the course away from the checkout."""

import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from vaelib.course import files


def test_the_wheel_has_the_whole_package_and_hands_out_the_lessons(tmp_path):
    (wheel,) = WheelBuilder(str(files.ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    for path in [files.ROOT / "nnvisual.py", *files.ROOT.glob("vaelib/**/*.*")]:
        if "__pycache__" not in path.parts and "/." not in path.relative_to(files.ROOT).as_posix():
            assert (tmp_path / path.relative_to(files.ROOT)).exists()

    # The working folder comes first on Python's path, so this runs the wheel's copy.
    subprocess.run([sys.executable, "-m", "vaelib", "notebooks", "mine"], cwd=tmp_path, check=True)
    copies = {path.name: path.read_bytes() for path in (tmp_path / "mine").iterdir()}
    assert copies == {lesson.name: lesson.read_bytes() for lesson in files.lessons()}
    assert (tmp_path / "vaelib/course/requirements/course.txt").exists()
