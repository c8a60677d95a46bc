"""Find somewhere to write, even when the user's home is read-only."""

import atexit
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def can_write(folder: Path) -> bool:
    """Whether a file can be made in `folder`, found by trying once.

    On Windows, `os.access` ignores access control lists, and `tempfile` takes a refusal for a
    clash of names and tries again almost for ever (python/cpython#66305).
    """
    probe = folder / f".{secrets.token_hex(8)}.probe"
    try:
        probe.touch(exist_ok=False)
    except OSError:
        return False
    with suppress(OSError):  # A virus scanner may be holding it open.
        probe.unlink()
    return True


def writable(path: Path) -> Path:
    """`path` if it can be made and written, or else a folder that lasts as long as this process."""
    with suppress(OSError):
        path.mkdir(parents=True, exist_ok=True)
    if not can_write(path):
        path = Path(tempfile.mkdtemp(prefix="vaelib-"))
        atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path
