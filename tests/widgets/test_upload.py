"""The upload button, with this file in the browser's place."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib import datasets, widgets
from vaelib.widgets import upload as module


def send(upload, piece, **about):
    """Deliver one piece, and return the requests for more."""
    chooser, asked = upload._inbox.chooser, []
    chooser.send = asked.append
    usual = {"id": 1, "name": "a.csv", "size": len(piece), "offset": 0}
    chooser._handle_custom_msg(usual | about, [memoryview(piece)])
    return asked


@settings(derandomize=True, deadline=None, max_examples=20)
@given(content=st.binary(max_size=20), step=st.integers(1, 8))
def test_a_file_arrives_whole_and_cannot_be_used_before(content, step):
    upload, offset = widgets.Upload(), 0
    while asked := send(upload, content[offset : offset + step], size=len(content), offset=offset):
        offset = asked[0]["offset"]
        with pytest.raises(ValueError, match=r"% of a\.csv has arrived"):
            _ = upload.file
    assert upload.file.read() == upload.file.read() == content


def test_the_name_stays_text_and_the_file_can_be_forgotten():
    upload = widgets.Upload()
    assert upload.file is None
    send(upload, b"x\n2\n", name="<b>.csv")
    assert datasets.read_table(upload.file)["x"].tolist() == [2]
    assert "&lt;b&gt;.csv" in upload._inbox.status.value
    upload._inbox.forget.click()
    assert upload.file is None


@pytest.mark.parametrize(
    ("about", "cause"),
    [({"size": 500_000_001}, "limit is 500 MB"), ({"unreadable": True}, "could not read")],
)
def test_a_file_that_fails_is_named_and_the_one_before_is_not_taken_for_it(about, cause):
    upload = widgets.Upload()
    send(upload, b"x\n1\n")
    assert send(upload, b"x", id=2, name="b.csv", **about) == []
    assert cause in upload._inbox.status.value
    with pytest.raises(ValueError, match=cause):
        _ = upload.file


def test_a_late_piece_of_an_earlier_choice_is_ignored():
    upload = widgets.Upload()
    send(upload, b"old", size=6)
    send(upload, b"new", id=2)
    send(upload, b"old", size=6, offset=3)
    assert upload.file.read() == b"new"


@pytest.mark.parametrize("cell", [{"metadata": {"cellId": "a"}}, {"content": {"code": "..."}}])
def test_each_button_of_a_cell_keeps_its_own_file_when_the_cell_is_run_again(cell, monkeypatch):
    def run(request, number):
        shell = SimpleNamespace(parent_header=request | {"msg_id": f"{cell}{number}"})
        monkeypatch.setattr(module, "get_ipython", lambda: shell)
        return widgets.Upload(), widgets.Upload()

    for upload, content in zip(run(cell, 1), [b"train", b"test"], strict=True):
        send(upload, content)
    assert [upload.file.read() for upload in run(cell, 2)] == [b"train", b"test"]
    assert run({"metadata": {"cellId": "other"}}, 3)[0].file is None
