"""Whatever writes a user's file does so whole or not at all."""

import errno
import os
import stat

import pandas as pd
import pytest

from vaelib import VAE, save
from vaelib.datasets import write_table
from vaelib.datasets.files import replacing

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")


@pytest.fixture(params=["save", "write_table"])
def write(request):
    if request.param == "save":
        return lambda path: save(VAE(2, 1), path)
    return lambda path: write_table(pd.DataFrame({"x": [1]}), path, overwrite=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["old", "new"])
def test_a_full_disk_changes_nothing(write, name, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "old").write_bytes(b"precious")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"{name}: No space"):
        write(tmp_path / name)
    assert contents(tmp_path) == {"old": b"precious"}


def test_a_read_only_file_is_not_replaced(write, tmp_path):
    (path := tmp_path / "old").write_bytes(b"precious")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="old: it is read-only"):
        write(path)
    assert contents(tmp_path) == {"old": b"precious"}


def test_an_interrupt_changes_nothing(tmp_path):
    (tmp_path / "old").write_bytes(b"precious")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "old") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"old": b"precious"}


def test_a_bad_place_is_named(write, tmp_path):
    with pytest.raises(FileNotFoundError, match="its folder does not exist"):
        write(tmp_path / "missing" / "new")
    with pytest.raises(OSError, match="not an ordinary file"):
        write(tmp_path)


@posix
def test_a_private_file_stays_private_and_a_link_stays_a_link(write, tmp_path):
    (path := tmp_path / "old").write_bytes(b"precious")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    write(link)
    assert link.is_symlink() and path.read_bytes() != b"precious"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_every_byte_is_on_the_disk_before_the_old_file_goes(tmp_path, monkeypatch):
    path, seen = tmp_path / "file", []
    path.write_bytes(b"old")
    monkeypatch.setattr(
        os, "fsync", lambda n: seen.extend([os.fstat(n).st_size, path.read_bytes()])
    )
    with replacing(path) as file:
        file.write(b"newer")
    assert seen == [5, b"old"]
