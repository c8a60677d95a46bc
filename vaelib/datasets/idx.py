"""Read the IDX files that MNIST and its relatives come in."""

import gzip
import math
import re
import struct
import zlib
from pathlib import Path

import numpy as np

# Room for the largest of the family, EMNIST's 697,932 images.
MAX_VALUES = 600_000_000
_CONTENTS = {1: "labels", 3: "images"}


def find(folder: Path, name: str) -> Path:
    """The file in `folder` called `name`, with or without ".gz", in any case or punctuation.

    A prefix such as "emnist-digits-" may come first, and "t10k" may be spelt "test".
    """
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder. Give the one that holds {name}.gz.")

    def plain(text: str) -> str:
        return re.sub("[-._]", "", text.lower().removesuffix(".gz")).replace("t10k", "test")

    def matches(within: Path) -> list[Path]:
        paths = [path for path in within.iterdir() if not path.name.startswith(".")]
        return [path for path in paths if plain(path.name).endswith(plain(name))]

    # Unpacking tools often put a file inside a folder of its own name.
    found = sorted(
        file for path in matches(folder) for file in (matches(path) if path.is_dir() else [path])
    )
    if not found:
        raise FileNotFoundError(f"{folder} has no file called {name} or {name}.gz.")
    if len({plain(path.name) for path in found}) > 1:
        raise ValueError(
            f"{folder} holds several sets: {', '.join(path.name for path in found)}. "
            "Give each a folder of its own."
        )
    return found[0]


def read(path: Path, ndim: int) -> np.ndarray:
    """The bytes in an IDX file of labels (one dimension) or images (three), gzipped or not."""
    with path.open("rb") as file:
        # Browsers sometimes unpack a download and keep its name, so the name cannot say.
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            shape = _shape(path, stream.read(4 + 4 * ndim), ndim)
            size = math.prod(shape)
            # Asking for one more byte finds a surplus, and makes gzip verify its checksum.
            data = stream.read(size + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is damaged or cut short. {error}.") from None
    if len(data) < size:
        raise ValueError(f"{path} is cut short: it has {len(data):,} of its {size:,} values.")
    if len(data) > size:
        raise ValueError(f"{path} is damaged: it goes on past the {size:,} values it declares.")
    return np.frombuffer(data, np.uint8).reshape(shape)


def _shape(path: Path, header: bytes, ndim: int) -> tuple[int, ...]:
    magic = bytes([0, 0, 8, ndim])
    if not magic.startswith(header[:4]):
        raise ValueError(
            f"{path} is not an IDX file of 8-bit {_CONTENTS[ndim]}: "
            f"it starts with {header[:4].hex(' ')}, not {magic.hex(' ')}."
        )
    if len(header) < 4 + 4 * ndim:
        raise ValueError(f"{path} is cut short: it ends before its header does.")
    shape = struct.unpack(f">{ndim}I", header[4:])
    if not 0 < math.prod(shape) <= MAX_VALUES:
        raise ValueError(
            f"{path} declares {math.prod(shape):,} values; a file may hold 1 to {MAX_VALUES:,}."
        )
    return shape
