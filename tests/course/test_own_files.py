"""Plain stops, and new folders for results."""

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tools.refresh import kernel, run
from vaelib.course import files
from vaelib.course.own_files import Stop, new_folder, plain_stops


def test_a_stop_is_one_line_and_later_cells_point_back_until_it_is_mended(tmp_path):
    sources = [
        "from vaelib.course.own_files import plain_stops\ntable = None\n"
        "with plain_stops(): raise ValueError('Too few rows.')",
        "len(table)",
        "with plain_stops(table): raise ValueError('A misleading cause.')",
        "with plain_stops(): raise OSError('No such file.')",
        "with plain_stops(): table = []",
        "table[0]",
    ]
    with kernel(
        new_notebook(cells=[*map(new_code_cell, sources)]), tmp_path, checking=False
    ) as client:
        client.allow_errors = True
        shown = [[out.traceback for out in run(client, i)] for i in range(len(sources))]
    assert shown[0] == [["Stopped. Too few rows."]]
    for [[message]] in shown[1:3]:
        assert "earlier cell" in message and "Too few rows." in message
    assert shown[3:5] == [[["Stopped. No such file."]], []]
    assert len(shown[5][0]) > 1 and "earlier cell" not in str(shown[5])


def test_only_a_refusal_becomes_a_stop():
    with pytest.raises(Stop, match="bad"), plain_stops():
        raise ValueError("bad")
    with pytest.raises(KeyError), plain_stops():
        raise KeyError("a fault in the code")


def test_a_new_folder_never_takes_a_name_that_is_in_use(tmp_path):
    (tmp_path / "a.b-2").write_text("mine")
    assert [new_folder(tmp_path / "a.b").name for _ in range(3)] == ["a.b", "a.b-3", "a.b-4"]
    with pytest.raises(FileNotFoundError, match="Cannot make the folder"):
        new_folder(tmp_path / "absent" / "a")


def test_a_learners_copy_is_no_lesson(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    for ending in "", "-Copy1", " copy", " (1)", " - Kopie", ".nbconvert":
        (tmp_path / "notebooks" / f"01_a_b{ending}.ipynb").touch()
    monkeypatch.setattr(files, "ROOT", tmp_path)
    assert [path.name for path in files.lessons()] == ["01_a_b.ipynb"]
