"""Find somewhere to write, even when the user's home is read-only."""

import atexit
import shutil
import tempfile
from pathlib import Path


def writable(path: Path) -> Path:
    """`path` if it can be made and written, or else a folder that lasts as long as this process."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError:
        path = Path(tempfile.mkdtemp(prefix="vaelib-"))
        atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path
