"""Write a file so that a failure loses nothing."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once it is complete and on the disk.

    After an error or an interrupt, `path` is as it was. An earlier file passes on its mode, a
    link is followed, and a read-only file is refused.
    """
    path = Path(os.path.realpath(Path(path).expanduser()))
    draft = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        _check_target(path)
        with draft.open("xb") as file:
            if path.exists():
                with suppress(OSError):  # Memory sticks and some shared drives have no modes.
                    shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise type(error)(f"Cannot save {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _check_target(path: Path) -> None:
    """A rename asks only for the folder's permission, so ask for the file's here."""
    if not path.parent.is_dir():
        raise FileNotFoundError("its folder does not exist")
    if not path.exists():
        return
    if not path.is_file():
        raise OSError("it exists, and is not an ordinary file")
    if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError("it is read-only. Choose another name, or make it writable")
    os.close(os.open(path, os.O_WRONLY))
